package shell

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"doubt/internal/text"
)

var (
	// filters pass text on, and succeed whatever it says. Such as grep, sed and awk are left out, since they can judge it.
	filters = []string{"tail", "head", "tee", "cat", "less", "more", "cut", "tr", "sort", "uniq", "wc", "column"}
	// fillers succeed, and check nothing.
	fillers = []string{"true", ":", "echo", "printf"}
)

// HiddenStatus returns an error for a command that throws away the exit status of its
// check, as "make test | tail" and "make test || true" do. Its success then shows nothing.
func HiddenStatus(command string) error {
	file, err := parse(command)
	if err != nil || len(file.Stmts) == 0 {
		return nil //nolint:nilerr // the shell will say what is wrong with it
	}
	shown := text.Code(text.Line(command, 200))
	for stmt := file.Stmts[len(file.Stmts)-1]; !stmt.Negated; {
		chain, ok := stmt.Cmd.(*syntax.BinaryCmd)
		if !ok {
			break
		}
		switch last := programOf(chain.Y); {
		case chain.Op == syntax.OrStmt && slices.Contains(fillers, last):
			return fmt.Errorf("%s succeeds even when its check fails; remove the `|| %s`", shown, last)
		case chain.Op == syntax.OrStmt:
			return nil
		case chain.Op == syntax.AndStmt:
			stmt = chain.Y
		case slices.Contains(filters, last) && !slices.Contains(filters, programOf(chain.X)) && !strings.Contains(command, "pipefail"):
			return fmt.Errorf("%s has the exit status of %s, so it succeeds even when its check fails; remove the `| %[2]s`", shown, last)
		default:
			return nil
		}
	}
	return nil
}

// programOf names the program of a simple command, and is empty for any other.
func programOf(stmt *syntax.Stmt) string {
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() != "" {
		return path.Base(call.Args[0].Lit())
	}
	return ""
}
