package pane

import (
	"cmp"
	"strings"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

// The heights of the banner, by the size of its letters.
const (
	smallBanner = 1
	bigBanner   = 4
	hugeBanner  = 7
)

func (s *Scene) bannerRows(w, h int) int {
	switch {
	case s.Covered && h < 40: // a plan would lie over the big letters
		return smallBanner
	case h >= 48 && w >= 140:
		return hugeBanner
	case s.Theme.ASCII && h >= 40 && w >= 80:
		return hugeBanner // no half blocks, so a dot takes a whole row
	case !s.Theme.ASCII && h >= 30 && w >= 72:
		return bigBanner
	default:
		return smallBanner
	}
}

var stateFills = map[triage.State]themes.Role{
	triage.Incident: themes.FillCritical, triage.Blind: themes.FillUnsure, triage.Warning: themes.FillCaution, triage.Healthy: themes.FillGood,
}

// headline returns the state's word, the fill behind it, and a phrase that says more.
func (s *Scene) headline(p text.Printer) (word string, fill themes.Role, more string) {
	switch {
	case !s.Started() && s.Stale > 0:
		return p.T("screen.stale"), themes.FillStale, p.T("team.silent")
	case !s.Started():
		return p.T("screen.starting"), themes.FillStale, ""
	case s.Stale > 0 && !s.Team.Lost.IsZero():
		return p.T("screen.stale"), themes.FillStale, p.T("team.stale", triage.Duration(s.Stale), triage.Sub(triage.Term(s.Verdict.State)))
	case s.Stale > 0:
		return p.T("screen.stale"), themes.FillStale, p.T("screen.stale.for", triage.Duration(s.Stale), triage.Sub(triage.Term(s.Verdict.State)))
	default:
		return text.Word(p, s.Verdict.State), cmp.Or(stateFills[s.Verdict.State], themes.FillCalm), KindsOf(p, s.Verdict.Findings)
	}
}

// bannerRemark is the banner's second phrase.
func (s *Scene) bannerRemark() string {
	switch unseen := s.Unacknowledged(); {
	case s.Stale > 0 || !s.Started():
		return ""
	case len(s.Verdict.Findings) > 0:
		return s.Age(s.longestOfTheWorst())
	case len(s.Verdict.Alerts) > 0:
		return s.T("screen.banner.alerts", triage.Count(len(s.Verdict.Alerts)))
	case s.Probe() != nil && s.Probe().Status == triage.Down:
		return s.T("screen.banner.probe")
	case len(unseen) > 0:
		return s.T("screen.banner.past", triage.Count(len(unseen)))
	case s.Verdict.Idle:
		return s.T("screen.banner.idle")
	default:
		return ""
	}
}

// longestOfTheWorst is the finding that tells how long the state has held: the first, or an older one that also has an impact.
func (s *Scene) longestOfTheWorst() *triage.Finding {
	longest := &s.Verdict.Findings[0]
	for i := range s.Verdict.Findings {
		if f := &s.Verdict.Findings[i]; f.HasImpact && !s.Easing(f) && f.Since.Before(longest.Since) {
			longest = f
		}
	}
	return longest
}

func (s *Scene) banner(b grid.Box) {
	word, fill, more := s.headline(s.Printer)
	word = strings.ToUpper(word)
	spaced, tight := grid.Join(grid.Styled(fill, "   "), grid.Styled(fill, word), grid.Styled(fill, more)), grid.Join(grid.Styled(fill, " "), grid.Styled(fill, word), grid.Styled(fill, more))
	b.Fill(" ", fill)
	if b.H < bigBanner {
		b.PutCentre(0, grid.FirstFit(b.W, grid.Join(grid.Styled(fill, "   "), spaced, grid.Styled(fill, s.bannerRemark())), spaced, tight))
		return
	}

	if b.H == bigBanner { // its letters are an odd number of half cells high
		b.Top(1).Fill("▄", fill.Edge())
	}
	b = s.bigWords(b.Inset(2), fill)
	b.PutRight(b.H/2-1, grid.FirstFit(b.W, spaced, tight, grid.Styled(fill, word)))
	b.PutRight(b.H/2, grid.FirstFit(b.W, grid.Styled(fill, s.bannerRemark()), nil))
}

// bigWords spells out the state, and the kinds of fault if they fit, and returns the room that is left.
// Big letters are Latin; the banner repeats them in small ones, in the operator's language.
func (s *Scene) bigWords(b grid.Box, fill themes.Role) grid.Box {
	const small = 13 // columns kept for the small letters
	state, _, kinds := s.headline(text.Printer{})
	state, kinds = strings.ToUpper(state), strings.ToUpper(kinds)
	scale := 1
	if b.H == hugeBanner && !s.Theme.ASCII {
		scale = 2
	}
	if kinds == "" || s.Stale > 0 {
		return drawLetters(b, state, scale, s.Theme.ASCII, fill)
	}
	if both := state + ":" + kinds; lettersWidth(both)*scale+small <= b.W {
		return drawLetters(b, both, scale, s.Theme.ASCII, fill)
	}
	b = drawLetters(b, state, scale, s.Theme.ASCII, fill)
	first, rest, _ := strings.Cut(kinds, " + ")
	width := max(lettersWidth(first), lettersWidth(rest)) + 4
	if scale == 1 || width+small > b.W {
		return b
	}
	if rest == "" {
		drawLetters(b.Part(4, 0, b.W, b.H), first, 1, false, fill)
	} else {
		drawLetters(b.Part(4, 0, b.W, 4), first, 1, false, fill)
		drawLetters(b.Part(4, 4, b.W, 3), rest, 1, false, fill)
	}
	return b.Part(width, 0, b.W, b.H)
}
