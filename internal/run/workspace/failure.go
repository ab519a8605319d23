package workspace

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"doubt/internal/run/sandbox"
	"doubt/internal/text"
)

// SetupError is a step that ran and failed. Output holds no grant's value.
type SetupError struct {
	// Script is the part of the step that failed, and Output what that part printed.
	Script, Output string
}

func (e *SetupError) Error() string {
	return fmt.Sprintf("the set-up `%s` (`oracle.setup`) failed: %s", text.Line(e.Script, 120), Excerpt(e.Output))
}

// Excerpt quotes a failed command's output. It starts with one line that has the cause, since a tool prints much before it.
func Excerpt(output string) string {
	return text.Line(cause(output), 240) + "\n" + text.Clip(output, 2000)
}

var (
	errorLine = regexp.MustCompile(`(?i)\b(error|err!|fatal|failed|failure|could ?n[o']t|cannot|unable to|not found|no such|denied|refused)\b|\w(Error|Exception)\b`)
	// vagueLine says that something failed, and not what.
	vagueLine = regexp.MustCompile(`(?i)^\W*(warn|note|hint|deprecat|npm (warn|(error|err!)( (code|errno|syscall|path|A complete)\b|$)))|subprocess-exited-with-error|^FAILURE: Build failed|^\[exit status`)
)

// cause picks the first line that names an error, or else the last that says anything.
func cause(output string) string {
	last := ""
	for line := range strings.Lines(output) {
		switch line = strings.TrimSpace(line); {
		case line == "" || vagueLine.MatchString(line):
		case errorLine.MatchString(line) && !strings.HasPrefix(line, "Collecting") && !strings.HasPrefix(line, "Download"):
			return line
		default:
			last = line
		}
	}
	return last
}

const partMark = "[doubt: set-up part "

// marked returns the script, with a mark on both streams before each of its parts.
func (s Step) marked() string {
	if len(s.Parts) < 2 {
		return s.Prelude + s.Script
	}
	parts := make([]string, len(s.Parts))
	for i, part := range s.Parts {
		parts[i] = fmt.Sprintf("{ echo '%[1]s%[2]d]'; echo '%[1]s%[2]d]' >&2\n%[3]s\n}", partMark, i, part)
	}
	return s.Prelude + strings.Join(parts, " && ")
}

// failure cuts a failed step down to the last part that it started.
func (s Step) failure(result sandbox.Result, granted grants) *SetupError {
	script := s.Script
	for _, stream := range []*string{&result.Stdout, &result.Stderr} {
		if i := strings.LastIndex(*stream, partMark); i >= 0 {
			number, rest, _ := strings.Cut((*stream)[i+len(partMark):], "]\n")
			if n, err := strconv.Atoi(number); err == nil && n >= 0 && n < len(s.Parts) {
				script, *stream = s.Parts[n], rest
			}
		}
	}
	return &SetupError{Script: script, Output: granted.redact(fmt.Sprintf("%s\n[exit status %d]", strings.TrimRight(result.Output(), "\n"), result.ExitCode))}
}
