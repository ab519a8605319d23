package config

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	assignment = regexp.MustCompile(`^(?:export\s+)?([A-Za-z_]\w*)\s*(?:=|:\s|:$)(.*)$`)
	// The quoted values may span lines. Only a comment may follow one.
	doubleQuoted = regexp.MustCompile(`^"((?s:[^"\\]|\\.)*)"[ \t]*(?:#.*)?(?:\n|$)`)
	singleQuoted = regexp.MustCompile(`^'([^']*)'[ \t]*(?:#.*)?(?:\n|$)`)
	barePEM      = regexp.MustCompile(`^(-----BEGIN [A-Z ]+-----[^-]+-----END [A-Z ]+-----).*(?:\n|$)`)
	comment      = regexp.MustCompile(`\s#.*`)
	unescape     = strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\\`, `\`, `\$`, "$")
)

// parseEnvFile reads NAME=value lines as shells, Compose and systemd write
// them, and expands nothing. Its errors never quote a line, which may be a secret.
func parseEnvFile(file, content string) (map[string]variable, error) {
	values := map[string]variable{}
	content = strings.ReplaceAll(content, "\u00a0", " ")
	for line := 1; content != ""; {
		current, rest, _ := strings.Cut(content, "\n")
		if trimmed := strings.TrimSpace(current); trimmed != "" && trimmed[0] != '#' && trimmed != "---" {
			parts := assignment.FindStringSubmatch(strings.TrimLeft(current, " \t"))
			if parts == nil {
				return nil, &Error{file, line, "this line is not NAME=value or a # comment; put a value that spans lines in quotes"}
			}
			name := parts[1]
			value, after, ok := cutValue(content[len(current)-len(parts[2]):])
			if !ok {
				return nil, &Error{file, line, name + " must be wholly inside a pair of plain quotes, or start with none"}
			}
			if first, repeated := values[name]; repeated && first.value != value {
				return nil, &Error{file, line, fmt.Sprintf("%s is already set on line %d", name, first.line)}
			}
			values[name], rest = variable{value, line}, after
		}
		line += strings.Count(content[:len(content)-len(rest)], "\n")
		content = rest
	}
	return values, nil
}

// cutValue reads the value at the start of s, and returns the lines after it.
func cutValue(s string) (value, rest string, ok bool) {
	start := strings.TrimLeft(s, " \t")
	for _, form := range []*regexp.Regexp{doubleQuoted, singleQuoted, barePEM} {
		if parts := form.FindStringSubmatch(start); parts != nil {
			if value = parts[1]; form == doubleQuoted {
				value = unescape.Replace(value)
			}
			return strings.TrimSpace(value), start[len(parts[0]):], true
		}
	}
	value, rest, _ = strings.Cut(s, "\n")
	value = strings.TrimSpace(comment.ReplaceAllString(value, ""))
	return value, rest, strings.IndexAny(value, `"'`+curlyQuotes) != 0
}
