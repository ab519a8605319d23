package mutant

import (
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"doubt/checks/internal/source"
)

// These rules leave out error checks that can't fail, and code that only chooses between errors.

// reliable are the Go calls that a test can't well make fail.
var reliable = regexp.MustCompile(`\b(Close|Flush|Sync|Write\w*|Fprint\w*|Marshal\w*|(Gob)?Encode|Copy|ReadAll|ReadFull|Getwd|Abs|Rel|Hostname|Executable|User\w+Dir|MkdirAll|\w+Temp|Chmod|` +
	`Seek|Err|NewRequest\w*|Set\w*Deadline|Commit|Rollback|Begin\w*|RowsAffected|Setenv|Unsetenv|\w*Pipe)\(|\brand\.`)

// checkedCall returns the statement whose error a Go branch checks, or nil if it is no such branch.
func checkedCall(n *node) *node {
	if from, to := n.condition(); n.language != source.Go || render(n.Tokens[from:to]) != "err!=nil" {
		return nil
	}
	if hasWord(n.Tokens, ";") {
		return n
	}
	return n.previous
}

var (
	errorSource = regexp.MustCompile(`\berr:?=(?:(\w+)\.)?(\w+)\(`)
	// reliableTail is narrower than reliable, since a function's own Write or Commit may be all that it is for.
	reliableTail = regexp.MustCompile(`^return ([\w.]+\.(Close|Flush|Sync|Err)\(\)$|os\.(MkdirAll|Chmod|Setenv)\()`)
	tailCall     = regexp.MustCompile(`^return (?:(\w+)\.)?(\w+)\([^()]*\)$`)
)

// maxCalls is how far a Go error is followed to where it is made.
const maxCalls = 4

// checksInVain reports whether a Go branch checks the error of a call that never fails, or that a test can't make fail.
func (p *packageIndex) checksInVain(n *node, depth int) bool {
	call := checkedCall(n)
	return call != nil && (reliable.MatchString(call.Code()) || p.neverFails(n, errorSource.FindStringSubmatch(call.Code()), depth))
}

// passesOnInVain is checksInVain for a Go return that hands on a call's error.
func (p *packageIndex) passesOnInVain(n *node, depth int) bool {
	return reliableTail.MatchString(n.Code()) || p.neverFails(n, tailCall.FindStringSubmatch(n.Code()), depth)
}

// neverFails reports whether a call, given as its qualifier and name, is of the package's own function, which always returns a nil error.
func (p *packageIndex) neverFails(at *node, call []string, depth int) bool {
	if call == nil || depth >= maxCalls || at.function == nil {
		return false
	}
	scope := "." + call[2]
	if call[1] != "" { // only the receiver's type is known
		if !isReceiver(at, call[1]) {
			return false
		}
		scope = strings.TrimSuffix(at.function.scope, at.function.name) + call[2]
	}
	declared := p.declarations(scope, call[2])
	return len(declared) > 0 && !slices.ContainsFunc(declared, func(function *node) bool {
		return len(function.body) == 0 || slices.ContainsFunc(function.body, func(n *node) bool { return p.mayReturnError(n, depth+1) })
	})
}

func (p *packageIndex) mayReturnError(n *node, depth int) bool {
	switch {
	case n.keyword() == "return":
		return !strings.HasSuffix(n.Code(), ",nil") && n.Code() != "return nil" && !p.passesOnInVain(n, depth)
	case n.keyword() == "defer":
		return hasWord(n.Tokens, "err") || n.mentions("err")
	case checkedCall(n) != nil && p.neverFails(n, errorSource.FindStringSubmatch(checkedCall(n).Code()), depth):
		return false
	}
	return slices.ContainsFunc(n.body, func(inner *node) bool { return p.mayReturnError(inner, depth) })
}

var raising = regexp.MustCompile(`^(?:raise|throw)\b(?: new)? ?([\w.]*)|^(panic)!?\(|^bail!|^(?:return )?Err\(|^return\b.*(?:\berrors\.New\(|\.Errorf\(|\bErr[A-Z]\w*$|Error\{.*\}$)`)

// errorOf returns the class that a statement is sure to fail with. Errors that are returned as values all have the empty one.
func errorOf(n *node) (class string, fails bool) {
	if m := raising.FindStringSubmatch(n.Code()); m != nil {
		return m[1] + m[2], true
	}
	return "", n.keyword() == "return" && n.Tokens[len(n.Tokens)-1].Text == "err" && n.parent != nil && checkedCall(n.parent) != nil
}

