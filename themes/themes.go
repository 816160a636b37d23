// Package themes names colours by role and holds the glyph sets. No role is
// the only sign of anything: a word or a symbol always says the same.
package themes

import (
	"cmp"
	"fmt"
	"strings"
)

// Role is what a piece of the screen is for.
type Role uint8

// The roles.
const (
	Text     Role = iota // always the terminal's own colours
	Strong               // headings and current values
	Muted                // labels, and data that is out of date
	Faint                // rules and axes
	Accent               // keys to press, and the operator's marks
	Curve                // a chart's line
	Spark                // a sparkline
	Excess               // between a curve and its usual level, in a fault
	Good                 // healthy
	Caution              // a warning
	Critical             // an incident
	Unsure               // blind
	Selected             // the current tab, or a text cursor

	// Fills colour the whole cell. Each has an edge: the same colour as ink, for half a cell.
	FillGood
	FillCaution
	FillCritical
	FillUnsure
	FillCalm
	FillStale
	EdgeGood
	EdgeCaution
	EdgeCritical
	EdgeUnsure
	EdgeCalm
	EdgeStale
	numRoles
)

// Edge is the role that draws in a fill's colour.
func (r Role) Edge() Role { return r - FillGood + EdgeGood }

// Theme is how the screen looks on one terminal. Get one from Choose.
type Theme struct {
	// ASCII is set when the terminal, or the user, wants no other characters.
	ASCII  bool
	Glyphs Glyphs
	sgr    [numRoles]string
}

// Start returns the escape sequence that switches to the role from any other.
func (t *Theme) Start(r Role) string { return t.sgr[r] }

// Names lists the themes.
func Names() []string { return []string{"dark", "light", "colorblind", "ascii"} }

// Choose returns the named theme as far as the terminal can show it; the empty
// name chooses by the terminal. It reads only the environment: a terminal that
// is asked about itself may answer late, or never.
func Choose(name string, getenv func(string) string) (Theme, error) {
	onWhite := lightBackground(getenv("COLORFGBG"))
	colors, depth := dark, depthOf(getenv)
	switch strings.ToLower(name) {
	case "":
		if onWhite {
			colors = light
		}
	case "dark":
	case "light":
		colors = light
	case "colorblind", "colourblind":
		colors = colorblind
	case "ascii":
		return build(colors, noColor, true), nil
	default:
		return Theme{}, fmt.Errorf("there is no theme %q; use one of %s", name, strings.Join(Names(), ", "))
	}
	return build(colors, depth, !utf8Locale(getenv)), nil
}

type depth int

const (
	noColor depth = iota
	colors16
	colors256
)

func depthOf(getenv func(string) string) depth {
	term := getenv("TERM")
	switch {
	case getenv("NO_COLOR") != "", term == "dumb", strings.HasPrefix(term, "vt"):
		return noColor
	case getenv("COLORTERM") != "", strings.Contains(term, "256"), strings.HasSuffix(term, "-direct"):
		return colors256
	default:
		return colors16
	}
}

func utf8Locale(getenv func(string) string) bool {
	locale := strings.ToLower(cmp.Or(getenv("LC_ALL"), getenv("LC_CTYPE"), getenv("LANG")))
	return strings.Contains(locale, "utf-8") || strings.Contains(locale, "utf8")
}

// lightBackground reads COLORFGBG, whose last field is the background's number.
func lightBackground(colorFgBg string) bool {
	return strings.HasSuffix(colorFgBg, ";15") || strings.HasSuffix(colorFgBg, ";7")
}
