package style

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

type files map[string]string

func (f files) project() *Project {
	var sheets []*Sheet
	for _, name := range slices.Sorted(maps.Keys(f)) {
		sheets = append(sheets, Read(name, []byte(f[name])))
	}
	return NewProject(sheets, func(name string) bool { return !strings.HasPrefix(name, "vendor/") })
}

// improved returns the files after one pass of a built-in builder.
func (f files) improved(t *testing.T, improve func(*Project) (Rewrite, error)) files {
	t.Helper()
	rewrite, err := improve(f.project())
	if err != nil {
		t.Fatal(err)
	}
	result := maps.Clone(f)
	for name, content := range rewrite.Files {
		result[name] = string(content)
	}
	return result
}

func lines(problems []Problem) string {
	var all []string
	for _, p := range problems {
		all = append(all, fmt.Sprintf("%d: %s", p.Line, p.Text))
	}
	return strings.Join(all, "\n")
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func FuzzStyles(f *testing.F) {
	for _, seed := range []string{
		":root{--a:#777;--b:var(--a)}.dark{--a:oklch(50% .1 20)}a{color:var(--b);background:rgb(255 255 255/90%);border:1px solid #777}",
		"@use 'v' as *; $a: red; // it's\n.a{ &:hover{color:darken(red,1%);background:#{$a}; --#{$p}x: 1} @include b(#fff) }",
		`<style lang="scss">a{color:tan;background:#fff}</style><p style="color:{x}" style:color={a?'red':b} :style="[{color:'#eee'}]" {...r}>`,
		"const a = css`color: ${p};`; <p style={{color: '#777', background: \"white\", fontSize: 30}}>it's</p>",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		for _, name := range []string{"a.css", "a.scss", "a.vue", "a.jsx"} {
			before := files{name: source}
			migration, contrast := NewMigration(before.project()), NewContrast(before.project(), ContrastOptions{})
			for _, score := range []float64{
				migration.Measure(before.improved(t, migration.Improve).project()).Score,
				contrast.Measure(before.improved(t, contrast.Improve).project()).Score,
			} {
				if inRange := score >= 0 && score <= 100; !inRange {
					t.Fatalf("%s scores %g", name, score)
				}
			}
		}
	})
}
