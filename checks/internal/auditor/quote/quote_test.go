package quote

import (
	"strings"
	"testing"
	"unicode/utf8"
)

const source = `func load(name string) error {
	data, err := read(name)
	if err != nil {
		return nil
	}
	count := parse(data,
		strict)
	if count <= limit {
		return nil
	}
	flush
}
`

func TestLocate(t *testing.T) {
	file := NewFile([]byte(source))
	for _, c := range []struct {
		quote string
		line  int
		want  Span // zero for not found
	}{
		{"data, err := read(name)", 80, Span{2, 2}},
		{"count:=parse( data, strict )", 0, Span{6, 7}},
		{"```go\nif count <= limit {\n```", 0, Span{8, 8}},
		{"`count <= limit`", 0, Span{8, 8}},
		{"6\tcount := parse(data,\n7\tstrict)", 0, Span{6, 7}},
		{"load.go:8:\tif count <= limit {", 0, Span{8, 8}},
		{"  -\tif count < limit {\n8 +\tif count <= limit {", 0, Span{8, 8}},
		{"data, err := read(name)\n...\nif count <= limit {", 0, Span{2, 8}},
		{"return nil", 9, Span{9, 9}},
		{"flush", 1, Span{11, 11}},

		{"return nil", 6, Span{}},
		{"if count < limit {", 8, Span{}},
		{"ount <= limit", 8, Span{}},
		{"Count <= limit", 8, Span{}},
		{"if count <= limit {\n...\ndata, err := read(name)", 2, Span{}},
		{"strict extra", 7, Span{}},
		{"limit", 8, Span{}},
		{"}", 5, Span{}},
		{"...", 1, Span{}},
		{"", 1, Span{}},
	} {
		match, ok := file.Locate(c.quote, c.line, New)
		if ok != (c.want != Span{}) || ok && match.Span != c.want {
			t.Errorf("%q near %d: got %v, %t, want %v", c.quote, c.line, match.Span, ok, c.want)
		}
	}
}

func FuzzLocate(f *testing.F) {
	f.Add([]byte(source), "3 +if err != nil {\n...\nstrict)", 3)
	f.Add([]byte("\uFEFFcaf\xe9 = 1\r\n\n"), "café = 1", -1)
	f.Fuzz(func(t *testing.T, content []byte, quoted string, line int) {
		file := NewFile(content)
		match, ok := file.Locate(quoted, line, New)
		if !ok {
			return
		}
		if match.First < 1 || match.Last < match.First || match.Last > file.Len() || !utf8.ValidString(match.Text) {
			t.Fatalf("got %+v in %d lines", match, file.Len())
		}
		if strings.TrimSpace(match.Text) != "" && file.Occurrences(match.Text) == nil {
			t.Errorf("the kept text %q can't be found again", match.Text)
		}
	})
}
