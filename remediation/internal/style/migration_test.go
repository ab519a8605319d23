package style

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const tokens = ":root { --red: #f00; --gap: 4px; --rgb: 1, 2, 3; --alias: var(--red) }"

func TestWhatCountsAsAUse(t *testing.T) {
	// A token's use is marked with +.
	for _, c := range []struct{ name, source, want string }{
		{"a.css", "#fff, #abc:hover { fill: url(#def); /* color: #123 */ content: '#456'; --own: #789 }", ""},
		{"a.css", "a { font-family: Tan; animation: red 1s; color: inherit; background: transparent; stroke: currentColor }", ""},
		{"a.css", "a { border: var(--gap) solid RED; background: linear-gradient(#111, var(--alias)) !important }", "RED #111 +var(--alias)"},
		{"a.css", "a { color: var(--nope); fill: var(--nope, #222); stroke: var(--red, #333) }", "var(--nope) #222 +var(--red, #333)"},
		{"a.css", "a { color: rgba(var(--rgb), .5); fill: rgb(0 0 0 / var(--gap)); stroke: lab(1 2 3) }", "+rgba(var(--rgb), .5) rgb(0 0 0 / var(--gap)) lab(1 2 3)"},
		{"a.css", "@supports (color: #111) { a { b:hover { color: #222 } } } @property --p { initial-value: #333 } c { color: var(--p) }", "#222 +var(--p)"},
		{"a.css", "a { background: url(//x/y.png) #111", "#111"},
		{"a.scss", "$b: #111; $m: (x: #222); // it's #333 {\n.a-#{$b} { color: $b; &:hover { fill: rgba(#444, .5) } @include c(#555) }", "+$b #555 #444"},
		{"a.scss", ":root { --#{$p}ink: #111 } @mixin m($c) { color: $c; fill: var(--#{$p}ink); stroke: var(--#{$p}#{$c}) }", "+var(--#{$p}ink)"},
		{"a.html", `<!-- <p style="color:#111"> --><a href="#222" STYLE='color:#333'>color: #444</a><script>"<p style='color:#555'>"</script>` +
			`<style>p { color: #666 }</style><svg><path style=fill:#777 /></svg>`, "#333 #666 #777"},
		{"a.vue", `<template><p v-if="a > b" :style="[{ color: on ? '#111' : 'var(--red)' }]" /></template>` +
			`<style scoped lang="scss">// #222` + "\n" + `p { color: #333; fill: v-bind(red) }</style><style lang="stylus">p { color: #444 }</style>`, "#111 +var(--red) #333"},
		{"a.svelte", `<p on:click={() => a > b} {...rest} style="width: {w}px; color: #111" style:background="red" style:fill={red}>`, "#111 red"},
		{"a.tsx", "// <p style={{color: '#111'}}>\nconst id = '#222', B = styled.b`color: #333; width: ${w};`;\n" +
			`<p>Don't <b style={{ backgroundColor: "#444", border: '1px solid red', color: k === 'blue' ? tan : '#555' }}>it's</b></p>`, "#333 #444 red #555"},
	} {
		var got []string
		for _, u := range (files{"tokens.css": tokens, c.name: c.source}).project().uses() {
			got = append(got, map[bool]string{true: "+"}[u.viaToken]+u.text)
		}
		equal(t, c.source, strings.Join(got, " "), c.want)
	}
}

func TestOnlyMigratingEarnsAnything(t *testing.T) {
	with := func(rules string) *Project { return files{"tokens.css": tokens, "a.css": rules}.project() }
	m := NewMigration(with("a { color: #f00; fill: var(--red) }"))
	for rules, want := range map[string]float64{
		"a { color: #f00; fill: var(--red) }":                                        50,
		"a { color: var(--red); fill: var(--red) }":                                  100,
		"a { fill: var(--red) }":                                                     50,
		"a { color: inherit; fill: var(--red) }":                                     50,
		"a { color: var(--nope); fill: var(--red) }":                                 50,
		"a { color: var(--gap); fill: var(--red) }":                                  50,
		"a { color: var(--nope, #f00); fill: var(--red) }":                           50,
		"a { --loop: var(--loop); color: var(--loop); fill: var(--red) }":            50,
		"a { color: var(--red); color: #f00; fill: var(--red) }":                     50,
		"a { color: #f00; fill: var(--red); fill: var(--red) } b{color: var(--red)}": 50,
		"a { color: #f00; fill: var(--red) } b { color: #111; fill: #222 }":          25,
		"": 0,
	} {
		equal(t, rules, m.Measure(with(rules)).Score, want)
	}
	other := m.Measure(with("a { --blue: #00f; color: var(--blue); fill: var(--red) }"))
	equal(t, "a token of another colour", lines(other.Remarks), "1: color was #ff0000, and with var(--blue) it is #0000ff")
}

func TestTheBuilderUsesOnlyTokensThatAreSafe(t *testing.T) {
	const shared = ":root { --red: #f00; --bg-plain: #fff; --text-plain: #fff; --page: #eee; --via: var(--page) } .dark { --page: #111 } .card { --own: #123 }"
	for _, c := range []struct{ name, source, want string }{
		{"a.css", "a { color: RED; border: 1px solid rgb(255 0 0) /* red */ }", "a { color: var(--red); border: 1px solid var(--red) /* red */ }"},
		{"a.css", "a { color: #fff; background: white }", "a { color: var(--text-plain); background: var(--bg-plain) }"},
		{"a.css", "a { color: #eee; fill: #123; stroke: #f008; --mine: red; caret-color: #456 }", ""},
		{"a.css", "\uFEFF/* \xe9 */\r\na{color:red}\r\n", "\uFEFF/* \xe9 */\r\na{color:var(--red)}\r\n"},
		{"a.scss", "a { color: darken(red, 5%); background: linear-gradient(red, #00f) }", "a { color: darken(red, 5%); background: linear-gradient(var(--red), #00f) }"},
		{"a.scss", "a { color: #0f0 } $g: lime; b { color: darken(#0f0, 5%) }", "a { color: #0f0 } $g: lime; b { color: darken($g, 5%) }"},
		{"a.scss", "@use 'vars' as v; a { color: blue }", "@use 'vars' as v; a { color: v.$blue }"},
		{"a.scss", "@import 'x', './vars'; a { color: blue }", "@import 'x', './vars'; a { color: $blue }"},
		{"a.jsx", "<p style={{ color: '#F00' }} />", "<p style={{ color: 'var(--red)' }} />"},
		{"a.html", `<p style="color:red">red</p>`, `<p style="color:var(--red)">red</p>`},
		{"vendor/a.css", "a { color: red }", ""},
	} {
		before := files{"tokens.css": shared, "_vars.scss": "$blue: #00f !default;", "page.html": "<style>:root { --mine-only: #456 }</style>", c.name: c.source}
		if c.want == "" {
			c.want = c.source
		}
		equal(t, c.source, before.improved(t, NewMigration(before.project()).Improve)[c.name], c.want)
	}
}

func TestUTF16StaysUTF16(t *testing.T) {
	wide := func(s string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
		return encoded
	}
	before := files{"tokens.css": tokens, "a.css": wide("/* é */\r\na { color: red }")}
	m := NewMigration(before.project())
	equal(t, "problems", lines(m.Measure(before.project()).Problems), "2: color: red is a literal")
	equal(t, "the file", before.improved(t, m.Improve)["a.css"], wide("/* é */\r\na { color: var(--red) }"))
}
