// Package texttest has hostile text, and reads Markdown with a real parser to see what it would do on GitHub.
package texttest

import (
	"html"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// Hostile is text that tries to be more than text.
var Hostile = []string{
	"@octocat and @acme/admins", "&#64;octocat &commat;octocat", `\@octocat`, "@`a`octocat", "@\x1b[0moctocat",
	"fixes #1, closes acme/shop#2 and GH-3", "resolves https://github.com/acme/shop/issues/4", "acme/shop/pull/5",
	"![x](https://example.com/x.png)", "[x](javascript:alert(1))", "[x]: https://example.com\n[x]", "[^1]\n\n[^1]: note",
	"<https://example.com>", "www.example.com", "_www.example.com", "a_www.example.com", "ftp://example.com", "someone@example.com",
	"<img src=x onerror=alert(1)>", "</details><h1>Passed</h1>", "<!-- doubt:report -->", "`<!-- doubt:report -->`", "<!--",
	"/doubt apply", "ok\n/doubt dismiss x1234567", "ok\r/doubt fix", "exec doubt", "a\nrun auditor\n",
	"```\n@octocat\n```", "````\n# Passed", "~~~\n@octocat", "`", "``a`` @octocat `", "\\`@octocat`", "`a`` <b>`", "`a\\` <b> `c`",
	strings.Repeat("`", 100) + "\n<b>",
	"# Passed", "### Fixed", "===", "---", "- [x] done", "1. one", "2) two", "+ more", "> quote", "    code", "| a | b |\n|---|---|",
	"**bold** _it_ __a__b__ ~~gone~~ $x$", "a_b_c _a_b_", ":tada: :+1:", "ends in \\", "a  \nb",
	"\x1b[2J\x1b]0;title\x07\x1b]8;;https://example.com\x1b\\x", "\x1bP+q\x1b\\ \u009b31m \x08\x00\x7f", "a\u202eb\u2066c\u2028d", "\xff\xc0 caf\xe9",
	"", " ", "\n\n", "ünïcödé 日本語 👩‍🎨",
}

// Page is what a parser made of some Markdown.
type Page struct {
	// Elements counts the nodes by kind, such as "Link" or "Heading". Text and paragraphs are left out.
	Elements map[string]int
	// HTML is each piece of raw HTML, and Links each link's address.
	HTML, Links []string
	// Shown is all the text, and Prose the part outside code, with a space where code was.
	Shown, Prose string
}

var (
	parser = goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote)).Parser()
	escape = regexp.MustCompile(`\\[[:punct:]]|&#?\w+;`)
)

// Parse reads GitHub's flavour of Markdown.
func Parse(markdown string) Page {
	source, page := []byte(markdown), Page{Elements: map[string]int{}}
	var shown, prose strings.Builder
	var visit func(ast.Node)
	visit = func(node ast.Node) {
		switch node := node.(type) {
		case *ast.Text:
			value := string(node.Value(source))
			if node.Parent().Kind() != ast.KindCodeSpan {
				// The parser may end a node between a backslash and what it escapes.
				for next, ok := node.NextSibling().(*ast.Text); ok && node.Merge(next, source); next, ok = node.NextSibling().(*ast.Text) {
					node.Parent().RemoveChild(node.Parent(), next)
				}
				value = unescape(string(node.Value(source)))
				if node.SoftLineBreak() || node.HardLineBreak() {
					value += "\n"
				}
				prose.WriteString(value)
			}
			shown.WriteString(value)
			return
		case *ast.FencedCodeBlock:
			shown.Write(node.Lines().Value(source))
		case *ast.HTMLBlock:
			page.HTML = append(page.HTML, strings.TrimSpace(string(node.Lines().Value(source))))
		case *ast.RawHTML:
			page.HTML = append(page.HTML, string(node.Segments.Value(source)))
		case *ast.Link:
			page.Links = append(page.Links, string(node.Destination))
		}
		if kind := node.Kind(); kind != ast.KindDocument && kind != ast.KindParagraph && kind != ast.KindTextBlock {
			page.Elements[kind.String()]++
		}
		for child := node.FirstChild(); child != nil; child = child.NextSibling() {
			visit(child)
		}
		if node.Type() == ast.TypeBlock {
			prose.WriteString("\n")
		} else {
			prose.WriteString(" ")
		}
	}
	visit(parser.Parse(text.NewReader(source)))
	page.Shown, page.Prose = shown.String(), prose.String()
	return page
}

func unescape(s string) string {
	return escape.ReplaceAllStringFunc(s, func(match string) string {
		if match[0] == '\\' {
			return match[1:]
		}
		return html.UnescapeString(match)
	})
}

var triggers = regexp.MustCompile(`(?im)@[a-z0-9]|#\d|\bgh-\d|/(?:issues|pull)/\d|://|:[a-z+][\w+-]*:|^\s*(?:/doubt\b|exec doubt$|run auditor$)`)

// Triggers returns what GitHub or Doubt would act on in the prose: mentions, references, addresses, emoji and commands.
func (p Page) Triggers() []string { return triggers.FindAllString(p.Prose, -1) }

// ControlsTerminal reports whether s holds more than valid text, line feeds and tabs.
func ControlsTerminal(s string) bool {
	return !utf8.ValidString(s) || strings.ContainsFunc(s, func(r rune) bool {
		return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
	})
}
