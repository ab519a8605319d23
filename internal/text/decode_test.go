package text

import (
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

func TestDecodeReadsTextHoweverItWasSaved(t *testing.T) {
	const clean = "name: café\nprice: 5 €\n"
	for _, e := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, charmap.Windows1252,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		unicode.UTF16(unicode.BigEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), utf32.UTF32(utf32.BigEndian, utf32.UseBOM),
	} {
		for _, end := range []string{"\n", "\r\n", "\r"} {
			saved, err := e.NewEncoder().Bytes([]byte(strings.ReplaceAll(clean, "\n", end)))
			if err != nil {
				t.Fatal(err)
			}
			if got, err := Decode(saved); got != clean || err != nil {
				t.Errorf("%v with %q gave %q, %v", e, end, got, err)
			}
		}
	}
}

func TestDecodeDoesNotGuess(t *testing.T) {
	for saved, want := range map[string]string{
		"\xff\xfea\x00b":                 "part of a character",
		"\x7fELF\x02\x00\x00":            "NUL",
		"a\nb: \xef\xf0\xe8\xe2\xe5\xf2": "line 2 is in an unknown",
		"caf\xe9\n\ncafé":                "line 3 is in an unknown or mixed",
	} {
		if got, err := Decode([]byte(saved)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %q, %v; want an error with %q", saved, got, err, want)
		}
	}
}

func FuzzDecodeGivesCleanText(f *testing.F) {
	f.Add("\xff\xfea\x00\r\x00\n\x00")
	fuzzHostile(f, func(t *testing.T, saved string) {
		got, err := Decode([]byte(saved))
		if err == nil && (!utf8.ValidString(got) || strings.ContainsAny(got, "\r\x00") || strings.HasPrefix(got, "\uFEFF")) {
			t.Errorf("%q became %q", saved, got)
		}
	})
}
