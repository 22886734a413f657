package auditlog_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/paraph/paraph/pkg/auditlog"
)

func asSaved(text string) []string {
	return []string{text, "\uFEFF" + text, strings.ReplaceAll(text, "\n", " \r\n"), "\n" + strings.TrimSpace(text)}
}

func TestKeptCheckpointsReadAsPeopleSaveThem(t *testing.T) {
	js := newStream(t)
	want := []auditlog.Checkpoint{write(t, js, key, messages(1, 2)), write(t, js, key, messages(3, 4))}
	for _, text := range asSaved(want[0].Note + want[1].Note) {
		if got, err := auditlog.ReadCheckpoints(strings.NewReader(text)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "hello", want[0].Note + origin + "\n4\n"} {
		if _, err := auditlog.ReadCheckpoints(strings.NewReader(text)); err == nil {
			t.Errorf("%q passed for checkpoints", text)
		}
	}
}

func TestKeysReadAsPeopleSaveThem(t *testing.T) {
	line, err := auditlog.FormatKey(origin, public(key)[0])
	check(t, err)
	for _, text := range asSaved(line + "\n" + line + "\n") {
		if got, err := auditlog.ReadKeys(strings.NewReader(text)); err != nil || len(got) != 2 || !got[1].Equal(key.Public()) {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", line[:len(line)-1], "x" + line} {
		if _, err := auditlog.ReadKeys(strings.NewReader(text)); err == nil {
			t.Errorf("%q passed for a key", text)
		}
	}
}
