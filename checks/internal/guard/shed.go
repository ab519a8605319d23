package guard

import "doubt/checks/internal/source"

// keptWhole is how many bytes of a change stay parsed in any case. Parsed, they take some 25 times the room.
const keptWhole = 512 << 10

// shed empties a file of the product in which there is nothing to detect, but for its names.
// Nothing else in such a file bears on the rest of the change.
func (f *file) shed(r rigour, detect func(*diff) []sign) {
	sides := []*version{f.before, f.after}
	for _, v := range sides {
		if v.isTest || len(v.units) > 0 || isHarness(v.path) {
			return
		}
	}
	had := map[string]bool{}
	f.before.addNames(had)
	f.before.names, f.after.names = had, f.after.liveNames(r)
	if alone := newDiff(r, []*file{f}); len(detect(alone)) > 0 || alone.noticed {
		return
	}
	for _, v := range sides {
		*v = version{File: &source.File{Language: v.Language}, path: v.path, old: v.old, names: v.names}
	}
}
