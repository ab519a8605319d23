package mutant

import (
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"doubt/checks/internal/source"
)

// These rules leave out what nobody should write a test for. Patterns match names as words
// splits them, such as "self logger debug".
var (
	// reporting starts a statement that only logs, prints, warns or measures.
	reporting = regexp.MustCompile(`\b(log|logs|logger|logging|slog|klog|glog|zap|logrus|logf|tracing|tracer|metrics?|telemetry|statsd|prometheus|sentry|` +
		`warn|warnings?|warnf|debug|debugf|deprecated?|deprecation|histogram|gauge)\b|` +
		`^(console|trace|info|error|dbg|e?print(ln|f)?|pprint|puts|fmt print(ln|f)?|system (out|err)|sys stderr|process stderr|span|stats)\b|` +
		`\b(infof|errorf|warningf|tracef|infow|errorw|l (info|error|trace))$|` +
		`\b(stats \w+|print stack trace|capture stack trace|count(er)? (inc|increment|labels)|with label values|observe)\b|\b(inc|incr)$`)
	// upkeep starts a call that frees, locks, waits or reserves. A test could seldom see that it is gone.
	upkeep = regexp.MustCompile(`\b(close|dispose|flush|free|drop|cancel|release|unref|r?lock|r?unlock|acquire|wait|wait for|notify all|sleep|reserve|grow|shrink to fit|ensure capacity|` +
		`(set|clear) ?(read |write )?(timeout|deadline|interval)|gc|helper|keep alive|set prototype of)$|^(super|assert|debug assert|unreachable|unimplemented|todo)\b|\b(wg|pool|timer|ticker)\b|` +
		`\bmemo\w* (set|put|add|store|insert)$`)
	// tuning ends a name that holds a wait, a size to reserve, or words for a person.
	tuning = regexp.MustCompile(`\b(time ?outs?|deadline|delay|backoff|jitter|elapsed|took|latency|capacity|hint|msg|message|usage|buf(fer)? size)( (ms|s|secs?|seconds|millis))?$`)
	// tunedCall ends a call whose arguments are such.
	tunedCall = regexp.MustCompile(`\b(errorf|errors new|wrapf?|error|exception|warning|panic|bail|anyhow|expect|sleep|(with|set) (timeout|deadline)|with capacity|` +
		`array list|hash map|hash set|string builder|string buffer|time after|timeout)$|^(make|dictionary)$`)
	// untestable is a function that only starts a program, or describes a value to a developer.
	untestable = source.WordSet(`main Main __repr__ GoString Error __hash__ hashCode GetHashCode __del__ finalize __dir__ __sizeof__ __length_hint__ size_hint`)
	// forDevelopers is the name of a function that only tells a person something.
	forDevelopers = regexp.MustCompile(`^(debug|log|warn)( |$)(print|dump|string|info|error|warning|message|once|deprecat|$)|^(print|show) (usage|help|debug)|^usage$|\bdeprecation\b`)
	// errorText is the scope of a method that words an error.
	errorText = regexp.MustCompile(`(Error|Exception)\W*\.(__str__|fmt|[tT]oString|getMessage|description)$`)
	notCode   = source.WordSet(`import from use package using extern assert macro_rules defer global nonlocal`)
	nameWord  = regexp.MustCompile(`[A-Z]+[a-z]*|[a-z]+`)
)

// words spells the names among the tokens in lower case, with a space between their parts.
func words(tokens []source.Token) string {
	var parts []string
	for _, t := range tokens {
		if t.Kind == source.Word {
			parts = append(parts, nameWord.FindAllString(t.Text, -1)...)
		}
	}
	return strings.ToLower(strings.Join(parts, " "))
}

var links = source.WordSet(`. ?. :: !`)

// nameBefore returns the dotted name that ends before tokens[end].
func nameBefore(tokens []source.Token, end int) []source.Token {
	if end > 0 && tokens[end-1].Text == ">" { // a type's arguments
		for end--; end > 0 && (tokens[end].Text != "<" || end > 1 && (tokens[end-2].Text == "<" || tokens[end-2].Text == ",")); {
			end--
		}
	}
	start := end
	for start > 0 && (links[tokens[start-1].Text] || tokens[start-1].Kind == source.Word && (start == end || links[tokens[start].Text])) {
		start--
	}
	return tokens[start:end]
}

// isTuned reports whether the arguments that open at i are a message, a wait or a capacity.
func isTuned(tokens []source.Token, i int) bool {
	name := words(nameBefore(tokens, i))
	return tunedCall.MatchString(name) || name == "list" && tokens[i-1].Text == ">"
}

// callee returns the names of a statement that is only a call, such as a, b and c of a.b(x).c(y), or else nil.
func (n *node) callee() []source.Token {
	tokens := n.expression()
	if len(tokens) > 1 && (tokens[0].Text == "await" || tokens[0].Text == "void" && n.language == source.JavaScript) {
		tokens = tokens[1:]
	}
	if n.name != "" || len(tokens) < 3 || tokens[0].Kind != source.Word || source.IsKeyword(n.language, tokens[0].Text) && !selves[tokens[0].Text] {
		return nil
	}
	var names []source.Token
	called := false
	for i := 0; i < len(tokens); i = source.Closer(tokens, i) + 1 {
		switch t := tokens[i]; {
		case t.Kind == source.Word && (i == 0 || links[tokens[i-1].Text]):
			names = append(names, t)
		case t.Text == "(":
			called = true
		case !links[t.Text] && t.Text != "[" && t.Text != "?":
			return nil
		}
	}
	if !called {
		return nil
	}
	return names
}

