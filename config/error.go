package config

import (
	"fmt"
	"strconv"
	"strings"

	"doubt/internal/text"
)

// Error is a mistake in a file or a setting. Message is one line, and may quote
// the file, so it needs escaping like any other text from a repository.
type Error struct {
	// File is empty for the environment, and Line is 0 for a file as a whole.
	File    string
	Line    int
	Message string
}

func (e *Error) Error() string {
	switch {
	case e.File == "":
		return e.Message
	case e.Line == 0:
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

const (
	maxFileSize = 256 << 10
	tooLarge    = "the file is over 256 KB"
)

// quote shows a user's value in a message.
func quote(value string) string {
	return strconv.Quote(text.Line(value, 80))
}

// nearest returns the first choice that takes the fewest edits to make from word.
func nearest(word string, choices []string) (choice string, edits int) {
	word = strings.ToLower(word[:min(len(word), 80)])
	for i, candidate := range choices {
		if d := distance(word, strings.ToLower(candidate)); i == 0 || d < edits {
			choice, edits = candidate, d
		}
	}
	return choice, edits
}

// distance counts insertions, deletions, replacements and swaps of neighbours.
func distance(a, b string) int {
	cost := make([][]int, len(a)+1)
	for i := range cost {
		cost[i] = make([]int, len(b)+1)
		for j := range cost[i] {
			switch {
			case i == 0 || j == 0:
				cost[i][j] = i + j
			case a[i-1] == b[j-1]:
				cost[i][j] = cost[i-1][j-1]
			default:
				cost[i][j] = 1 + min(cost[i-1][j], cost[i][j-1], cost[i-1][j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					cost[i][j] = min(cost[i][j], 1+cost[i-2][j-2])
				}
			}
		}
	}
	return cost[len(a)][len(b)]
}
