// Package visible shows text from agents and people as it is: characters that would hide, reorder or restructure
// what a reader sees are spelled out.
package visible

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Hidden reports whether r would be invisible, pass for a plain space, or move other text.
func Hidden(r rune) bool {
	if r < unicode.MaxASCII {
		return r < ' '
	}
	const brailleBlank = '\u2800'
	return !unicode.IsPrint(r) || r == brailleBlank ||
		unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

// Mark spells out one character, as in ‹U+202E›.
func Mark(r rune) string { return fmt.Sprintf("‹%U›", r) }

// Line returns s on one line, with every hidden character spelled out, line breaks included.
func Line(s string) string {
	if !strings.ContainsFunc(s, Hidden) {
		return strings.ToValidUTF8(s, "\uFFFD")
	}
	var b strings.Builder
	for _, r := range s {
		if Hidden(r) {
			b.WriteString(Mark(r))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Lines splits s at its line breaks and applies Line to each part. The caller must frame every part, so that none
// can pass for the caller's own output.
func Lines(s string) []string {
	lines := strings.Split(strings.ReplaceAll(s, "\r\n", "\n"), "\n")
	for i, line := range lines {
		lines[i] = Line(line)
	}
	return lines
}

// Cut shortens s to at most n characters and ends it with an ellipsis if anything was lost.
func Cut(s string, n int) string {
	count, end := 0, 0
	for i := range s {
		if count == n {
			return s[:end] + "…"
		}
		count, end = count+1, i
	}
	return s
}

// JSON returns a JSON text with the same value, in which every hidden character of a string is a \u escape.
func JSON(text string) string {
	var b strings.Builder
	for _, r := range text {
		if r < ' ' || !Hidden(r) { // outside a string, since JSON escapes these inside one
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}
