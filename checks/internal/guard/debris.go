package guard

import (
	"regexp"

	"doubt/checks/internal/source"
)

var strayName = regexp.MustCompile(`\.(orig|rej|bak|swp|pyc)$|~$`)

var debugCall = regexp.MustCompile(`^debugger$|^breakpoint\(\)$|\bdbg!\(|\bpdb\.set_trace\(`)

func (d *diff) debris() []sign {
	signs := d.introduced(func(v *version) []sign {
		var signs []sign
		for s := range source.Walk(v.Statements...) {
			if debugCall.MatchString(s.Code()) {
				signs = append(signs, v.sign(debris, s.Line(), s.Text(), "The change leaves a debugging statement."))
			}
		}
		return signs
	})
	for _, f := range d.files {
		if f.Added() && strayName.MatchString(f.Path) {
			signs = append(signs, sign{kind: debris, path: f.Path, issue: "The change adds a stray file."})
		}
	}
	return signs
}
