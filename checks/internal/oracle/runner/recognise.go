package runner

import (
	"doubt/checks/internal/oracle/shell"
	"doubt/internal/git"
)

type view struct {
	tree *git.Tree
	dir  string
}

func recognise(view, *shell.Call) (tool, int) { return nil, 0 }

// PackageScripts returns the scripts of package.json that a command runs.
func PackageScripts(*git.Tree, string, []shell.Word) []string { return nil }
