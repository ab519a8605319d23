package text

import "strings"

// Nearest returns the choice that word is most likely a misspelling of, and how many edits apart they are.
func Nearest(word string, choices []string) (choice string, edits int) {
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
