package yamlfile

import (
	"fmt"
	"slices"
	"strings"
)

// Suggest returns the end of a message about an unknown word: the known word that was probably meant, or else the
// choices if they are few. It starts with a colon, or is empty.
func Suggest[S ~string](word S, known []S) string {
	const maxWord, maxChoices = 100, 30
	choices := make([]string, len(known))
	for i, k := range known {
		choices[i] = string(k)
	}
	slices.Sort(choices)
	best, limit := "", len(word)/3+1
	for _, choice := range choices {
		if len(word) > maxWord {
			break
		}
		if d := distance(strings.ToLower(string(word)), strings.ToLower(choice)); d < limit {
			best, limit = choice, d
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf(": did you mean %q?", best)
	case len(choices) == 0 || len(choices) > maxChoices:
		return ""
	}
	return ": choose from " + strings.Join(choices, ", ")
}

// distance counts the insertions, removals, replacements and swaps that turn a into b.
func distance(a, b string) int {
	var before, above []int
	for i := range len(a) + 1 {
		row := make([]int, len(b)+1)
		for j := range row {
			switch {
			case i == 0 || j == 0:
				row[j] = i + j
			case a[i-1] == b[j-1]:
				row[j] = above[j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				row[j] = 1 + min(above[j], row[j-1], before[j-2])
			default:
				row[j] = 1 + min(above[j], row[j-1], above[j-1])
			}
		}
		before, above = above, row
	}
	return above[len(b)]
}
