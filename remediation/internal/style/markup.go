package style

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2/css"
)

// An HTML parser would trip on the expressions of Vue, Svelte and JSX, so these find only what holds styles.
var (
	tagStart  = regexp.MustCompile(`<!--|<[a-zA-Z][\w:.-]*`)
	attribute = regexp.MustCompile(`^[\s/]*([^\s=>/{]*)(\s*=\s*)?`)
	bareValue = regexp.MustCompile(`^[^\s>]*`)
	rawEnds   = map[string]*regexp.Regexp{
		"style": regexp.MustCompile(`(?i)</style`), "script": regexp.MustCompile(`(?i)</script`), "textarea": regexp.MustCompile(`(?i)</textarea`),
	}
	scriptPart = regexp.MustCompile(`(?s)(?P<object>\bstyle\s*=\s*)\{` +
		`|(?P<attribute>\bstyle=)["']` +
		"|(?P<block><style\\b[^<>]*>\\s*\\{\\s*|\\b(?:css|keyframes|createGlobalStyle|styled(?:\\.\\w+|\\([^()]*\\)|<[^<>]*>)+))`" +
		`|/\*.*?\*/|(?:^|[^:])//[^\n]*|\B'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"`)
	capital = regexp.MustCompile(`[A-Z]`)
)

const inline = "a style attribute"

func (s *Sheet) readMarkup() {
	for at := 0; at < len(s.source); {
		match := tagStart.FindStringIndex(s.source[at:])
		if match == nil {
			return
		}
		tag := strings.ToLower(s.source[at+match[0]+1 : at+match[1]])
		if at += match[1]; tag == "!--" {
			comment, _, _ := strings.Cut(s.source[at:], "-->")
			at += len(comment)
			continue
		}
		var language string
		if at, language = s.readAttributes(at); rawEnds[tag] == nil {
			continue
		}
		end := len(s.source)
		if match := rawEnds[tag].FindStringIndex(s.source[at:]); match != nil {
			end = at + match[0]
		}
		if tag == "style" && slices.Contains([]string{"", "css", "postcss", "scss"}, language) {
			s.readCSS(at, end, "", language == "scss")
		}
		at = end
	}
}

// readAttributes reads to the end of a tag, and returns that place and the tag's lang attribute.
func (s *Sheet) readAttributes(at int) (end int, language string) {
	var directives *rule
	for {
		match := attribute.FindStringSubmatch(s.source[at:])
		if at += len(match[0]); at == len(s.source) || match[0] == "" && s.source[at] == '>' {
			return min(at+1, len(s.source)), language
		}
		if match[2] == "" && s.source[at] != '{' {
			continue
		}
		start, end, next := s.value(at)
		braced := s.source[at] == '{'
		switch name := strings.ToLower(match[1]); {
		case name == "lang":
			language = s.source[start:end]
		case name == "style" && !braced:
			s.readInline(start, end)
		case name == ":style" || name == "v-bind:style":
			s.readObjects(lex(s.source[start:end], start, true))
		case strings.HasPrefix(name, "style:"):
			if directives == nil {
				directives = s.newRule(nil, inline, false)
			}
			value := lex(s.source[start:end], start, false)
			if braced {
				value = results(value)
			}
			property, _, _ := strings.Cut(match[1][len("style:"):], "|")
			directives.declare(property, start, value)
		}
		at = next
	}
}

// value returns the bounds of the quoted, braced or bare value at an offset, and where it ends.
func (s *Sheet) value(at int) (start, end, next int) {
	rest := s.source[at:]
	switch rest[0] {
	case '"', '\'', '`':
		content, _, _ := strings.Cut(rest[1:], rest[:1])
		end = at + 1 + len(content)
	case '{':
		end = at
		for depth := 0; end < len(s.source); end++ {
			if s.source[end] == '{' {
				depth++
			} else if s.source[end] == '}' {
				if depth--; depth == 0 {
					break
				}
			}
		}
	default:
		end = at + len(bareValue.FindString(rest))
		return at, end, end
	}
	return at + 1, end, min(end+1, len(s.source))
}

// readInline reads a style attribute, where braces are a template's and open no rule.
func (s *Sheet) readInline(start, end int) {
	terms := lex(s.source[start:end], start, false)
	for i, t := range terms {
		if t.kind == css.LeftBraceToken {
			terms[i].kind, terms[i].inner = interpolation, nil
		}
	}
	s.newRule(nil, inline, false).read(terms)
}

func (s *Sheet) readScript() {
	for at := 0; at < len(s.source); {
		match := scriptPart.FindStringSubmatchIndex(s.source[at:])
		if match == nil {
			return
		}
		found := func(part string) bool { return match[2*scriptPart.SubexpIndex(part)] >= 0 }
		if at += match[1]; !found("object") && !found("attribute") && !found("block") {
			continue // a comment or a string
		}
		start, end, next := s.value(at - 1)
		switch at = next; {
		case found("object"):
			s.readObjects(lex(s.source[start:end], start, true))
		case found("attribute"):
			s.readInline(start, end)
		default:
			// Sass's syntax covers a template's comments and ${...}, but its variables don't exist there.
			s.newRule(nil, "", false).read(lex(s.source[start:end], start, true))
		}
	}
}

// readObjects reads each object of a JavaScript expression, such as {backgroundColor: "#fff"}, as a rule.
func (s *Sheet) readObjects(expression []term) {
	for _, t := range expression {
		if t.kind == css.LeftBracketToken || t.kind == css.LeftParenthesisToken {
			s.readObjects(t.inner)
		}
		if t.kind != css.LeftBraceToken {
			continue
		}
		r := s.newRule(nil, inline, false)
		for _, entry := range split(t.inner) {
			if len(entry) < 3 || entry[1].kind != css.ColonToken {
				continue
			}
			property := strings.Trim(entry[0].text, `"'`)
			if !strings.HasPrefix(property, "--") {
				property = strings.ToLower(capital.ReplaceAllString(property, "-$0"))
			}
			r.declare(property, entry[0].start, results(entry[2:]))
		}
	}
}

// results returns the CSS in the strings that a JavaScript expression may yield.
// Unless it is one constant, an interpolation stands for the rest.
func results(expression []term) []term {
	if len(expression) == 1 && expression[0].kind == css.NumberToken {
		return expression
	}
	var value []term
	for i, t := range expression {
		yielded := i == 0 || slices.Contains([]string{"?", ":", "||", "&"}, expression[i-1].text)
		last := i == len(expression)-1 || expression[i+1].kind == css.ColonToken
		if t.kind == css.StringToken && len(t.text) >= 2 && yielded && last {
			value = append(value, lex(t.text[1:len(t.text)-1], t.start+1, false)...)
		}
	}
	if len(expression) != 1 || len(value) == 0 {
		value = append(value, term{kind: interpolation, text: "{" + spell(expression) + "}"})
	}
	return value
}
