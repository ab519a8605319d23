package remediation

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"doubt/internal/text"
)

// commitMessage says what changed, in the builder's words where they say something, and then why, in Doubt's.
func commitMessage(t target, b builder, builders string) string {
	what := cmp.Or(builders, t.subject)
	return text.CommitMessage(fmt.Sprintf("%s\n\nIt is for this: %s\n\nMade by %s%s", strings.TrimSpace(what), text.Line(t.title, 600), b.name, signature))
}

const signature = ", and checked by Doubt."

// IsLoopCommit reports whether a loop wrote a commit's message. Its words are a builder's, and no claim of the author's.
func IsLoopCommit(message string) bool {
	return strings.HasSuffix(strings.TrimSpace(message), signature)
}

// fillers are words that any commit message could have.
var fillers = strings.Fields(`a all an and address addressed adjust again apply attempt broken bug bugs build change changed changes
	ci clean cleanup code commit correct done error errors fail failed failing failure failures feedback file files finding findings
	fix fixed fixes fixing for get green i improve in is issue issues it iteration made make minor misc more now of on pass passes
	passing problem progress refactor resolve resolved review should small so some stuff test tests that the them things this to try
	tweak up update updated updates various wip with work working works`)

var word = regexp.MustCompile(`\pL[\pL\pN_]*`)

// saysNothing reports whether a message's first line could head any commit at all.
func saysNothing(message string) bool {
	subject, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	words := word.FindAllString(strings.ToLower(subject), -1)
	return !slices.ContainsFunc(words, func(w string) bool { return len(w) > 1 && !slices.Contains(fillers, w) })
}
