package config

import (
	"cmp"
	"strings"
)

// Model names a model and says how to reach it.
type Model struct {
	// Provider is "anthropic" or "openai".
	Provider string
	ID       string
	// URL is empty for the provider's own endpoint. Key may be empty only with a URL.
	URL string
	Key string
}

// String is "provider/id".
func (m Model) String() string { return m.Provider + "/" + m.ID }

// GoString is String, so that %#v does not show the key.
func (m Model) GoString() string { return m.String() }

// usualKeys names each provider's own key variable.
var usualKeys = map[string]string{"anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY"}

func (v *variables) models() (auditors []Model, builder *Model) {
	main := v.oneModel("DOUBT_MODEL")
	builder = v.oneModel("DOUBT_BUILDER_MODEL")
	auditors = v.modelList("DOUBT_AUDITOR_MODEL")
	if main == nil && builder == nil && auditors == nil {
		return nil, nil
	}

	// endpoint is what DOUBT_MODEL_URL and DOUBT_MODEL_KEY say of one provider.
	endpoint := Model{URL: v.url("DOUBT_MODEL_URL"), Key: v.secret("DOUBT_MODEL_KEY")}
	switch {
	case main != nil:
		endpoint.Provider = main.Provider
		builder = cmp.Or(builder, main)
		if auditors == nil {
			auditors = []Model{*main}
		}
	case endpoint != Model{} && v.get("DOUBT_MODEL") == "":
		// Ignoring the URL would send code to an endpoint that the operator did not choose.
		v.reject("DOUBT_MODEL", "must be set: it says which provider DOUBT_MODEL_URL and DOUBT_MODEL_KEY are for")
		return nil, nil
	}
	for i := range auditors {
		v.connect(&auditors[i], endpoint)
	}
	if builder != nil {
		v.connect(builder, endpoint)
	}
	return auditors, builder
}

// connect fills in a model's URL and key. A provider's usual key goes to that
// provider's own endpoint and nowhere else.
func (v *variables) connect(m *Model, endpoint Model) {
	if m.Provider == endpoint.Provider {
		m.URL, m.Key = endpoint.URL, endpoint.Key
		if m.Key != "" || v.get("DOUBT_MODEL_URL") != "" {
			return
		}
	}
	name := usualKeys[m.Provider]
	if m.Key = v.secret(name); m.Key != "" {
		return
	}
	if m.Provider == endpoint.Provider {
		name += " or DOUBT_MODEL_KEY"
	}
	v.reject(name, "must be set to use %s", m)
}

func (v *variables) oneModel(name string) *Model {
	models := v.modelList(name)
	if len(models) == 0 {
		return nil
	}
	if len(models) > 1 {
		v.reject(name, "takes one model; only DOUBT_AUDITOR_MODEL takes a list")
	}
	return &models[0]
}

func (v *variables) modelList(name string) []Model {
	var models []Model
	for _, entry := range v.list(name) {
		provider, id, _ := strings.Cut(entry, "/")
		provider = strings.ToLower(provider)
		if usualKeys[provider] == "" || id == "" {
			v.reject(name, "must be anthropic/<id> or openai/<id>; a compatible server's model is openai/<id> with DOUBT_MODEL_URL")
			continue
		}
		models = append(models, Model{Provider: provider, ID: id})
	}
	return models
}
