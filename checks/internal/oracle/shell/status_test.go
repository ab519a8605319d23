package shell

import "testing"

func TestHiddenStatus(t *testing.T) {
	t.Parallel()
	for command, hidden := range map[string]bool{
		"make test | tail -20":                        true,
		"cd api && make test 2>&1 | /usr/bin/tee log": true,
		"make deps\nmake test | grep -v ok | head":    true,
		"make test || true":                           true,
		"make test && echo good || echo bad":          true,
		"make test":                                   false,
		"make test | grep -q PASS":                    false,
		"make list | sort | diff - expected":          false,
		"set -o pipefail; make test | tee log":        false,
		"make test > log && cat log | tail":           false,
		"make clean || true; make test":               false,
		"make test || { echo bad; exit 1; }":          false,
		`test "$(make count | tail -1)" = 0`:          false,
		"make test | 'unclosed":                       false,
		"":                                            false,
	} {
		if err := HiddenStatus(command); (err != nil) != hidden {
			t.Errorf("%q: got %v", command, err)
		}
	}
}
