package setup

import "testing"

func FuzzCredentials(f *testing.F) {
	f.Add([]byte("\uFEFF" + `{"web_url": "w", "api_url": "a", "app_id": 1, "private_key": "k", "webhook_secret": "s"}`))
	f.Fuzz(func(t *testing.T, content []byte) {
		if saved, err := decode(content); err == nil && (saved.WebhookSecret == "" || saved.PrivateKey == "" || saved.AppID == 0) {
			t.Errorf("accepted %+v", saved)
		}
	})
}
