package config

import (
	"strings"
	"testing"
)

func TestScheduledEvolutionIsOffUnlessAskedFor(t *testing.T) {
	const model = "DOUBT_MODEL=openai/small DOUBT_MODEL_URL=http://127.0.0.1:1 "
	for environ, want := range map[string]Evolve{model: "", "DOUBT_EVOLVE=off": "", model + "DOUBT_EVOLVE=Adopt": EvolveAndAdopt} {
		if settings, err := LoadSettings(strings.Fields("HOME=/home/doubt "+environ), ""); err != nil || settings.Evolve != want {
			t.Errorf("%s: %q, %v", environ, settings.Evolve, err)
		}
	}
	for environ, want := range map[string]string{model + "DOUBT_EVOLVE=yes": "off, offer or adopt", "DOUBT_EVOLVE=offer": "needs a model"} {
		if _, err := LoadSettings(strings.Fields("HOME=/home/doubt "+environ), ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", environ, err)
		}
	}
}
