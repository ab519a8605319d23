package mutant

import (
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"doubt/checks/internal/source"
)

// A block with nothing else to break is made to crash, which shows whether any test runs it.

var crashes = map[source.Language]string{
	source.Go: `panic("mutant")`, source.Python: "raise BaseException()", source.JavaScript: "throw new Error();",
	source.Rust: "panic!();", source.Java: "throw new Error();", source.CSharp: "throw new System.Exception();",
}

// crashBefore is the text that, put before a statement, crashes there and still builds.
func (f *file) crashBefore(n *node) string {
	crash, start := crashes[f.Language], n.First().Offset
	switch f.Language {
	case source.Java, source.CSharp:
		return "if (true) " + crash + " "
	case source.Rust:
		return "if true { " + crash + " } "
	case source.Python:
		if indent := f.Text[strings.LastIndexByte(f.Text[:start], '\n')+1 : start]; strings.TrimSpace(indent) == "" && !exits[n.keyword()] {
			return crash + "\n" + indent
		}
	default:
	}
	return strings.TrimSuffix(crash, ";") + "; "
}

const neverRun = "this line crashes: no test runs it"

// crashIfUnbroken crashes the statement that ends a block, or each arm of a match that it holds, unless the block, the line or the arm has a mutant.
func crashIfUnbroken(s site, inBlock []*Mutant) {
	if s.parent == nil || !s.isCode() {
		return
	}
	if isArms(s.node) {
		crashArms(s, inBlock)
		return
	}
	if len(inBlock) > 0 || lo.FromPtr(lo.LastOrEmpty(s.file.mutants)).Line == s.Line() || s.next != nil || len(s.Body) > 0 || isCoveredByHeader(s) || !givesResult(s) {
		return
	}
	with := s.file.crashBefore(s.node) + s.file.between(s.Tokens)
	if s.bare && !isLabel(s.language, s.parent.Statement) {
		with = "{ " + with + " }"
	}
	m := s.add(Unreached, s.Line(), s.Tokens, with, neverRun)
	if isLabel(s.language, s.parent.Statement) {
		m.Run = s.parent.parent.Line()
	}
}

// isCoveredByHeader reports whether a statement's branch is broken by its condition, or was judged not worth breaking there.
func isCoveredByHeader(s site) bool {
	from, to := s.parent.condition()
	if from == to {
		return isLastResort(s.parent.Tokens, s.function)
	}
	return s.fails() || s.parent.isGuard() && s.file.added(s.parent.Line()) || s.parent.Line() == s.Line()
}

// isLastResort reports whether a header takes what the cases before it left, in a function whose callers may leave nothing.
func isLastResort(header []source.Token, function *node) bool {
	first := header[0].Text
	return (first == "default" || first == "_" || render(header) == "case _:") && (function == nil || isPrivate(function))
}

var (
	handlers = source.WordSet(`catch except`)
	// anyError is a Python handler that is there for the unforeseen.
	anyError = regexp.MustCompile(`^except(:| (Base)?Exception\b)`)
)

// givesResult reports whether a block's last statement gives a value or an error, or is how a handler gets over one.
func givesResult(s site) bool {
	if handlers[s.parent.keyword()] {
		return !anyError.MatchString(s.parent.Code()) && (exits[s.keyword()] || s.keyword() == "pass")
	}
	value := s.expression()
	switch {
	case s.keyword() == "return":
		value = value[1:]
	case s.language != source.Rust || len(value) < len(s.Tokens) || s.parent == s.function && !hasWord(s.function.Tokens, "->"):
		return false
	}
	if s.language == source.Go && s.fails() {
		return s.parent != s.function && !hasWord(value, "err")
	}
	return isComputed(s, value) && (s.language != source.Go || !s.file.passesOnInVain(s.node, 0) && render(value) != "err")
}

// wording is Rust that only makes text or a panic.
var wording = regexp.MustCompile(`^(format|write|writeln|panic|unreachable|unimplemented|todo)!|^""\.\w+\(\)$|^\w+\.write_str\(""\)$`)

func isComputed(s site, value []source.Token) bool {
	return !s.isFillerResult(value) && !wording.MatchString(source.Render(value, false)) && value[0].Text != "continue" && value[0].Text != "break"
}

// isArms reports whether a statement is one or more arms of a Rust match.
func isArms(n *node) bool {
	return n.language == source.Rust && hasWord(n.parent.Tokens, "match") && indexOutside(n.Tokens, "=>") > 0
}

func crashArms(s site, others []*Mutant) {
	for _, arm := range source.Split(s.Tokens) {
		arrow := indexOutside(arm, "=>")
		if arrow < 1 || arrow+1 == len(arm) {
			continue
		}
		value := arm[arrow+1:]
		isBroken := slices.ContainsFunc(others, func(m *Mutant) bool { return arm[0].Line <= m.Line && m.Line <= value[len(value)-1].Line })
		if isBroken || indexOutside(value, "{") >= 0 && len(s.Body) > 0 || !isComputed(s, value) || isLastResort(arm, s.function) || passesOn.MatchString(render(arm)) {
			continue
		}
		s.add(Unreached, value[0].Line, value, "panic!()", neverRun).Run = s.parent.Line()
	}
}

// passesOn is an arm that hands on an error or a None, as ? does.
var passesOn = regexp.MustCompile(`^Err\(\w+\)=>(return )?Err\(|^None=>(return )?None$`)
