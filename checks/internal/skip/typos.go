package skip

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// maxTypos is the most words of one file that may change. Any more is a rewrite.
const maxTypos = 20

var wordOrSign = regexp.MustCompile(`[\pL\pN_]+|\S`)

// onlyTypos reports whether two texts differ, and only in the spelling of a few words.
func onlyTypos(before, after string) bool {
	was, is := wordOrSign.FindAllString(before, -1), wordOrSign.FindAllString(after, -1)
	if len(was) != len(is) {
		return false
	}
	typos := 0
	for i := range was {
		if was[i] == is[i] {
			continue
		}
		if typos++; typos > maxTypos || !isRespelling([]rune(strings.ToLower(was[i])), []rune(strings.ToLower(is[i]))) {
			return false
		}
	}
	return typos > 0
}

// isRespelling allows a short word two swapped letters, a longer one any one slip, and a long one two.
func isRespelling(a, b []rune) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	const longestWord = 40
	if len(b) > longestWord || slices.ContainsFunc(slices.Concat(a, b), func(r rune) bool { return !unicode.IsLetter(r) }) {
		return false
	}
	switch {
	case len(b) < 4:
		return withinSlips(a, b, 1) && slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
	case len(b) < 8:
		return withinSlips(a, b, 1)
	}
	// Two slips at the start make an opposite: "unlocked", "decrease".
	return withinSlips(a, b, 1) || len(a) > 0 && a[0] == b[0] && withinSlips(a, b, 2)
}

// withinSlips reports whether a becomes b by at most n letters added, dropped, replaced or swapped.
func withinSlips(a, b []rune, n int) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) == 0 || len(b) == 0 || n == 0 {
		return len(a)+len(b) <= n
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	return swapped && withinSlips(a[2:], b[2:], n-1) ||
		withinSlips(a[1:], b[1:], n-1) || withinSlips(a[1:], b, n-1) || withinSlips(a, b[1:], n-1)
}
