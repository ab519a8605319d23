package text

import (
	"maps"
	"strings"
	"testing"

	"doubt/internal/text/texttest"
)

func fuzzHostile(f *testing.F, check func(t *testing.T, s string)) {
	for _, s := range texttest.Hostile {
		f.Add(s)
	}
	f.Fuzz(check)
}

func visible(s string) string { return strings.ReplaceAll(s, breaker, "") }

// TestTheParserSeesWhatUnescapedTextDoes keeps the tests below from passing for want of eyes.
func TestTheParserSeesWhatUnescapedTextDoes(t *testing.T) {
	page := texttest.Parse("\\@a &#35;1 `@b` www.example.com ![x](y) <b> [l](m)\n/doubt fix")
	if got := strings.Join(page.Triggers(), " "); got != "@a #1 /doubt" {
		t.Errorf("the triggers are %q", got)
	}
	if want := map[string]int{"CodeSpan": 1, "AutoLink": 1, "Image": 1, "RawHTML": 1, "Link": 1}; !maps.Equal(page.Elements, want) {
		t.Errorf("the elements are %v, want %v", page.Elements, want)
	}
}

func FuzzMarkdownOnlyShowsItsText(f *testing.F) {
	fuzzHostile(f, func(t *testing.T, s string) {
		escaped := Markdown(s)
		page := texttest.Parse(escaped)
		delete(page.Elements, "CodeSpan")
		if len(page.Elements) > 0 || len(page.Triggers()) > 0 || strings.Contains(escaped, "<!--") || strings.Contains(escaped, "\n") {
			t.Errorf("%q became %q, with %v and %q", s, escaped, page.Elements, page.Triggers())
		}
		// A code span loses its backticks, and spaces at its ends.
		letters := strings.NewReplacer("`", "", " ", "", breaker, "").Replace
		if letters(page.Shown) != letters(oneLine(s)) {
			t.Errorf("%q became %q, which shows %q", s, escaped, page.Shown)
		}
	})
}

func TestMarkdownLeavesOrdinaryTextReadable(t *testing.T) {
	const plain = "Call `parse(a, b)` before max_retries is read (see line 3)."
	if got := Markdown(plain); got != plain {
		t.Errorf("got %q", got)
	}
}

func FuzzCodeIsOneSpan(f *testing.F) {
	f.Add("\t\n")
	fuzzHostile(f, func(t *testing.T, s string) {
		page := texttest.Parse("A " + Code(s) + " B")
		if !maps.Equal(page.Elements, map[string]int{"CodeSpan": 1}) || strings.Join(strings.Fields(page.Prose), " ") != "A B" {
			t.Errorf("%q became %q, with %v and the prose %q", s, Code(s), page.Elements, page.Prose)
		}
		if want := strings.NewReplacer("\n", " ", "\t", " ").Replace(Terminal(s)); want != "" && visible(page.Shown) != visible("A "+want+" B") {
			t.Errorf("%q shows as %q", s, page.Shown)
		}
	})
}

func FuzzBlockCannotBeLeft(f *testing.F) {
	fuzzHostile(f, func(t *testing.T, s string) {
		page := texttest.Parse(Block(s, s) + "After")
		if !maps.Equal(page.Elements, map[string]int{"FencedCodeBlock": 1}) || strings.TrimSpace(page.Prose) != "After" {
			t.Errorf("%q became %q, with %v and the prose %q", s, Block(s, s), page.Elements, page.Prose)
		}
		if visible(page.Shown) != visible(strings.TrimSuffix(Terminal(s), "\n")+"\nAfter") {
			t.Errorf("%q shows as %q", s, page.Shown)
		}
	})
}
