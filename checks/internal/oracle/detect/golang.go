package detect

import (
	"slices"
	"strings"

	"doubt/checks/internal/source/folder"
)

func goProject(f folder.View) Project {
	project := Project{SetupDir: f.Dir, Setup: "go mod download", Inputs: f.Root().Find("go.mod", "go.sum", "go.work", "go.work.sum")}
	if f.Has("vendor/modules.txt") {
		project.Setup = ""
	}
	modules := f.Find("go.mod")
	if slices.ContainsFunc(f.Find("*_test.go"), func(test string) bool {
		inside := strings.Split(strings.TrimPrefix(test, f.Dir), "/")
		return !slices.Contains(inside, "testdata") && !slices.Contains(inside, "vendor") &&
			!slices.ContainsFunc(modules, func(module string) bool {
				return folder.Parent(module) != f.Dir && folder.Within(folder.Parent(module), test)
			})
	}) {
		project.Run = "go test -json -count=1 ./..."
	}
	return project
}
