package remediation

import (
	"regexp"
	"strings"
)

const orDraft = ", or ask for --draft, which gives one attempt for a person to judge"

// Goals that no machine can call done, by the words that give them away.
var uncheckables = []struct {
	words *regexp.Regexp
	why   string
}{
	{
		regexp.MustCompile(`(?i)\b(right|best|proper|correct|good|better|wrong) (abstraction|design|architecture|approach|pattern|names?|structure)\b|\b(elegant|idiomatic|beautiful|pretty|prettier|tasteful|over-?engineered|maintainable)\b`),
		"the goal is a matter of taste. State the rule that follows from your choice, such as \"no package under api imports store\"",
	},
	{
		regexp.MustCompile(`(?i)\b(reads?|looks?|feels?|sounds?|flows?) (well|good|right|better|nicer?|natural|modern|professional)\b|\b(readable|readability|intuitive|friendl(y|ier)|clearer|nicer|polish(ed)?|engaging)\b|\?\s*$`),
		"the goal is subjective. Name what can be counted, such as a linter's rule or a length limit, and give its command with --oracle",
	},
	{
		regexp.MustCompile(`(?i)\b(fast(er)?|quicker|speed (\w+ )?up|better|cleaner|simpler|smaller|safer|leaner|more (robust|secure|efficient|reliable|scalable|performant)|improve|optimi[sz]e|tidy|clean (\w+ )?up|moderni[sz]e)\b`),
		"the goal is vague: it does not say how much is enough. Give a command that fails until a threshold is met, such as a benchmark with a limit, with --oracle",
	},
}

var quoted = regexp.MustCompile("`[^`]*`|\"[^\"]*\"")

// uncheckable says why no machine could tell that a goal is met, and what would
// change that. It knows the common cases; the prover declines the rest.
func uncheckable(goal string) string {
	prose := quoted.ReplaceAllString(goal, "")
	for i, kind := range uncheckables {
		hasThreshold := i == len(uncheckables)-1 && strings.ContainsAny(prose, "0123456789")
		if kind.words.MatchString(prose) && !hasThreshold {
			return kind.why
		}
	}
	return ""
}
