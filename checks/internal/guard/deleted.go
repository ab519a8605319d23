package guard

import (
	"fmt"
	"slices"

	"doubt/checks/internal/source"
)

// absorbedAt is the share of a test's terms that, found in newly written test code, means it was merged into that.
const absorbedAt = 0.6

// deletions finds the tests and the cases that are gone, though what they tested is not.
func (d *diff) deletions() []sign {
	var signs []sign
	for _, f := range d.files {
		var gone []*unit
		for _, u := range f.before.units {
			if u.isTest && u.twin == nil && !d.explains(f, u) {
				gone = append(gone, u)
			}
		}
		for _, u := range gone {
			issue := fmt.Sprintf("The change removes the test %s, or keeps it from being found.", u.name)
			if len(gone) > 1 {
				issue = fmt.Sprintf("The change removes %d tests, such as %s, or keeps them from being found.", len(gone), gone[0].name)
			}
			signs = append(signs, f.loss(testDeleted, u.Line(), u.name, issue))
		}
		signs = append(signs, d.lostCases(f)...)
	}
	return signs
}

func (d *diff) explains(f *file, u *unit) bool {
	if d.retires(u.terms) || f.Deleted() && d.retires(terms(f.before.Language, f.before.Statements...)) {
		return true
	}
	if slices.ContainsFunc(f.after.units, func(other *unit) bool {
		return other.isTest && len(u.Body) > 0 && fullText(other.Body...) == fullText(u.Body...) && fullText(other.Attributes...) == fullText(u.Attributes...)
	}) {
		return true // it had a duplicate
	}
	// What every test in the file says, such as the name of its assertions, shows nothing.
	own := map[string]bool{}
	for term := range u.terms {
		if !slices.ContainsFunc(f.before.units, func(other *unit) bool { return other.twin != nil && other.terms[term] }) {
			own[term] = true
		}
	}
	return share(u.terms, d.written) >= absorbedAt && (len(own) == 0 || share(own, d.written) >= 0.5) || len(own) > 0 && share(own, d.written) >= absorbedAt
}

// row is one case of a table of tests, or a subtest.
type row struct {
	text  string
	line  int
	terms map[string]bool
}

var (
	caseMark = re(`^(\[(InlineData|TestCase|DataRow)\(|#\[(case|test_case)\b)`)
	subtest  = re(`^(await )?\w+\.(Run|test)\(""`)
	table    = re(`parametrize\(|\.(each|for)\(|^@\w+Source\(|^for\b|\]struct\{\}\{|(?i)^((var|let|const|static) )?\w*(tests|cases|table|tcs|tts|scenarios)\b`)
)

func (v *version) rows() []row {
	var rows []row
	for s := range source.Walk(v.Statements...) {
		if u := v.unitOf(s); !v.isTestCode(s) || u != nil && u.twin == nil {
			continue
		}
		switch code := s.Code(); {
		case caseMark.MatchString(code), subtest.MatchString(code) && v.unitAt[s] == nil:
			rows = append(rows, row{s.Text(), s.Line(), terms(v.Language, s)})
		case table.MatchString(code) && !opensWith(s, "func", "def", "function"):
			rows = append(rows, tableRows(v.Language, s.Tokens)...)
		}
	}
	return rows
}

// tableRows returns the elements of the longest list in a statement.
func tableRows(language source.Language, tokens []source.Token) []row {
	var longest [][]source.Token
	for i, most := 0, 0; i < len(tokens); i++ {
		if tokens[i].Text != "[" && tokens[i].Text != "{" {
			continue
		}
		elements, length := arguments(tokens[i:]), 0
		for _, element := range elements {
			length += len(element)
		}
		if length > most {
			longest, most = elements, length
		}
		i += length
	}
	rows := make([]row, len(longest))
	for i, element := range longest {
		rows[i] = row{source.Render(element, true), element[0].Line, map[string]bool{}}
		addTerms(rows[i].terms, language, element)
	}
	return rows
}

// lostCases finds cases that were dropped from a file with none put in their place.
func (d *diff) lostCases(f *file) []sign {
	before, after := f.before.rows(), f.after.rows()
	if len(after) >= len(before) || len(after) == 0 {
		return nil
	}
	left := map[string]int{}
	for _, r := range after {
		left[r.text]++
	}
	var signs []sign
	for _, r := range before {
		if left[r.text]--; left[r.text] < 0 && !d.retires(r.terms) && share(r.terms, d.written) < absorbedAt {
			signs = append(signs, f.loss(testDeleted, r.line, r.text, "The change removes a case from a test."))
		}
	}
	return signs
}
