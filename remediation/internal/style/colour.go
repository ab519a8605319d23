package style

import (
	"fmt"
	"math"

	"github.com/tdewolff/parse/v2/css"
)

// colour is in sRGB, with each channel and the alpha from 0 to 1.
type colour struct{ r, g, b, alpha float64 }

var white = colour{1, 1, 1, 1}

func unit(v float64) float64 { return min(max(v, 0), 1) }

func eightBit(v float64) uint8 { return uint8(math.Round(unit(v) * 255)) }

// displayed clips a colour to sRGB at 8 bits a channel, which is what WCAG's formula takes.
func (c colour) displayed() colour {
	round := func(v float64) float64 { return float64(eightBit(v)) / 255 }
	return colour{round(c.r), round(c.g), round(c.b), unit(c.alpha)}
}

// hex is the same for any two colours that look the same.
func (c colour) hex() string {
	s := fmt.Sprintf("#%02x%02x%02x", eightBit(c.r), eightBit(c.g), eightBit(c.b))
	if alpha := eightBit(c.alpha); alpha < 255 {
		s += fmt.Sprintf("%02x", alpha)
	}
	return s
}

// over paints the colour on an opaque one.
func (c colour) over(below colour) colour {
	mix := func(top, bottom float64) float64 { return top*c.alpha + bottom*(1-c.alpha) }
	return colour{mix(c.r, below.r), mix(c.g, below.g), mix(c.b, below.b), 1}
}

func linear(v float64) float64 {
	if v <= 0.04045 {
		return v / 12.92
	}
	return math.Pow((v+0.055)/1.055, 2.4)
}

func gamma(v float64) float64 {
	if v <= 0.0031308 {
		return v * 12.92
	}
	return 1.055*math.Pow(v, 1/2.4) - 0.055
}

func (c colour) luminance() float64 {
	return 0.2126*linear(c.r) + 0.7152*linear(c.g) + 0.0722*linear(c.b)
}

// contrast is the WCAG 2 ratio of text on an opaque background, from 1 to 21.
func contrast(text, background colour) float64 {
	a, b := text.over(background).luminance(), background.luminance()
	return (max(a, b) + 0.05) / (min(a, b) + 0.05)
}

func fromHSL(hue, saturation, lightness, alpha float64) colour {
	r, g, b := css.HSL2RGB(math.Mod(math.Mod(hue, 360)+360, 360)/360, unit(saturation), unit(lightness))
	return colour{r, g, b, alpha}
}

func (c colour) hsl() (hue, saturation, lightness float64) {
	high, low := max(c.r, c.g, c.b), min(c.r, c.g, c.b)
	spread, lightness := high-low, (high+low)/2
	switch high {
	case low:
		return 0, 0, lightness
	case c.r:
		hue = math.Mod((c.g-c.b)/spread+6, 6)
	case c.g:
		hue = (c.b-c.r)/spread + 2
	default:
		hue = (c.r-c.g)/spread + 4
	}
	return hue * 60, spread / (1 - math.Abs(2*lightness-1)), lightness
}

// fromOklab may give a colour outside sRGB.
func fromOklab(lightness, a, b, alpha float64) colour {
	cube := func(v float64) float64 { return v * v * v }
	l := cube(lightness + 0.3963377774*a + 0.2158037573*b)
	m := cube(lightness - 0.1055613458*a - 0.0638541728*b)
	s := cube(lightness - 0.0894841775*a - 1.2914855480*b)
	return colour{
		gamma(4.0767416621*l - 3.3077115913*m + 0.2309699292*s),
		gamma(-1.2684380046*l + 2.6097574011*m - 0.3413193965*s),
		gamma(-0.0041960863*l - 0.7034186147*m + 1.7076147010*s),
		alpha,
	}
}

func fromOklch(lightness, chroma, hue, alpha float64) colour {
	sin, cos := math.Sincos(hue * math.Pi / 180)
	return fromOklab(lightness, chroma*cos, chroma*sin, alpha)
}

func (c colour) oklch() (lightness, chroma, hue float64) {
	r, g, b := linear(c.r), linear(c.g), linear(c.b)
	l := math.Cbrt(0.4122214708*r + 0.5363325363*g + 0.0514459929*b)
	m := math.Cbrt(0.2119034982*r + 0.6806995451*g + 0.1073969566*b)
	s := math.Cbrt(0.0883024619*r + 0.2817188376*g + 0.6299787005*b)
	x, y := 1.9779984951*l-2.4285922050*m+0.4505937099*s, 0.0259040371*l+0.7827717662*m-0.8086757660*s
	return 0.2104542553*l + 0.7936177850*m - 0.0040720468*s, math.Hypot(x, y), math.Mod(math.Atan2(y, x)*180/math.Pi+360, 360)
}

func (c colour) inGamut() bool {
	const slack = 0.5 / 255
	return min(c.r, c.g, c.b) >= -slack && max(c.r, c.g, c.b) <= 1+slack
}
