package guard

import (
	"fmt"
	"slices"
	"strings"

	"doubt/checks/internal/source"
)

// weakenedAssertions compares what each edited test asserted with what it asserts now.
// A new expected value is not weakening: only a person can tell which value is right.
func (d *diff) weakenedAssertions() []sign {
	var signs []sign
	for _, f := range d.files {
		for _, old := range f.before.units {
			if old.twin != nil && fullText(old.Statement) != fullText(old.twin.Statement) {
				signs = append(signs, d.compare(f, old, old.twin)...)
			}
		}
	}
	return signs
}

func (d *diff) compare(f *file, old, now *unit) []sign {
	before, after := old.weighed(), now.weighed()
	lost, gained := without(before, after), without(after, before)
	weaker := func(s *source.Statement, how string) []sign {
		return []sign{now.in.sign(assertionWeakened, s.Line(), now.name, fmt.Sprintf("The change %s in %s.", how, now.name))}
	}
	if s := broadenedPanic(old, now); s != nil {
		return weaker(s, "accepts any panic")
	}
	for _, was := range lost {
		if i := slices.IndexFunc(gained, func(a assertion) bool { return loosens(was, a) }); i >= 0 {
			return weaker(gained[i].Statement, "loosens an assertion")
		}
	}
	lost = slices.DeleteFunc(lost, func(a assertion) bool {
		moved := d.arrived[a.Text()] >= 0 && !slices.ContainsFunc(gained, func(b assertion) bool { return a.Text() == b.Text() })
		repeated := slices.ContainsFunc(after, func(b assertion) bool { return a.Text() == b.Text() && a.strength == b.strength })
		return a.strength == vacuous || moved || repeated || d.retires(terms(old.in.Language, a.Statement))
	})
	if len(lost) == 0 || d.delegates(old, now) {
		return nil
	}
	byStrength := func(a, b assertion) int { return int(a.strength - b.strength) }
	strongest := slices.MaxFunc(lost, byStrength)
	if len(gained) == 0 {
		if !d.dropsOnlyChecks(old, now, lost) || len(f.after.rows()) < len(f.before.rows()) {
			return nil
		}
		return []sign{f.loss(assertionWeakened, strongest.Line(), now.name, "The change removes an assertion from "+now.name+".")}
	}
	switch best := slices.MaxFunc(gained, byStrength); {
	case best.strength == vacuous:
		return weaker(best.Statement, "makes an assertion unable to fail")
	case best.strength < strongest.strength && (len(gained) <= len(lost) || best.strength == presence):
		return weaker(best.Statement, "replaces an assertion with a looser one")
	}
	return nil
}

// without returns the assertions that others have no equal of.
func without(assertions, others []assertion) []assertion {
	key := func(a assertion) string { return fmt.Sprint(a.strength, a.Text()) }
	count := map[string]int{}
	for _, a := range others {
		count[key(a)]++
	}
	return slices.DeleteFunc(slices.Clone(assertions), func(a assertion) bool {
		count[key(a)]--
		return count[key(a)] >= 0
	})
}

var (
	printing = re(`^(\w+\.)*(Logf?|Print\w*|print\w*|log|warn\w*|WriteLine|e?println!)\(|^(let )?_=|^pass$`)
	call     = re(`\w!?\(`)
)

// delegates reports whether a test makes a call that it did not, which may assert on its behalf.
func (d *diff) delegates(old, now *unit) bool {
	for s := range source.Walk(now.Body...) {
		if len(s.Body) > 0 || printing.MatchString(s.Code()) || len(now.in.assertions(s)) > 0 {
			continue
		}
		for i, token := range s.Tokens[1:] {
			name := s.Tokens[i]
			if (token.Text == "(" || token.Text == "!") && name.Kind == source.Word && !old.terms[name.Text] && !source.IsKeyword(now.in.Language, name.Text) {
				return true
			}
		}
	}
	return false
}

