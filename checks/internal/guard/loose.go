package guard

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"doubt/checks/internal/source"
)

var (
	errorCheck = re(`\berr\b`)
	// inlineAssertion is a test whose body is one expression.
	inlineAssertion = re(`=>(await )?(assert|expect|t|Assert)[.(]`)
)

// IsLoose reports whether a test of a file, by its runner's name for it, makes no more exact assertions than others.
// Those of the file's helpers that it calls count too. A test that can't be found is not loose.
func IsLoose(path string, content []byte, name string) bool {
	v := parse(path, content)
	named := lo.Filter(v.testFuncs, func(u *testFunc, _ int) bool { return u.isTest && strings.Contains(name, u.name) })
	if len(named) == 0 {
		return false
	}
	test := slices.MaxFunc(named, func(a, b *testFunc) int { return len(a.name) - len(b.name) })
	found := test.ratedAssertions()
	if inlineAssertion.MatchString(test.Code()) {
		found = append(found, assertion{test.Statement, strengthOf(v, test.Statement)})
	}
	for _, helper := range v.testFuncs {
		if !helper.isTest && source.Any(test.Body, func(s *source.Statement) bool {
			return slices.ContainsFunc(s.Tokens, func(t source.Token) bool { return t.Text == helper.name })
		}) {
			found = append(found, helper.ratedAssertions()...)
		}
	}
	found = slices.DeleteFunc(found, func(a assertion) bool { return a.strength == presence && errorCheck.MatchString(a.Code()) })
	return 2*lo.CountBy(found, func(a assertion) bool { return a.strength == exact }) <= len(found)
}
