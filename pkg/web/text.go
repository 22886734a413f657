package web

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/a-h/templ"

	"github.com/paraph/paraph/pkg/visible"
)

// Text shows someone's text on one line. Hidden characters are marked, and its direction cannot affect its neighbours.
// Like Time and Relative it brings a space on each side, since templ leaves none around a component.
func Text(s string) templ.Component { return marked(" <bdi>", s, "</bdi> ", visible.Hidden) }

// Lines is Text that keeps spaces and line breaks. The caller must frame it, so that no line can pass for the page's.
func Lines(s string) templ.Component {
	hidden := func(r rune) bool { return r != '\n' && visible.Hidden(r) }
	return marked(`<bdi class="lines">`, strings.ReplaceAll(s, "\r\n", "\n"), "</bdi>", hidden)
}

func marked(start, s, end string, hidden func(rune) bool) templ.Component {
	return templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
		var html strings.Builder
		html.WriteString(start)
		for rest := strings.ToValidUTF8(s, "\uFFFD"); rest != ""; {
			var plain, run string
			plain, rest = cutAt(rest, hidden)
			run, rest = cutAt(rest, func(r rune) bool { return !hidden(r) })
			html.WriteString(templ.EscapeString(plain))
			if run != "" {
				html.WriteString(`<mark title="Hidden characters">` + visible.Line(run) + "</mark>")
			}
		}
		_, err := io.WriteString(w, html.String()+end)
		return err
	})
}

func cutAt(s string, stop func(rune) bool) (before, rest string) {
	if i := strings.IndexFunc(s, stop); i >= 0 {
		return s[:i], s[i:]
	}
	return s, ""
}

// Words turns a code such as CREDIT_MANAGER or request_credit_release into plain words. Initials stay as they are.
func Words(code string) string {
	words := strings.ReplaceAll(code, "_", " ")
	if len(words) > len("CFO") && words == strings.ToUpper(words) {
		words = strings.ToLower(words)
	}
	first, size := utf8.DecodeRuneInString(words)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + words[size:]
}

// Span says roughly how long a time is, as in "3 hours".
func Span(d time.Duration) string {
	const day = 24 * time.Hour
	unit, name := time.Minute, "minute"
	switch d = d.Abs(); {
	case d < time.Minute:
		return "under a minute"
	case d >= 2*day-time.Hour/2:
		unit, name = day, "day"
	case d >= time.Hour-time.Minute/2:
		unit, name = time.Hour, "hour"
	}
	return Count(int(d.Round(unit)/unit), name)
}

// Count writes a number with its noun, whose plural must end in s.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func relative(t, now time.Time) string {
	switch d := t.Sub(now); {
	case d > 0:
		return "in " + Span(d)
	case d > -time.Minute:
		return "just now"
	default:
		return Span(d) + " ago"
	}
}

// Initials returns up to two letters for a name.
func Initials(name string) string {
	words := strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return !unicode.IsLetter(r) || visible.Hidden(r) })
	if len(words) > 2 {
		words = []string{words[0], words[len(words)-1]}
	}
	var letters []rune
	for _, word := range words {
		first, _ := utf8.DecodeRuneInString(word)
		letters = append(letters, first)
	}
	return string(letters)
}