var selves = source.WordSet(`this self Self super base`)

// expression is the statement without its semicolon.
func (n *node) expression() []source.Token {
	if last := len(n.Tokens) - 1; last > 0 && n.Tokens[last].Text == ";" {
		return n.Tokens[:last]
	}
	return n.Tokens
}

var assigners = []string{"=", ":=", "+=", "-=", "*=", "/=", "++", "--"}

// target returns what the statement assigns to, and the index of its operator, or -1.
func (n *node) target() ([]source.Token, int) {
	i := indexOutside(n.Tokens, assigners...)
	if i < 1 || n.IsControl() || n.name != "" || n.keyword() == "if" {
		return nil, -1
	}
	return n.Tokens[:i], i
}

// onlyReports reports whether all that the statement does is to log, print, measure or word a message.
func (n *node) onlyReports() bool {
	if callee := n.callee(); callee != nil {
		repeatsError := printsMessage.MatchString(n.Code()) && n.next != nil && n.next.fails()
		return repeatsError || reporting.MatchString(words(callee)) || strings.Contains(n.Code(), "os.Stderr") || callee[0].Text == "atomic" && isMeasure.MatchString(words(n.Tokens))
	}
	if target, i := n.target(); i > 0 {
		name := words(target)
		return tuning.MatchString(name) || isMeasure.MatchString(name) && (n.Tokens[i].Text != "=" || len(target) > 1)
	}
	if keyword := n.keyword(); !headers[keyword] && keyword != "else" || len(n.body) == 0 {
		return false
	}
	return !slices.ContainsFunc(n.body, func(inner *node) bool { return !inner.onlyReports() && !inner.isUpkeep() }) && (!n.hasElse() || n.next.onlyReports())
}

var (
	isMeasure     = regexp.MustCompile(`\b(metrics?|telemetry|logger)\b|\bstats \w|^(\w+ )?stats$`)
	printsMessage = regexp.MustCompile(`^fmt\.Fprint\w*\(.*,(msg|message|warning|err)\)$`)
)

func (n *node) isUpkeep() bool {
	return n.keyword() == "defer" || upkeep.MatchString(words(n.callee()))
}

func isUntestable(function *node) bool {
	return untestable[function.name] || errorText.MatchString(function.scope) ||
		forDevelopers.MatchString(words([]source.Token{{Text: function.name}})) && !source.Any(function.Body, func(s *source.Statement) bool { return s.Tokens[0].Text == "return" && len(s.Tokens) > 2 })
}

// isExempt reports whether neither the statement nor its body is mutated.
func (n *node) isExempt() bool {
	keyword := n.keyword()
	switch {
	case len(n.Tokens) > maxTokens:
		return false
	case n.IsInlineTest(), n.function == n && isUntestable(n), strings.Contains(n.scope, "Debug for"), n.isType && strings.Contains(n.Code(), "interface ") && n.language == source.JavaScript:
		return true
	case notCode[keyword] && len(n.Tokens) > 1 && !links[n.Tokens[1].Text] && n.Tokens[1].Text != "(" && (keyword != "using" || n.Body == nil):
		return true
	case slices.ContainsFunc(n.Attributes, func(a *source.Statement) bool { return elsewhere.MatchString(a.Code()) }):
		return true
	}
	return n.onlyReports() || len(n.Body) == 0 && n.isUpkeep()
}

// ignored marks the tokens that are inside a string, a message, a time-out or a capacity.
func (n *node) ignored() []bool {
	marks := make([]bool, len(n.Tokens))
	mark := func(from, to int) {
		for i := from; i <= min(to, len(marks)-1); i++ {
			marks[i] = true
		}
	}
	inString := 0
	for i, t := range n.Tokens {
		switch {
		case t.Kind == source.String && n.language != source.Go:
			inString = max(0, inString+interpolation(t.Text))
		case t.Text == "#" && strings.HasPrefix(render(lo.Subset(n.Tokens, i, 4)), "#[cfg("): // an arm or a field that may not be built
			mark(i, extend(n.Tokens, i, 1, func(t source.Token) bool { return t.Text == "," }))
		case t.Text == "(" && isTuned(n.Tokens, i):
			mark(i, source.Closer(n.Tokens, i))
		case i > 0 && (t.Text == "=" || t.Text == ":") && n.Tokens[i-1].Kind == source.Word && tuning.MatchString(words(n.Tokens[i-1:i])):
			mark(i, extend(n.Tokens, i, 1, func(t source.Token) bool { return t.Text == "," }))
		}
		marks[i] = marks[i] || inString > 0
	}
	if n.isType || n.keyword() == "raise" || n.keyword() == "throw" {
		mark(0, len(marks))
	} else if n.function == n { // its header, up to a body that is an expression
		arrow := slices.IndexFunc(n.Tokens, func(t source.Token) bool { return t.Text == "=>" })
		mark(0, lo.Ternary(arrow < 0, len(marks), arrow))
	}
	return marks
}

// interpolation is 1 for a piece of a string that code follows, -1 for the piece that ends the string, and otherwise 0.
func interpolation(piece string) int {
	opens, resumes := strings.HasSuffix(piece, "{"), piece[0] == '}' || piece[0] == ':'
	switch {
	case opens && !resumes:
		return 1
	case resumes && !opens:
		return -1
	}
	return 0
}
