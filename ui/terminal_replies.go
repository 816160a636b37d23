package ui

import (
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"
)

// replyFilter drops a terminal's answers, such as a late one to another program's question about the
// background colour. Bubble Tea reads their letters as keys, and "rgb:…" holds those of cures.
type replyFilter struct {
	until  time.Time // an answer is being read
	csi    bool      // it ends at a letter, not at BEL or ESC \
	escape time.Time // a lone ESC came, which may be the first byte of one
}

const (
	replyOpeners = "]P_^X["
	replyLimit   = 2 * time.Second // after which an answer that never ended was no answer
)

// swallows reports whether k is part of such an answer.
func (f *replyFilter) swallows(k tea.KeyMsg, now time.Time) bool {
	escaped := k.Alt || now.Sub(f.escape) < 250*time.Millisecond
	f.escape = time.Time{}
	if k.Type == tea.KeyEsc {
		f.escape = now
	}
	runes := k.Runes
	if !now.Before(f.until) {
		if !escaped || k.Paste || len(runes) == 0 || !strings.ContainsRune(replyOpeners, runes[0]) {
			return false
		}
		f.until, f.csi, runes = now.Add(replyLimit), runes[0] == '[', runes[1:]
	}
	switch {
	case f.csi && slices.ContainsFunc(runes, func(r rune) bool { return r >= '@' }),
		k.Type == tea.KeyCtrlG,
		escaped && len(runes) > 0 && runes[0] == '\\':
		f.until = time.Time{}
	}
	return true
}
