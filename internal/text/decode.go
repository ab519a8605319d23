package text

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// Decode reads a text file as editors save one: UTF-8, UTF-16 or UTF-32, with
// or without a byte order mark, or Western text in Windows-1252. It returns
// UTF-8 with \n line ends, and an error for what it would have to guess at.
func Decode(saved []byte) (string, error) {
	if wide, unit := wideEncoding(saved); wide != nil {
		if len(saved)%unit != 0 {
			return "", fmt.Errorf("it starts as UTF-%d but ends in part of a character; save it as UTF-8", unit*8)
		}
		decoded, err := wide.NewDecoder().Bytes(saved)
		if err != nil {
			return "", fmt.Errorf("reading it as UTF-%d: %w", unit*8, err)
		}
		saved = decoded
	}
	// DOS tools end a file with Ctrl-Z.
	s := lineEnds.Replace(strings.TrimSuffix(string(saved), "\x1a"))
	s = strings.ReplaceAll(strings.TrimLeft(s, "\uFEFF"), "\n\uFEFF", "\n")
	if strings.Contains(s, "\x00") {
		return "", errors.New("it is not text: it holds NUL bytes")
	}
	if utf8.ValidString(s) {
		return s, nil
	}
	return decodeWestern(s)
}

// wideEncoding goes by the byte order mark, or else by the zero bytes that
// ASCII characters leave at the start.
func wideEncoding(saved []byte) (wide encoding.Encoding, unit int) {
	starts := func(mark string) bool { return bytes.HasPrefix(saved, []byte(mark)) }
	zeros := func(a, b int) bool {
		return len(saved) >= 4 && saved[a] == 0 && saved[a+2] == 0 && saved[b] != 0 && saved[b+2] != 0
	}
	switch {
	case starts("\xff\xfe\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), 4
	case starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), 4
	case starts("\xff\xfe") || zeros(1, 0):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), 2
	case starts("\xfe\xff") || zeros(0, 1):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), 2
	}
	return nil, 0
}

// decodeWestern accepts the scattered accents of Western text. Longer runs of
// other bytes are some other code page, and UTF-8 beside them is a mixed file.
func decodeWestern(s string) (string, error) {
	run := 0
	for i, r := range s {
		if run++; r < utf8.RuneSelf {
			run = 0
		}
		if run > 2 || run > 0 && r != utf8.RuneError {
			return "", fmt.Errorf("line %d is in an unknown or mixed encoding; save it as UTF-8", 1+strings.Count(s[:i], "\n"))
		}
	}
	return charmap.Windows1252.NewDecoder().String(s)
}
