package web

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/a-h/templ"
	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"github.com/paraph/paraph/pkg/visible"
)

func TestAnyTextStaysTextWithItsHiddenCharactersSpelledOut(t *testing.T) {
	pieces := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"</bdi>", "<script>", "&lt;", "\r\n", "\n", "\r", "\u202e", "\x00"}))
	rapid.Check(t, func(t *rapid.T) {
		s := strings.Join(rapid.SliceOfN(pieces, 0, 8).Draw(t, "pieces"), "")
		for _, c := range []struct {
			component templ.Component
			want      string
		}{{Text(s), visible.Line(s)}, {Lines(s), strings.Join(visible.Lines(s), "\n")}} {
			var source, text strings.Builder
			if err := c.component.Render(t.Context(), &source); err != nil {
				t.Fatal(err)
			}
			root, _ := html.Parse(strings.NewReader(strings.TrimSpace(source.String())))
			for n := range root.Descendants() {
				if n.Type == html.TextNode {
					text.WriteString(n.Data)
				} else if !slices.Contains([]string{"html", "head", "body", "bdi", "mark"}, n.Data) {
					t.Fatalf("%q made the element %s", s, n.Data)
				}
			}
			if text.String() != c.want {
				t.Fatalf("%q shows as %q, want %q", s, text.String(), c.want)
			}
		}
	})
}

func TestCodesAndTimesReadAsWords(t *testing.T) {
	for _, c := range [][2]string{
		{Words("HEAD_OF_FINANCE"), "Head of finance"}, {Words("CFO"), "CFO"}, {Words("über_limit"), "Über limit"}, {Words(""), ""},
		{Span(20 * time.Second), "under a minute"}, {Span(time.Hour - time.Second), "1 hour"}, {Span(36 * time.Hour), "36 hours"},
		{Span(48*time.Hour - time.Second), "2 days"}, {Initials("Ada \u202eof Lovelace"), "AL"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
