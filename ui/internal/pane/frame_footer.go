package pane

import (
	"slices"
	"strconv"

	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui/internal/grid"
)

func footerKey(key, does string) grid.Line {
	return grid.Concat(grid.Styled(themes.Accent, key), grid.Muted(" "+does))
}

func (s *Scene) footer(b grid.Box) {
	var named, bare grid.Line
	for i, tab := range s.Tabs {
		digit, name := strconv.Itoa(i+1), s.Msg(tab.Tab)
		if tab == s.View {
			current := grid.Styled(themes.Selected, " "+digit+" "+name+" ")
			named, bare = grid.Concat(named, current), grid.Concat(bare, current)
		} else {
			named, bare = grid.Concat(named, grid.Styled(themes.Accent, " "+digit), grid.Muted(" "+name+" ")), grid.Concat(bare, grid.Styled(themes.Accent, " "+digit+" "))
		}
	}
	help := grid.Concat(footerKey("?", s.T("screen.key.help")), grid.Space(1))
	right := grid.FirstFit(b.W-named.Width(), grid.Concat(help, grid.Space(1), footerKey("q", s.T("screen.key.quit")), grid.Space(1)), help)
	if !slices.Contains(s.Tabs, s.View) {
		back := grid.Concat(footerKey("esc", s.T("screen.key.back")), grid.Space(2))
		right = grid.FirstFit(b.W-named.Width(), grid.Concat(back, right), back)
	}
	room := b.W - b.Put(0, 0, grid.FirstFit(b.W-right.Width(), named, bare))

	extras := []grid.Line{footerKey("space", s.T("screen.key.pause")), footerKey("+ -", s.T("screen.key.zoom")), footerKey(s.Glyphs.Left+" "+s.Glyphs.Right, s.T("screen.key.step"))}
	if s.HasControls {
		extras = append(extras, footerKey("m", s.T("screen.key.mark")))
	}
	for len(extras) > 0 && grid.Join(grid.Space(2), append(extras, right)...).Width()+2 > room {
		extras = extras[:len(extras)-1]
	}
	right = grid.FirstFit(room, grid.Join(grid.Space(2), append(extras, right)...), footerKey("?", s.T("screen.key.help")))
	if right.Width() <= room {
		b.PutRight(0, right)
	}
}
