package humanize

import (
	"fmt"
	"strings"
)

// Hint returns ` (did you mean "x"?)` for the choice nearest to word, or "" if
// none is near.
func Hint(word string, choices []string) string {
	typed := []rune(strings.ToLower(word))
	best, bestDistance := "", max(1, len(typed)/3)+1
	for _, choice := range choices {
		if d := distance(typed, []rune(strings.ToLower(choice))); d < bestDistance {
			best, bestDistance = choice, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %q?)", best)
}

// distance counts the insertions, deletions, changes and swaps of neighbours
// that turn a into b.
func distance(a, b []rune) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			change := last[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, last[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}
