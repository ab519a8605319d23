package style

import (
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/css"
)

// Kinds of term that CSS itself does not have.
const (
	sassVariable  css.TokenType = 1000 + iota // $name, or module.$name
	interpolation                             // #{...} or ${...}
)

// maxDepth bounds brackets within brackets. Deeper ones are read as plain signs.
const maxDepth = 64

// term is a CSS token or, for an opening bracket or a function, the whole group.
type term struct {
	kind css.TokenType
	// text is the whole term as written, and start its offset in the file.
	text  string
	start int
	inner []term
}

func (t term) end() int { return t.start + len(t.text) }

func (t term) is(sign string) bool { return t.kind == css.DelimToken && t.text == sign }

// function returns a function's name in lower case, or "" for any other term.
func (t term) function() string {
	if t.kind != css.FunctionToken {
		return ""
	}
	name, _, _ := strings.Cut(t.text, "(")
	return strings.ToLower(name)
}

// token returns the name of the custom property or Sass variable that the term refers to, and any fallback.
func (t term) token() (name string, fallback []term) {
	switch {
	case t.kind == sassVariable: // Sass takes - and _ to be the same
		return strings.ReplaceAll(t.text[strings.IndexByte(t.text, '$'):], "_", "-"), nil
	case t.kind == interpolation && len(t.inner) == 1:
		return t.inner[0].token()
	case t.function() == "var" && len(t.inner) > 0:
		return t.inner[0].text, t.inner[min(2, len(t.inner)):]
	}
	return "", nil
}

type lexer struct {
	source string
	base   int
	// sass adds // comments, variables and interpolation.
	sass  bool
	input *parse.Input
	css   *css.Lexer
}

// lex reads source, which lies at offset base of its file, without comments and spaces.
func lex(source string, base int, sass bool) []term {
	input := parse.NewInputString(source)
	l := lexer{source: source, base: base, sass: sass, input: input, css: css.NewLexer(input)}
	return l.until(css.ErrorToken, 0)
}

var closers = map[css.TokenType]css.TokenType{
	css.FunctionToken: css.RightParenthesisToken, css.LeftParenthesisToken: css.RightParenthesisToken,
	css.LeftBracketToken: css.RightBracketToken, css.LeftBraceToken: css.RightBraceToken,
}

func (l *lexer) offset() int { return min(l.input.Offset(), len(l.source)) }

func (l *lexer) until(closer css.TokenType, depth int) []term {
	var terms []term
	for {
		start := l.offset()
		if l.sass && strings.HasPrefix(l.source[start:], "//") {
			comment, _, _ := strings.Cut(l.source[start:], "\n")
			l.input.Move(len(comment))
			l.input.Skip()
			continue
		}
		kind, _ := l.css.Next()
		switch kind {
		case css.ErrorToken, closer:
			return terms
		case css.WhitespaceToken, css.CommentToken, css.CDOToken, css.CDCToken:
			continue
		}
		t := term{kind: kind, start: l.base + start}
		if closer, opens := closers[kind]; opens && depth < maxDepth {
			t.inner = l.until(closer, depth+1)
		}
		t.text = l.source[start:l.offset()]
		terms = l.add(terms, t)
	}
}

var nameParts = []css.TokenType{interpolation, css.IdentToken, css.NumberToken, css.DimensionToken}

// add appends a term, joined to those before it where Sass reads them as one.
func (l *lexer) add(terms []term, t term) []term {
	touches := func(back int, test func(term) bool, next int) bool {
		return len(terms) >= back && test(terms[len(terms)-back]) && terms[len(terms)-back].end() == next
	}
	sign := func(signs ...string) func(term) bool {
		return func(t term) bool { return slices.ContainsFunc(signs, t.is) }
	}
	joined := 1
	switch {
	case l.sass && t.kind == css.LeftBraceToken && touches(1, sign("#", "$"), t.start):
		t.kind = interpolation
	case l.sass && t.kind == css.IdentToken && touches(1, sign("$"), t.start):
		t.kind = sassVariable
		if touches(2, sign("."), t.start-1) && touches(3, func(t term) bool { return t.kind == css.IdentToken }, t.start-2) {
			joined = 3
		}
	case l.sass && slices.Contains(nameParts, t.kind) && touches(1, func(t term) bool { return t.kind == css.CustomPropertyNameToken }, t.start):
		t.kind, t.inner = css.CustomPropertyNameToken, nil // --#{$prefix}name
	default:
		return append(terms, t)
	}
	end := t.end()
	t.start = terms[len(terms)-joined].start
	t.text = l.source[t.start-l.base : end-l.base]
	return l.add(terms[:len(terms)-joined], t)
}

// split cuts a list at each comma.
func split(terms []term) [][]term {
	parts := [][]term{nil}
	for _, t := range terms {
		if t.kind == css.CommaToken {
			parts = append(parts, nil)
		} else {
			parts[len(parts)-1] = append(parts[len(parts)-1], t)
		}
	}
	return parts
}

// spell writes terms on one line, with one space wherever the source has any.
func spell(terms []term) string {
	var s strings.Builder
	for i, t := range terms {
		if i > 0 && terms[i-1].end() != t.start {
			s.WriteByte(' ')
		}
		s.WriteString(strings.Join(strings.Fields(t.text), " "))
	}
	return s.String()
}
