package config

import (
	"slices"
	"testing"
)

func TestTheSettingsFileIsAsPrivateAsTheDataFolder(t *testing.T) {
	data, file := t.TempDir(), writeTemp(t, "DOUBT_WORKERS=1\n")
	for name, want := range map[string][]string{"": {data}, file: {data, file}} {
		settings, err := LoadSettings([]string{"DOUBT_DATA_DIR=" + data}, name)
		if err != nil || !slices.Equal(settings.Private(), want) {
			t.Errorf("with the file %q: %q, %v", name, settings.Private(), err)
		}
	}
}
