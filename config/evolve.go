package config

import "strings"

// Evolve says whether the server evolves prompts on a schedule. The zero value does not.
type Evolve string

// The values of DOUBT_EVOLVE, besides "off".
const (
	EvolveAndOffer Evolve = "offer" // a person adopts the result
	EvolveAndAdopt Evolve = "adopt"
)

func (v *variables) evolve(builder *Model) Evolve {
	const name = "DOUBT_EVOLVE"
	switch value := Evolve(strings.ToLower(v.get(name))); {
	case value == "" || value == "off":
	case value != EvolveAndOffer && value != EvolveAndAdopt:
		v.reject(name, "must be off, offer or adopt, not %s", quote(v.get(name)))
	case builder == nil:
		v.reject(name, "needs a model for the builder: set DOUBT_MODEL")
	default:
		return value
	}
	return ""
}
