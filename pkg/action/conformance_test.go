//go:build conformance

package action_test

import (
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/paraph/paraph/pkg/action"
)

func vector(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(os.Getenv("PARAPH_TEST_DATA"), "jcs", filepath.Join(path...)))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTheVectorsOfRFC8785(t *testing.T) {
	// The RFC rounds this number, and Paraph refuses to.
	const rounded, kept = "333333333.33333329", "333333333.3333333"
	for _, name := range []string{"arrays", "french", "structures", "unicode", "values", "weird"} {
		in, want := vector(t, "input", name+".json"), vector(t, "output", name+".json")
		if name == "values" {
			if _, err := action.Canonical([]byte(in)); err == nil || !strings.Contains(err.Error(), rounded) {
				t.Errorf("values: got %v, want a refusal of %s", err, rounded)
			}
			in = strings.Replace(in, rounded, kept, 1)
		}
		if got, err := action.Canonical([]byte(in)); err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, want)
		}
	}
}

func TestTheNumberSamplesOfRFC8785(t *testing.T) {
	lines := strings.Fields(vector(t, "es6-numbers-sample.csv"))
	if len(lines) != 7 {
		t.Fatalf("%d samples, want 7", len(lines))
	}
	for _, line := range lines {
		hex, want, _ := strings.Cut(line, ",")
		bits, err := strconv.ParseUint(hex, 16, 64)
		if err != nil {
			t.Fatal(err)
		}
		in := strconv.FormatFloat(math.Float64frombits(bits), 'e', -1, 64)
		if got, err := action.Canonical([]byte(in)); err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v; want %s", in, got, err, want)
		}
	}
}
