package diagnostic

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

var (
	// file:line[:column]: message, as most tools print.
	colonForm = regexp.MustCompile(`^(vet: )?(\S[^:]*):(\d+)(?::\d+(?:-\d+)?)?(?::\s*|\s+(?:- )?)(\S.*)$`)
	// file(line,column): message, as tsc and MSBuild do.
	parenForm = regexp.MustCompile(`^(\S.*?)\((\d+)(?:,\d+){0,3}\) ?: (\S.*)$`)
	// A message, and under it an arrow to the place, as rustc and ruff do.
	arrowForm = regexp.MustCompile(`^\s*--> (.+?):(\d+):\d+$`)
	// A file on a line of its own, and under it rows like this, as eslint does.
	rowForm = regexp.MustCompile(`^\s+(\d+):\d+\s+(error|warning)\s+(.*?)(?:\s{2,}(\S+))?$`)

	leadingLevel = regexp.MustCompile(`(?i)^(fatal error|error|warning|note|info|hint|style)(?:\[([\w:-]+)\]| ([A-Z]+\d+))?: +`)
	leadingRule  = regexp.MustCompile(`^\[?([A-Z]{1,5}\d{1,5}|invalid-syntax)[:\]]? (?:\[\*\] )?`)
	trailingRule = regexp.MustCompile(`\s+(?:\[([\w@/.:=+-]+)\]|\(([a-z][\w-]{2,}|[A-Z]+\d+)\))$`)

	// goCannotLoad is how the go command says that a package could not be loaded or parsed.
	goCannotLoad = regexp.MustCompile(`^(package \S+ is not in std|no required module provides|missing go\.sum entry|` +
		`use of internal package|import cycle not allowed|syntax error|undefined: |expected .*, found |pattern \S+ no matching files)`)
)

// readLines reads the forms of text that editors know as errorformats.
func readLines(lines []string) []Diagnostic {
	var found []Diagnostic
	heading := ""
	for _, line := range lines {
		line = strings.TrimRight(line, " \t")
		if m := arrowForm.FindStringSubmatch(line); m != nil {
			// A note or a help belongs to the diagnostic before it.
			if d := fromText(m[1], m[2], heading); d.Level != Note && !strings.HasPrefix(heading, "help") {
				d.Build = d.Level == Error && d.Rule != "" && strings.HasSuffix(d.File, ".rs") && rustError.MatchString(d.Rule)
				found = append(found, d)
			}
		} else if m := rowForm.FindStringSubmatch(line); m != nil {
			found = append(found, Diagnostic{File: heading, Line: number(m[1]), Level: levelOf(m[2]), Message: m[3], Rule: m[4], Loose: true})
		} else if m := parenForm.FindStringSubmatch(line); m != nil && !strings.Contains(m[1], ":") {
			found = append(found, fromText(m[1], m[2], m[3]))
		} else if m := colonForm.FindStringSubmatch(line); m != nil {
			d := fromText(m[2], m[3], m[4])
			d.Build = m[1] != "" || strings.HasSuffix(d.File, ".go") && goCannotLoad.MatchString(d.Message)
			found = append(found, d)
		}
		if line != "" && line[0] != ' ' && line[0] != '\t' {
			heading = line
		}
	}
	return found
}

// fromText takes the level and the rule out of a message.
func fromText(file, line, message string) Diagnostic {
	d := Diagnostic{File: file, Line: number(line), Loose: true}
	if m := leadingLevel.FindStringSubmatch(message); m != nil {
		d.Level, d.Style, d.Rule, message = levelOf(m[1]), strings.EqualFold(m[1], "style"), m[2]+m[3], message[len(m[0]):]
	}
	if m := leadingRule.FindStringSubmatch(message); m != nil {
		d.Rule, message = cmp.Or(d.Rule, m[1]), message[len(m[0]):]
	} else if m := trailingRule.FindStringSubmatch(message); m != nil && d.Rule == "" {
		d.Rule, message = m[1]+m[2], strings.TrimSuffix(message, m[0])
	}
	d.Message = message
	return d
}

// number returns 0 for digits that are too many to be a line.
func number(digits string) int {
	n, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return 0
	}
	return int(n)
}