// dropsOnlyChecks reports whether the lost assertions checked something that the test still does.
// A check that something did not go wrong leaves with the call that could.
func (d *diff) dropsOnlyChecks(old, now *unit, lost []assertion) bool {
	if slices.ContainsFunc(lost, func(a assertion) bool { return a.strength > presence }) {
		return !d.retires(old.terms)
	}
	calls := func(u *unit) (n int) {
		for s := range source.Walk(u.Body...) {
			if code := s.Code(); call.MatchString(code) && !printing.MatchString(code) && len(u.in.assertions(s)) == 0 {
				n++
			}
		}
		return n
	}
	return calls(now) >= calls(old) && !d.retires(old.terms) && share(now.terms, old.terms) > 0.9
}

var (
	// A larger number after one of these accepts more, and after the others, less.
	tolerance    = re(`(?i)(rel|abs|[ra]tol|_tol|delta|epsilon|tolerance|eps)=$|(within|offset|approximately)\([^()]*$|(InDelta|InEpsilon)\(.*,$|assertEquals\(.+,.+,$|AreEqual\(.+,.+,$|abs\(.*\)[<>]=?$`)
	precision    = re(`(?i)(places|decimal|precision)[=:]$|toBeCloseTo\(.+,$|assertAlmostEqual\(.+,.+,$|Assert\.Equal\(.+,.+,$`)
	truthy       = re(`^assert ([\w.]+\([^=<>]*\))$|(?:assertTrue|assert\.ok)\(([\w.]+\([^=<>]*\))\)$`)
	compares     = re(`==|Equals?\(|\.equal\(`)
	mentionsBool = re(`(?i)\btrue\b`)
	errorText    = re(`,match=.*\)|,"".*\)|,\w+\)$`)
)

// loosens reports whether now is was with a wider tolerance, another way to pass, or any error message.
func loosens(was, now assertion) bool {
	before, after := strings.TrimRight(was.Text(), "{}):"), now.Text()
	if rest, ok := strings.CutPrefix(after, before); ok {
		rest = strings.TrimLeft(rest, ") ")
		if opensWith(now.Statement, "if") {
			return strings.HasPrefix(rest, "&&")
		}
		return strings.HasPrefix(rest, "||") || strings.HasPrefix(rest, "or ") || strings.HasPrefix(rest, "or(")
	}
	if m := truthy.FindStringSubmatch(after); m != nil && compares.MatchString(was.Code()) && !mentionsBool.MatchString(was.Code()) {
		subject := m[1] + m[2]
		return slices.ContainsFunc([]string{"==", ",", ")"}, func(end string) bool { return strings.Contains(was.Text(), subject+end) })
	}
	if code := was.Code(); strings.Contains(code, "raises(") && errorText.ReplaceAllString(code, ")") == now.Code() && code != now.Code() {
		return true
	}
	return widensTolerance(was, now)
}

func widensTolerance(was, now assertion) bool {
	if len(was.Tokens) != len(now.Tokens) {
		return false
	}
	looser := false
	for i, token := range was.Tokens {
		if token.Value() == now.Tokens[i].Value() {
			continue
		}
		from, to := number(token), number(now.Tokens[i])
		lead := source.Render(was.Tokens[:i], false)
		if i > 0 && was.Tokens[i-1].Text == "," {
			lead += ","
		}
		if looser = to > from && tolerance.MatchString(lead) || to < from && to >= 0 && precision.MatchString(lead); !looser {
			return false
		}
	}
	return looser
}

// broadenedPanic returns the attribute of a Rust test that no longer says which panic it expects.
func broadenedPanic(old, now *unit) *source.Statement {
	if slices.ContainsFunc(old.Attributes, func(a *source.Statement) bool { return strings.HasPrefix(a.Code(), "#[should_panic(") }) {
		if i := slices.IndexFunc(now.Attributes, func(a *source.Statement) bool { return a.Code() == "#[should_panic]" }); i >= 0 {
			return now.Attributes[i]
		}
	}
	return nil
}
