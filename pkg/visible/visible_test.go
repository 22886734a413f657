package visible_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/paraph/paraph/pkg/visible"
)

func TestLineSpellsOutWhatHidesOrMovesTextAndNothingElse(t *testing.T) {
	for text, want := range map[string]string{
		"Grüße, 東京 שלום e\u0301 <b> 💶": "Grüße, 東京 שלום e\u0301 <b> 💶",
		"a\r\nb\t\x1b[2J\x7f\u009b":    "a‹U+000D›‹U+000A›b‹U+0009›‹U+001B›[2J‹U+007F›‹U+009B›",
		"\u202e\u2066\u061c\u2028":     "‹U+202E›‹U+2066›‹U+061C›‹U+2028›",
		"\u200b\u200d\ufeff\u00ad":     "‹U+200B›‹U+200D›‹U+FEFF›‹U+00AD›",
		"\u00a0\u3000\u3164\u2800":     "‹U+00A0›‹U+3000›‹U+3164›‹U+2800›",
		"\U000e0041\ufe0f\u034f\ue000": "‹U+E0041›‹U+FE0F›‹U+034F›‹U+E000›",
		"a\x9bb":                       "a\uFFFDb",
	} {
		if got := visible.Line(text); got != want {
			t.Errorf("%q is shown as %q", text, got)
		}
	}
	if got := visible.Lines("a\r\n\nb\rc"); !slices.Equal(got, []string{"a", "", "b‹U+000D›c"}) {
		t.Errorf("got %q", got)
	}
}

func TestAnyBytesBecomeOneVisibleLineThatStaysAsItIs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line := visible.Line(rapid.String().Draw(t, "text") + string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")))
		if strings.ContainsFunc(line, visible.Hidden) || !utf8.ValidString(line) || visible.Line(line) != line {
			t.Fatalf("got %q", line)
		}
	})
}

func TestCutKeepsWholeCharactersAndSaysWhenItCuts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, n := rapid.String().Draw(t, "text"), rapid.IntRange(1, 20).Draw(t, "n")
		want := text
		if runes := []rune(text); len(runes) > n {
			want = string(runes[:n-1]) + "…"
		}
		if got := visible.Cut(text, n); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestJSONKeepsItsValueAndShowsEveryCharacter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text") + "\\\U000e0041"
		encoded, _ := json.Marshal(text)
		shown, again := visible.JSON(string(encoded)), ""
		if err := json.Unmarshal([]byte(shown), &again); err != nil || again != text || strings.ContainsFunc(shown, visible.Hidden) {
			t.Fatalf("got %s, %v", shown, err)
		}
	})
}
