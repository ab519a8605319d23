package detect

import (
	"slices"
	"strings"
)

func goProject(f folder) Project {
	project := Project{SetupDir: f.dir, Setup: "go mod download", Inputs: f.everywhere().find("go.mod", "go.sum", "go.work", "go.work.sum")}
	if f.has("vendor/modules.txt") {
		project.Setup = ""
	}
	modules := f.find("go.mod")
	if slices.ContainsFunc(f.find("*_test.go"), func(test string) bool {
		inside := strings.Split(strings.TrimPrefix(test, f.dir), "/")
		return !slices.Contains(inside, "testdata") && !slices.Contains(inside, "vendor") &&
			!slices.ContainsFunc(modules, func(module string) bool { return parent(module) != f.dir && Within(parent(module), test) })
	}) {
		project.Run = "go test -json -count=1 ./..."
	}
	return project
}
