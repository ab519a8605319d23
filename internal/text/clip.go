// Package text makes untrusted text safe for wherever it is written, and reads
// text as people save it. Shorten first and escape last: cutting escaped text
// can undo the escape.
package text

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

const ellipsis = "..."

// Clip returns at most limit bytes of valid UTF-8. Of a longer text it keeps
// the start and the end, with a line between them that says how much was cut.
func Clip(s string, limit int) string {
	s = strings.ToValidUTF8(s, "\uFFFD")
	if len(s) <= limit {
		return s
	}
	room := limit - len(cutNotice(len(s)))
	if room <= 0 {
		return shorten(s, limit)
	}
	start, end := prefix(s, room-room/2), suffix(s, room/2)
	// Whole lines read better, when they cost little.
	if i := strings.LastIndexByte(start, '\n'); i > len(start)*3/4 {
		start = start[:i]
	}
	if i := strings.IndexByte(end, '\n'); i >= 0 && i < len(end)/4 {
		end = end[i+1:]
	}
	return start + cutNotice(len(s)-len(start)-len(end)) + end
}

func cutNotice(bytes int) string {
	return fmt.Sprintf("\n[... %d bytes cut ...]\n", bytes)
}

// Line returns s as one line of at most limit bytes, safe for a terminal.
func Line(s string, limit int) string {
	return shorten(oneLine(s), limit)
}

func oneLine(s string) string {
	return strings.Join(strings.Fields(Terminal(s)), " ")
}

func shorten(s string, limit int) string {
	switch {
	case len(s) <= limit:
		return s
	case limit <= len(ellipsis):
		return prefix(s, max(limit, 0))
	}
	return prefix(s, limit-len(ellipsis)) + ellipsis
}

// prefix and suffix take at most n bytes, and never part of a character.
func prefix(s string, n int) string {
	for n > 0 && n < len(s) && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}

func suffix(s string, n int) string {
	i := len(s) - n
	for i < len(s) && !utf8.RuneStart(s[i]) {
		i++
	}
	return s[i:]
}
