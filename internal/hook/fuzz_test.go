package hook

import (
	"encoding/json"
	"testing"
)

func FuzzSpec(f *testing.F) {
	for _, seed := range []string{`{"trusted": true, "oracle": "make test", "timeout": "1m"}`, "\uFEFF{\r\n\"max_iterations\": \"3\"}", "\xff\xfe{\x00}\x00", `{"oracel": 1`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, saved []byte) {
		spec, err := parseSpec(saved)
		if err != nil {
			return
		}
		written, _ := json.Marshal(spec)
		if again, err := parseSpec(written); err != nil || again != spec {
			t.Errorf("%+v reads back as %+v, %v", spec, again, err)
		}
	})
}
