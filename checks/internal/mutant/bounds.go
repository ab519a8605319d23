package mutant

import (
	"regexp"
	"slices"
	"strings"

	"doubt/checks/internal/source"
)

// bounds says how much a check of an index matters.
type bounds int

const (
	notBounds  bounds = iota // it is no such check, or moving it could crash
	idleEdge                 // what stands at the very end seldom meets the other conditions
	idleBounds               // JavaScript may read past an end with no harm
)

// safeEdge is the rest of a check of an index, where moving its boundary can't crash.
var safeEdge = regexp.MustCompile(`^(>=0|>[01]|<=len\(.*\))$`)

// boundsAt judges the comparison at i, which is one of several conditions, and returns its extent.
func boundsAt(s site, i int) (kind bounds, from, to int) {
	if boundaries[s.Tokens[i].Text] == "" {
		return notBounds, 0, 0
	}
	left, right := s.operands(i, endsTerm)
	from, to = i-len(left), i+len(right)+1
	rest, limit := s.Tokens[to:], render(right)
	indexes := len(left) > 0 && len(rest) > 0 && logic[rest[0].Text] != "" && indexesWith(rest, left[0].Text)
	isLengthInJS := s.language == source.JavaScript && (size.MatchString(limit) || strings.HasPrefix(limit, "len"))
	switch {
	case indexes && (isLengthInJS || s.language == source.JavaScript && limit == "0" && elementIs.MatchString(render(rest))):
		kind = idleBounds
	case indexes && isAnd(rest[0]) && safeEdge.MatchString(s.Tokens[i].Text+limit), isLengthInJS && hasWord(left, "+") && slices.ContainsFunc(s.Tokens[:from], isAnd):
		kind = idleEdge
	}
	return kind, from, to
}

// elementIs is a condition that an element past an end does not meet.
var elementIs = regexp.MustCompile(`^&&[\w$.]+\[[^][]+\]===?("[^"]*"|'[^']*'|\d+)\)`)

func isAnd(t source.Token) bool { return t.Text == "&&" || t.Text == "and" }

// indexesWith reports whether a name starts an index or a slice's end among the tokens.
func indexesWith(tokens []source.Token, name string) bool {
	for i := 2; i < len(tokens); i++ {
		opener := tokens[i-2].Text + tokens[i-1].Text
		if tokens[i].Text == name && (tokens[i-1].Text == "[" || opener == "[:" || strings.HasSuffix(opener, "At(")) {
			return true
		}
	}
	return false
}