func isBranch(n *node) bool { return n.keyword() == "if" || n.keyword() == "else" }

// maxPassed is how many statements ahead a failure is looked for.
const maxPassed = 20

// onlyChoosesError reports whether the function goes on to fail in the same way whatever the statement does, and with no other effect.
func onlyChoosesError(n *node) bool {
	passed := []*node{n}
	for at := n; at.parent != nil; at = at.parent {
		for later := at.next; later != nil; later = later.next {
			if class, fails := errorOf(later); fails {
				return !slices.ContainsFunc(passed, func(p *node) bool { return hasEffect(p, class, false) }) && !setsErrorData(n, later)
			}
			if len(passed) > maxPassed || !isBranch(later) && localOf(later) == "" && !later.onlyReports() {
				return false
			}
			passed = append(passed, later)
		}
		if !isBranch(at.parent) {
			break
		}
	}
	return false
}

// setsErrorData reports whether a statement or its body sets a variable that a failure carries.
func setsErrorData(n, failure *node) bool {
	open := indexOutside(failure.Tokens, "(")
	return open > 0 && isErrorData(failure.Tokens, open, localOf(n)) || slices.ContainsFunc(n.body, func(inner *node) bool { return setsErrorData(inner, failure) })
}

// hasEffect reports whether a statement does more than branch, set a local variable, report, or fail with the class.
func hasEffect(n *node, class string, mayReturn bool) bool {
	if own, fails := errorOf(n); fails {
		return own != class
	}
	if isBranch(n) {
		return slices.ContainsFunc(n.body, func(inner *node) bool { return hasEffect(inner, class, mayReturn) })
	}
	return len(n.body) > 0 || localOf(n) == "" && !n.onlyReports() && n.keyword() != "var" && (!mayReturn || n.keyword() != "return")
}

// onlyExplainsError reports whether a private function is called only to say why its caller fails.
func (f *file) onlyExplainsError(function *node) bool {
	callers := slices.DeleteFunc(slices.Clone(f.uses[function.name]), func(n *node) bool { return n.function == function })
	return isPrivate(function) && len(callers) > 0 && !slices.ContainsFunc(callers, func(n *node) bool { return !onlyChoosesError(n) }) &&
		!slices.ContainsFunc(function.body, func(n *node) bool { return hasEffect(n, "", true) })
}

// rewraps is a Go error that only gains words.
var rewraps = regexp.MustCompile(`^err=(fmt\.Errorf|errors\.(Wrap|With)\w*)\(.*\berr\b`)

var (
	nullValue = regexp.MustCompile(`^([\w.$]+)(?:===?(?:nil|null|undefined)| is null)$`)
	// nullError is what a use of a null fails with.
	nullError = regexp.MustCompile(`^panic\(|^throw new (NullPointerException|NullReferenceException|TypeError)\b`)
	// assertedValue is null where a Go type assertion fails.
	assertedValue = regexp.MustCompile(`^(\w+),ok:?=.*\.\(\*[\w.]+\)$`)
	nonNull       = regexp.MustCompile(`^(?:\w+\.)?(?:requireNonNull|checkNotNull)\(([\w.]+)[,)]`)
)

// onlyWordsCrash reports whether a check for null fails just as a later use of the value would.
func onlyWordsCrash(n *node) bool {
	m := nonNull.FindStringSubmatch(n.Code())
	if from, to := n.condition(); n.keyword() == "if" && len(n.body) == 1 && nullError.MatchString(n.body[0].Code()) {
		if parts := strings.Split(render(n.Tokens[from:to]), "||"); lo.EveryBy(parts, nullValue.MatchString) {
			m = nullValue.FindStringSubmatch(parts[0])
		}
	}
	if from, to := n.condition(); render(n.Tokens[from:to]) == "!ok" && n.previous != nil && len(n.body) == 1 && n.body[0].keyword() == "panic" {
		m = assertedValue.FindStringSubmatch(n.previous.Code())
	}
	for later := n.next; m != nil && later != nil; later = later.next {
		if strings.Contains(later.Code(), m[1]+".") {
			return true
		}
	}
	return false
}
