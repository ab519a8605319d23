package style

import (
	"strings"
	"testing"

	"doubt/config"
)

func measured(source string, options ContrastOptions) Report {
	project := files{"a.scss": source}.project()
	return NewContrast(project, options).Measure(project)
}

func TestWhichPairsFail(t *testing.T) {
	const themes = ":root { --fg: #000; --bg: #fff } "
	for source, want := range map[string]string{
		"a { color: #777; background: #fff }":                                     "1: a: #777777 on #ffffff is 4.47:1, and needs 4.5:1",
		"a { color: #767676; background: #fff }":                                  "",
		"a { color: #777; background: #fff; font-size: 1.5rem }":                  "",
		"a { color: #777; background: #fff; font: bold 14pt/2 serif }":            "",
		"a { color: #777; background: #fff; font-size: 18px; font-weight: 700 }":  "1: a: #777777 on #ffffff is 4.47:1, and needs 4.5:1",
		"a { color: #999; background: #fff; font-size: 24px }":                    "1: a: #999999 on #ffffff is 2.84:1, and needs 3:1",
		"a { color: #999 !important; color: #000; background: no-repeat white }":  "1: a: #999999 on #ffffff is 2.84:1, and needs 4.5:1",
		"a { color: rgb(0 0 0 / 40%); background: #fff }":                         "1: a: #00000066 on #ffffff is 2.84:1, and needs 4.5:1",
		"a { color: #fff; background: rgba(0, 0, 0, .4) }":                        "1: a: #ffffff on #00000066 over the page's #ffffff is 2.84:1, and needs 4.5:1",
		"body { background: #000 } a { color: #fff; background: rgba(#000, .4) }": "",
		"$c: #999; a { b { color: $c; background: var(--nope, white) } }":         "1: a b: #999999 on #ffffff is 2.84:1, and needs 4.5:1",
		":root { --c: 0 0% 60% } a { color: hsl(var(--c)); background: #fff }":    "1: a: #999999 on #ffffff is 2.84:1, and needs 4.5:1",
		"a { color: light-dark(#000, #00f); background: light-dark(#fff, #000) }": "1: a (under the dark scheme): #0000ff on #000000 is 2.44:1, and needs 4.5:1",

		themes + ".dark { --fg: blue; --bg: #000 } a { color: var(--fg); background: var(--bg) }":                    "1: a (under .dark): #0000ff on #000000 is 2.44:1, and needs 4.5:1",
		themes + "@media (x) { :root { --bg: #000 } } a { color: var(--fg); background: var(--bg) }":                 "1: a (under @media (x) :root): #000000 on #000000 is 1.00:1, and needs 4.5:1",
		themes + ".dark { --fg: #fff } .dark a { color: var(--fg); background: #000 }":                               "",
		themes + "@media (x) { :root { --fg: #fff } a { color: var(--fg); background: #000 } }":                      "",
		".day { --c: #000 } .dusk { --c: #999 } a { color: var(--c); background: #fff }":                             "1: a (under .dusk): #999999 on #ffffff is 2.84:1, and needs 4.5:1",
		".b { --c: #000; color: var(--c); background: #fff } .b-dim { --c: #999 } .other { --c: #fff }":              "1: .b (under .b-dim): #999999 on #ffffff is 2.84:1, and needs 4.5:1",
		".faint { --opacity: .6 } a { color: #fff; background: rgba(90, 90, 90, var(--opacity, 1)) } b{ color:#fff}": "",
	} {
		report := measured(source, ContrastOptions{})
		equal(t, source, lines(report.Problems)+lines(report.Remarks), want)
		equal(t, source+" has a pair", report.Counted > 0, true)
	}
}

func TestUnresolvedPairsAreListed(t *testing.T) {
	for declarations, want := range map[string]string{
		"color: var(--nope); background: #fff":                                        "--nope is not defined",
		"--a: var(--b); --b: var(--a); color: var(--a); background: #fff":             "in terms of itself",
		"color: #000; background: #fff url(a.png)":                                    "image or a gradient",
		"color: #000; background: #fff; background-image: linear-gradient(red, blue)": "image or a gradient",
		"color: inherit; background: #fff":                                            "no fixed colour",
		"color: darken(red, 5%); background: #fff":                                    "can't be worked out",
		"color: #000; background: transparent":                                        "transparent",
		"color: #fff; background: rgba(255, 255, 255, .1)":                            "a tint",
	} {
		if report := measured("a { "+declarations+" }", ContrastOptions{}); report.Counted != 0 || !strings.Contains(lines(report.Remarks), want) {
			t.Errorf("%s: want a remark with %q and no score, got %+v", declarations, want, report)
		}
	}
}

func TestLevelAAAAndDeclaredPairs(t *testing.T) {
	report := measured(":root { --dim: #767676 } a { color: #595959; background: #fff }", ContrastOptions{AAA: true, Pairs: []config.ColourPair{
		{Text: "var(--dim)", Background: "white"}, {Text: "var(--dim)", Background: "white", Large: true},
	}})
	equal(t, "problems", lines(report.Problems), "0: the config's pair 1: #767676 on #ffffff is 4.54:1, and needs 7:1")
	equal(t, "pairs", report.Counted, 3)
}

func TestOnlyMendingAPairEarnsAnything(t *testing.T) {
	const theme, rule = ".dark { --bg: #222 } ", "a { color: #000; background: var(--bg) }"
	with := func(rules string) *Project { return files{"a.css": ":root { --bg: #fff } " + rules}.project() }
	c := NewContrast(with(theme+rule), ContrastOptions{})
	for rules, want := range map[string]float64{
		theme + rule:                          50,
		".dark { --bg: #ccc } " + rule:        100,
		rule:                                  50,
		theme + "a { color: #000 }":           0,
		".dark { --bg: var(--nope) } " + rule: 50,
		theme + "a { color: #000; background: #fff }":                                    100,
		theme + rule + " b { color: #000; background: #fff }":                            50,
		".dark { --bg: #666 } a { color: #000; background: var(--bg); font-size: 3rem }": 50,
	} {
		equal(t, rules, c.Measure(with(rules)).Score, want)
	}
}

func TestTheBuilderMovesLightnessTheLeast(t *testing.T) {
	for source, want := range map[string]string{
		"a { color: #777; background: #fff }":                                            "a { color: #767676; background: #fff }",
		"a { color: #333; background: #000 }":                                            "a { color: #757575; background: #000 }",
		"a { color: #FFF; background: #007BFF }":                                         "a { color: #FFF; background: #0072ED }",
		"a { color: rgb(153, 153, 153); background: white }":                             "a { color: rgb(118, 118, 118); background: white }",
		"a { color: hsl(0 0% 60%); background: white }":                                  "a { color: hsl(0 0% 46.4%); background: white }",
		"a { color: oklch(70% 0.1 250); background: white }":                             "a { color: oklch(0.568 0.1 250); background: white }",
		":root { --c: #000 } .dim { --c: #999 } a { color: var(--c); background: #fff }": ":root { --c: #000 } .dim { --c: #767676 } a { color: var(--c); background: #fff }",
		// Darkening the token would spoil b, which passes.
		":root { --c: #999 } a { color: var(--c); background: #fff } b { color: var(--c); background: #303030 }": ":root { --c: #999 } a { color: var(--c); background: #323232 } b { color: var(--c); background: #303030 }",
	} {
		before := files{"a.css": source}
		c := NewContrast(before.project(), ContrastOptions{})
		after := before.improved(t, c.Improve)
		equal(t, source, after["a.css"], want)
		equal(t, source+" scores", c.Measure(after.project()).Score, 100)
	}
}
