package analyzer

import (
	"path"
	"regexp"
	"strings"

	"doubt/checks/internal/analyzer/diagnostic"
	"doubt/internal/record"
)

// oneOf matches any of the patterns, whole.
func oneOf(patterns string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + strings.Join(strings.Fields(patterns), "|") + `)$`)
}

var (
	// styleRules are about layout, naming, comments and idiom.
	styleRules = oneOf(`
		gofmt gofumpt goimports gci golines lll misspell godot godox whitespace wsl\w* nlreturn revive golint stylecheck gosimple
		varnamelen funlen gocyclo cyclop gocognit nestif dupl dupword goconst mnd modernize intrange tagliatelle (S|ST|QF)1\d{3}
		E[1-5]\d\d E70\d E74\d W[1-5]\d\d (D|N|I|Q|C|COM|UP|ANN|ERA|TD|FIX|SIM|RET|PTH|PLR|PLC|FURB|ISC|EM)\d{3,4}
		prettier/.* @stylistic/.* jsdoc/.* simple-import-sort/.* import(-x)?/(order|first|newline-.*)
		(.*/)?(indent|quotes|semi|curly|camelcase|eol-last|dot-notation|object-shorthand|naming-convention|complexity)
		(.*/)?(no-var|no-else-return|no-extra-semi|no-multi-spaces|no-tabs|no-multiple-empty-lines|no-mixed-spaces-and-tabs)
		(.*/)?(prefer|max|sort|comma|space|spaced|quote|lines|padded|padding|consistent-type|arrow)-.* .*-(spacing|spaces|style|newline|linebreak)
		clippy::(needless|redundant|collapsible|manual|single|len|doc|too_many|uninlined)_\w+ non_\w+_(case|types|globals)
		com\.puppycrawl\..*\.checks\.(whitespace|naming|javadoc|imports|indentation|sizes|blocks|modifier)\..*`)

	// bugRules are those of golangci-lint and ruff, which give everything one level, that find code which can't work as meant.
	bugRules = oneOf(`govet SA[1235]\d{3} nilerr nilnesserr durationcheck makezero
		invalid-syntax E9\d\d F50\d F52[1-5] F6[023]\d F7\d\d F82\d PLE\d{4}`)

	staticcheckRule = regexp.MustCompile(`^((?:SA|ST|S|QF)\d{4}): `)
	programs        = regexp.MustCompile(`\b(golangci-lint|ruff|go (?:tool )?vet|clippy)\b`)
)

// interpret adds what is known of the tool to what it printed.
func (a Analyzer) interpret(d diagnostic.Diagnostic) diagnostic.Diagnostic {
	if program := programs.FindString(a.Run); d.Tool == "" && program != "" {
		words := strings.Fields(program)
		d.Tool = words[len(words)-1]
	}
	if m := staticcheckRule.FindStringSubmatch(d.Message); m != nil {
		d.Rule, d.Message = m[1], d.Message[len(m[0]):]
	}
	switch d.Tool {
	case "vet":
		d.Level = diagnostic.Error
	case "clippy":
		// Its text names no lint, so a denied matter of style looks like any error.
		d.Level = min(d.Level, diagnostic.Warning)
	case "ruff":
		d.Level = levelByRule(d)
	case golangci:
		if d.Level == diagnostic.Error || d.Level == diagnostic.Unstated {
			d.Level = levelByRule(d)
		}
		if d.Build = d.Build || d.Rule == "typecheck"; d.Build {
			d = innermost(d)
		}
	}
	d.Style = d.Style || styleRules.MatchString(d.Rule)
	return d
}

func levelByRule(d diagnostic.Diagnostic) diagnostic.Level {
	check, _, _ := strings.Cut(d.Message, ":")
	if check == "SyntaxError" || bugRules.MatchString(d.Rule) && check != "shadow" && check != "fieldalignment" {
		return diagnostic.Error
	}
	return diagnostic.Warning
}

// innermost takes the first error out of the compiler's output, which golangci-lint puts whole on a file's first line.
func innermost(d diagnostic.Diagnostic) diagnostic.Diagnostic {
	if quoted, _ := diagnostic.Read(d.Message); len(quoted) > 0 && path.Base(quoted[0].File) == path.Base(d.File) {
		d.Line, d.Message = quoted[0].Line, quoted[0].Message
	}
	return d
}

// severity is the configured one, or else the tool's own level. Style is never high.
func (a Analyzer) severity(d diagnostic.Diagnostic) record.Severity {
	switch {
	case a.Severity == record.High && d.Style:
		return record.Medium
	case a.Severity != "":
		return a.Severity
	case d.Build:
		return record.High
	case d.Style, d.Level == diagnostic.Note:
		return record.Low
	case d.Level == diagnostic.Error:
		return record.High
	}
	return record.Medium
}
