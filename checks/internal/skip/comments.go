package skip

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"doubt/checks/internal/source"
)

// directive matches a comment that a compiler, a linter or a test runner reads.
var directive = regexp.MustCompile(`(?i)` + strings.Join([]string{
	`^#!`, `^//[a-z0-9]+:\S`, `^(//|/\*)(line|export|extern|sys) `, `^//\s*\+\w`, `^//\s*want\s+["\x60]`, `^///\s*<(reference|amd)`, `^//[#@] *source`,
	`^#\s*(type|fmt|isort|ruff|flake8|pylint|mypy|pyright|pyre|ty|yapf|cython|distutils|doctest)\s*[:-]`, `^#.*coding[:=]`, `^# ///`,
	`\b(noqa|nolint|nosec|nosonar|nosemgrep|nopmd|noinspection|pragma)\b`, `\b(lint|checkstyle|revive|codeql|gitleaks):\S`,
	`\b(eslint|tslint|jshint|stylelint|oxlint|biome|deno-lint|prettier|istanbul|c8|v8)[ -](disable|enable|ignore|env)`, `^/\*\s*(eslint|globals?|exported)\s`,
	`@(ts-|jsx|flow|jest-|vitest-|vite-|generated)`, `[@#]__[a-z_]+__`, `webpack[a-z]+:`, `code generated`,
	// Java reads an escape before it looks for the comment's end.
	`\\u+00(0a|0d|2a|2f)`,
}, "|"))

var (
	exampleOutput = regexp.MustCompile(`(?i)^(//|/\*)\s*(unordered )?output:`)
	cgoImport     = regexp.MustCompile(`(?m)^\s*(import\s+)?"C"`)
)

// split returns a file's tokens, each with the space before it that could matter, and the text of its comments.
func split(name, text string) (code []string, prose string) {
	language := source.LanguageOf(name)
	tokens := source.Scan(language, text)
	allRun := commentsRun(language, text, tokens)
	var comments strings.Builder
	end, depth := 0, 0
	for i, token := range tokens {
		isComment := token.Kind == source.Comment || language == source.Python && depth == 0 && isDocstring(tokens, i)
		// A URL in the text of JSX only looks like a comment.
		if isComment && !allRun && !strings.HasSuffix(text[:token.Offset], ":") && !isCode(token.Text) {
			comments.WriteString(token.Text + "\n")
			continue
		}
		code = append(code, spacing(language, text[end:token.Offset], end == 0)+token.Text)
		end, depth = token.End(), depth+source.Nesting(token)
	}
	return code, comments.String()
}

// commentsRun reports whether a file's ordinary comments may be compiled or compared:
// C for cgo, the output of a Go example, or a test in Rust's documentation.
func commentsRun(language source.Language, text string, tokens []source.Token) bool {
	return language == source.Go && cgoImport.MatchString(text) || slices.ContainsFunc(tokens, func(t source.Token) bool {
		return t.Kind == source.Comment &&
			(language == source.Go && exampleOutput.MatchString(t.Text) || language == source.Rust && strings.Contains(t.Text, "```"))
	})
}

// isCode reports whether a comment is a directive or a doctest, or holds characters that hide or reorder code.
func isCode(comment string) bool {
	return directive.MatchString(comment) || strings.Contains(comment, ">>>") ||
		strings.ContainsFunc(comment, func(r rune) bool { return unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) })
}

// isDocstring reports whether a token is a string alone at the start of a module or a block.
func isDocstring(tokens []source.Token, i int) bool {
	token := tokens[i]
	if token.Kind != source.String || !strings.HasPrefix(strings.TrimLeft(token.Text, "rR"), `"""`) {
		return false
	}
	previous := i - 1
	for previous >= 0 && tokens[previous].Kind == source.Comment {
		previous--
	}
	return (previous < 0 || tokens[previous].Text == ":" && tokens[previous].Line < token.Line) &&
		(i+1 == len(tokens) || tokens[i+1].Line > token.EndLine())
}

// spacing reduces what lies between two tokens to nothing, a space, or a new line with Python's indentation.
func spacing(language source.Language, gap string, first bool) string {
	lineStart := strings.LastIndexAny(gap, "\r\n")
	switch {
	case lineStart < 0 && !first && gap != "":
		return " "
	case lineStart < 0 && !first:
		return ""
	case language == source.Python:
		return "\n" + gap[lineStart+1:]
	}
	return "\n"
}
