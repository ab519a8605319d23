package config

import (
	"fmt"
	"strconv"

	"doubt/internal/text"
)

// Error is a mistake in a file or a setting. Message is one line, and may quote
// the file, so it needs escaping like any other text from a repository.
type Error struct {
	// File is empty for the environment, and Line is 0 for a file as a whole.
	File    string
	Line    int
	Message string
}

func (e *Error) Error() string {
	switch {
	case e.File == "":
		return e.Message
	case e.Line == 0:
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

const (
	maxFileSize = 256 << 10
	tooLarge    = "the file is over 256 KB"
)

// quote shows a user's value in a message.
func quote(value string) string {
	return strconv.Quote(text.Line(value, 80))
}
