package style

import (
	"encoding/hex"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/css"
	"golang.org/x/image/colornames"
)

// colourFunctions write a colour by its channels. Only the first six can be worked out.
var colourFunctions = []string{"rgb", "rgba", "hsl", "hsla", "oklch", "oklab", "hwb", "lab", "lch", "color"}

func (t term) isColourFunction() bool { return slices.Contains(colourFunctions, t.function()) }

// literal returns the colour that a term spells out.
func (t term) literal() (colour, bool) {
	switch t.kind {
	case css.HashToken:
		return fromHex(t.text[1:])
	case css.IdentToken:
		return fromName(strings.ToLower(t.text))
	}
	c, ok := fromChannels(t.function(), t.inner)
	return c.displayed(), ok
}

func fromHex(digits string) (colour, bool) {
	if len(digits) == 3 || len(digits) == 4 {
		var doubled []byte
		for _, digit := range []byte(digits) {
			doubled = append(doubled, digit, digit)
		}
		digits = string(doubled)
	}
	if len(digits) == 6 {
		digits += "ff"
	}
	b, err := hex.DecodeString(digits)
	if err != nil || len(b) != 4 {
		return colour{}, false
	}
	return colour{float64(b[0]) / 255, float64(b[1]) / 255, float64(b[2]) / 255, float64(b[3]) / 255}, true
}

func fromName(name string) (colour, bool) {
	if name == "rebeccapurple" { // the one name that CSS has added to SVG's
		return fromHex("663399")
	}
	c, ok := colornames.Map[name]
	return colour{float64(c.R) / 255, float64(c.G) / 255, float64(c.B) / 255, 1}, ok
}

// channel says how a colour function reads one argument: what a bare number and 100% stand for.
type channel struct {
	one, whole float64
	angle      bool
}

var (
	byteChannel    = channel{one: 1.0 / 255, whole: 1}
	percentChannel = channel{one: 0.01, whole: 1}
	unitChannel    = channel{one: 1, whole: 1}
	chromaChannel  = channel{one: 1, whole: 0.4}
	hueChannel     = channel{one: 1, angle: true}

	channels = map[string][4]channel{
		"rgb":   {byteChannel, byteChannel, byteChannel, unitChannel},
		"hsl":   {hueChannel, percentChannel, percentChannel, unitChannel},
		"oklch": {unitChannel, chromaChannel, hueChannel, unitChannel},
		"oklab": {unitChannel, chromaChannel, chromaChannel, unitChannel},
	}
	degrees = map[string]float64{"deg": 1, "grad": 0.9, "rad": 180 / math.Pi, "turn": 360}
)

func (c channel) read(t term) (float64, bool) {
	if strings.EqualFold(t.text, "none") {
		return 0, true
	}
	n, suffix, ok := t.number()
	switch {
	case suffix == "":
		return n * c.one, ok
	case c.angle:
		return n * degrees[suffix], ok && degrees[suffix] != 0
	}
	return n / 100 * c.whole, ok && suffix == "%"
}

// number splits a number from its unit.
func (t term) number() (n float64, suffix string, ok bool) {
	const absurd = 1e9
	length := parse.Number([]byte(t.text))
	n, err := strconv.ParseFloat(t.text[:length], 64)
	return n, strings.ToLower(t.text[length:]), err == nil && math.Abs(n) < absurd
}

func operands(arguments []term) []term {
	return slices.DeleteFunc(slices.Clone(arguments), func(t term) bool { return t.kind == css.CommaToken || t.is("/") })
}

// fromChannels works out a colour function, in either its comma or its space form. The result may lie outside sRGB.
func fromChannels(function string, arguments []term) (colour, bool) {
	function = strings.TrimSuffix(function, "a")
	readers, ok := channels[function]
	if !ok {
		return colour{}, false
	}
	if arguments = operands(arguments); len(arguments) < 3 || len(arguments) > 4 {
		return colour{}, false
	}
	v := [4]float64{3: 1}
	for i, argument := range arguments {
		if v[i], ok = readers[i].read(argument); !ok {
			return colour{}, false
		}
	}
	switch function {
	case "hsl":
		return fromHSL(v[0], v[1], v[2], v[3]), true
	case "oklch":
		return fromOklch(unit(v[0]), max(v[1], 0), v[2], v[3]), true
	case "oklab":
		return fromOklab(unit(v[0]), v[1], v[2], v[3]), true
	}
	return colour{v[0], v[1], v[2], v[3]}, true
}
