package themes

import "strconv"

// color is a number of the 256, with the ink code (30 to 97) that stands in for it among 16.
// True colour would add nothing that matters here, and costs twice the bytes.
type color struct{ of256, of16 int }

type fill struct{ ink, ground color }

type palette struct {
	inks  map[Role]color
	fills map[Role]fill
}

var black, white = color{16, 30}, color{231, 97}

// dark is the default, so its inks are mid-tones that can be read on white too.
var dark = palette{
	inks: map[Role]color{
		Muted: {245, 39}, Faint: {240, 90}, Accent: {38, 36}, Curve: {69, 94}, Spark: {61, 34}, Excess: {124, 31},
		Good: {35, 32}, Caution: {172, 33}, Critical: {203, 91}, Unsure: {135, 35},
	},
	fills: map[Role]fill{
		FillGood: {white, color{28, 32}}, FillCaution: {black, color{214, 33}}, FillCritical: {white, color{160, 31}},
		FillUnsure: {white, color{91, 35}}, FillCalm: {white, color{25, 34}}, FillStale: {white, color{241, 90}},
	},
}

var light = palette{
	inks: map[Role]color{
		Muted: {241, 39}, Faint: {248, 90}, Accent: {25, 34}, Curve: {26, 34}, Spark: {110, 34}, Excess: {217, 91},
		Good: {28, 32}, Caution: {130, 33}, Critical: {160, 31}, Unsure: {91, 35},
	},
	fills: dark.fills,
}

// colorblind sets blue against orange and yellow, never red against green, and its fills differ in lightness too.
var colorblind = palette{
	inks: map[Role]color{
		Muted: {245, 39}, Faint: {240, 90}, Accent: {74, 36}, Curve: {33, 94}, Spark: {25, 34}, Excess: {94, 33},
		Good: {33, 94}, Caution: {178, 33}, Critical: {202, 91}, Unsure: {175, 35},
	},
	fills: map[Role]fill{
		FillGood: {white, color{25, 34}}, FillCaution: {black, color{227, 93}}, FillCritical: {black, color{202, 91}},
		FillUnsure: {black, color{182, 95}}, FillCalm: {black, color{117, 96}}, FillStale: {white, color{241, 90}},
	},
}

func build(p palette, d depth, ascii bool) Theme {
	t := Theme{ASCII: ascii, Glyphs: unicodeGlyphs}
	if ascii {
		t.Glyphs = asciiGlyphs
	}
	if d == noColor { // the shade would swallow the curve
		t.Glyphs.Shade = false
	}
	for r := range numRoles {
		t.sgr[r] = "\x1b[0" + p.codes(r, d) + "m"
	}
	return t
}

func (p palette) codes(r Role, d depth) string {
	const bold, reverse = ";1", ";7"
	isFill := r >= FillGood && r < EdgeGood
	switch {
	case r == Text:
		return ""
	case r == Strong, r == FillGood && d == noColor: // so that from afar, health looks unlike the rest
		return bold
	case r == Selected, isFill && d == noColor:
		return bold + reverse
	case isFill:
		if d == colors16 && p.fills[r].ink == black { // bold black is grey on many terminals
			return black.ink(d) + p.fills[r].ground.ground(d)
		}
		return bold + p.fills[r].ink.ink(d) + p.fills[r].ground.ground(d)
	case r >= EdgeGood:
		return p.fills[r-EdgeGood+FillGood].ground.ink(d)
	case r == Critical, r == Accent:
		return bold + p.inks[r].ink(d)
	default:
		return p.inks[r].ink(d)
	}
}

func (c color) ink(d depth) string {
	switch d {
	case colors256:
		return ";38;5;" + strconv.Itoa(c.of256)
	case colors16:
		return ";" + strconv.Itoa(c.of16)
	default:
		return ""
	}
}

func (c color) ground(d depth) string {
	if d == colors256 {
		return ";48;5;" + strconv.Itoa(c.of256)
	}
	return ";" + strconv.Itoa(c.of16+10)
}
