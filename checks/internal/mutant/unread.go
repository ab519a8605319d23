package mutant

import (
	"regexp"
	"slices"
	"strings"

	"doubt/checks/internal/source"
)

// These rules leave out code whose result nothing reads.

// localOf returns the last name that a statement assigns to, if that is no field or element, or else "".
func localOf(n *node) string {
	target, _ := n.target()
	if colon := indexOutside(target, ":"); colon > 0 { // a type follows
		target = target[:colon]
	}
	if len(target) == 0 || slices.ContainsFunc(target, func(t source.Token) bool { return t.Kind != source.Word && t.Text != "," }) {
		return ""
	}
	return target[len(target)-1].Text
}

var (
	adding = regexp.MustCompile(`^((?:\w+_)?(?:msg|message)(?:_\w+|[A-Z]\w*)?)\.([aA]ppend|extend|push|push_str|[aA]dd)\(`)
	// fresh sets a variable to a list or a text that nothing else holds.
	fresh = regexp.MustCompile(`=(\[.*\]|new (ArrayList|List|StringBuilder)\b.*|(String|Vec)::new\(\))$`)
)

// addedTo returns the name of the message that a statement only adds to, or else "".
func addedTo(n *node) string {
	if m := adding.FindStringSubmatch(n.Code()); m != nil && len(n.callee()) == 2 && !hasCall(n.language, n.Tokens[3:]) {
		return m[1]
	}
	return ""
}

// isUnread reports whether all that a statement does is to set a local variable which nothing reads, but for a log, a message, a wait or a capacity.
func (f *file) isUnread(n *node) bool {
	if isBranch(n) {
		return len(n.body) > 0 && (!n.hasElse() || f.isUnread(n.next)) && !slices.ContainsFunc(n.body, func(inner *node) bool { return !f.isUnread(inner) })
	}
	if name := addedTo(n); name != "" {
		return slices.ContainsFunc(f.uses[name], func(use *node) bool {
			return use.function == n.function && localOf(use) == name && fresh.MatchString(use.Code())
		}) &&
			f.isUnreadLocal(n, name)
	}
	name := localOf(n)
	if name == "" || !n.isCode() || len(n.Body) > 0 || hasCall(n.language, n.Tokens) || indexOutside(n.Tokens, ",") >= 0 {
		return false
	}
	return f.isUnreadLocal(n, name)
}

// isUnreadLocal is isUnread for the name that a statement sets, which must be declared in its function.
func (f *file) isUnreadLocal(n *node, name string) bool {
	declared := n.language == source.Python
	for _, use := range f.uses[name] {
		switch target, i := use.target(); {
		case n.function != nil && (use.Line() < n.function.Line() || n.function.Last().EndLine() < use.Line()):
		case !use.isCode():
			return false
		case use.Code() == "let "+name || use.Code() == "var "+name:
			declared = true
		case addedTo(use) == name:
		case localOf(use) == name && !hasWord(use.Tokens[i:], name):
			declared = declared || len(target) > 1 || use.Tokens[i].Text == ":="
		case !onlyTunesWith(use, name):
			return false
		}
	}
	return declared && (n.language != source.Rust || !strings.Contains(f.Text, "{"+name)) // as in a format string
}

var measuring = regexp.MustCompile(`^(len|size|length|min|max|abs|round|str|repr|u?int\d*|float\d*|Len|Min|Max)$`)

// hasCall reports whether the tokens call something that may have an effect.
func hasCall(language source.Language, tokens []source.Token) bool {
	for i := 1; i < len(tokens); i++ {
		before := tokens[i-1]
		isName := before.Kind == source.Word && !measuring.MatchString(before.Text) && !source.IsKeyword(language, before.Text)
		if tokens[i].Text == "(" && (isName || source.Nesting(before) < 0 || before.Text == "!" && language == source.Rust) {
			return true
		}
	}
	return false
}

// onlyTunesWith reports whether a statement uses a name only for a log, a message, a wait or a capacity.
func onlyTunesWith(n *node, name string) bool {
	if n.onlyReports() {
		return true
	}
	for i := 0; i < len(n.Tokens); i++ {
		switch t := n.Tokens[i]; {
		case t.Text == name:
			return false
		case t.Text != "(" || !isTuned(n.Tokens, i) || isErrorData(n.Tokens, i, name):
		case n.Tokens[i-1].Text != "make" || strings.Contains(render(n.Tokens[i:source.Closer(n.Tokens, i)]), ",0,"): // or it is a length
			i = source.Closer(n.Tokens, i)
		}
	}
	return true
}

var errorName = regexp.MustCompile(`(error|exception)$`)

// isErrorData reports whether a name, such as a status, is one whole argument of the error whose arguments open at i.
func isErrorData(tokens []source.Token, i int, name string) bool {
	return name != "" && errorName.MatchString(words(nameBefore(tokens, i))) && !tuning.MatchString(words([]source.Token{{Text: name}})) &&
		slices.ContainsFunc(source.Elements(tokens[i:]), func(argument []source.Token) bool {
			text := render(argument)
			return text == name || strings.HasSuffix(text, "="+name)
		})
}

// isUnreadArgument reports whether a name, such as a depth, is compared only in checks that the tests can't reach.
func (f *file) isUnreadArgument(name string) bool {
	limited := false
	for _, use := range f.uses[name] {
		for i, t := range use.Tokens {
			switch {
			case t.Text != name || use.function == use:
			case use.keyword() == "if" && f.isUnreachable(use):
				limited = true
			case !isPassedDown(f, use.Tokens, i):
				return false
			}
		}
	}
	return limited
}

// isPassedDown reports whether the name at i is an argument to one of the file's functions that has a parameter of that name.
func isPassedDown(f *file, tokens []source.Token, i int) bool {
	open := extend(tokens, i, -1, func(source.Token) bool { return false }) - 1
	return open > 0 && tokens[open].Text == "(" && slices.ContainsFunc(f.uses[tokens[i].Text], func(n *node) bool { return n.function == n && n.name == tokens[open-1].Text })
}
