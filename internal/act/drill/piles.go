package drill

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/stats"
)

const (
	// Looks at the process list are lookGap apart, or lookShare times as long as the last one took.
	lookGap   = 10 * time.Millisecond
	lookShare = 10
	// A statement that lasts for timedLooks cannot run unseen.
	timedLooks = 5
	// Further statements in one look, in one deletion, or among those that run on a hit, are not kept.
	maxStatements = 1024
)

// keyState is where the hot key stands while the process list is looked at.
type keyState int

const (
	keyCached  keyState = iota
	keyMissing          // from its deletion until it is back
	keyBack             // rebuilds that began meanwhile may still be running
)

// pile is the copies of one statement, with the same values, that were seen running.
type pile struct {
	shape     string
	namesKey  bool // one of its values is the key's id
	peak      int  // at once, while the key was missing
	looks     int  // in which it ran while the key was missing
	sightings int  // over all looks since the deletion
	running   bool // at the latest look
}

// rebuilds is exact if the statement is surely the key's, and slow. The first rebuild lasts as long as the key is
// missing, so all the sightings over that one's also count rebuilds that queued for a connection.
func (p pile) rebuilds() count {
	if !p.namesKey || p.looks < timedLooks {
		return count{by: ByProcessList, rebuilds: Estimate{Value: float64(p.peak)}, atLeast: true, statement: p.shape}
	}
	n := max(float64(p.peak), float64(p.sightings)/float64(p.looks))
	return count{by: ByProcessList, rebuilds: Estimate{n, (n - 1) / float64(p.looks)}, statement: p.shape}
}

// pileWatch looks at the process list throughout a breakdown drill, on connections of its own.
type pileWatch struct {
	key, id string

	mu    sync.Mutex
	state keyState
	moves int             // of the state
	onHit map[uint64]bool // by SQL.Call: statements that also run while the key is cached, and so are no rebuild
	piles map[uint64]pile // since the deletion
}

func (w *pileWatch) enter(state keyState) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.state = state
	w.moves++
	if state == keyCached {
		clear(w.piles)
	}
}

// drain is called once the key is back, after so long. It waits for the rebuilds that are still running: a visitor's
// may have begun just before, and would later pass for a statement that runs on a hit.
func (w *pileWatch) drain(ctx context.Context, missing time.Duration) error {
	for end := time.Now().Add(2 * missing); w.largest().running && time.Now().Before(end); {
		if err := pause(ctx, lookGap); err != nil {
			return err
		}
	}
	return nil
}

// take ends a deletion, and counts its rebuilds.
func (w *pileWatch) take() count {
	largest := w.largest()
	w.enter(keyCached)
	return largest.rebuilds()
}

// largest prefers a pile that names the key.
func (w *pileWatch) largest() (largest pile) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for call, p := range w.piles {
		if !w.onHit[call] && p.peak > 0 && (p.namesKey && !largest.namesKey || p.namesKey == largest.namesKey && p.sightings > largest.sightings) {
			largest = p
		}
	}
	return largest
}

// watch looks until ctx ends, or a server refuses. What it then fails to see only lowers a floor.
func (w *pileWatch) watch(ctx context.Context, databases []database) {
	for gap := lookGap; pause(ctx, gap) == nil; {
		w.mu.Lock()
		moves, began := w.moves, time.Now()
		w.mu.Unlock()
		texts := map[string]int{}
		for _, db := range databases {
			if db.running(ctx, texts) != nil {
				return
			}
		}
		gap = max(lookGap, lookShare*min(time.Since(began), lookShare*lookGap))
		w.note(texts, moves)
	}
}

// note drops a look during which the key's state moved.
func (w *pileWatch) note(texts map[string]int, moves int) {
	running := map[uint64]pile{}
	for text, copies := range texts {
		if s := sqltext.Parse(text); readsRows(s) {
			running[s.Call] = pile{shape: s.Shape, namesKey: w.id != "" && slices.Contains(s.Values, w.id), sightings: running[s.Call].sightings + copies}
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if moves != w.moves {
		return
	}
	for call, p := range w.piles {
		p.running = false
		w.piles[call] = p
	}
	for call, now := range running {
		p, known := w.piles[call]
		switch {
		case w.state == keyCached:
			if (now.namesKey || now.sightings > 1) && len(w.onHit) < maxStatements {
				w.onHit[call] = true
			}
		case known || len(w.piles) < maxStatements || now.namesKey:
			p.shape = now.shape
			p.namesKey = now.namesKey
			p.sightings += now.sightings
			p.running = true
			if w.state == keyMissing {
				p.peak = max(p.peak, now.sightings)
				p.looks++
			}
			w.piles[call] = p
		}
	}
}

// running counts the statements under way by their text.
func (db database) running(ctx context.Context, texts map[string]int) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return stats.EachProcess(ctx, db, func(p stats.Process) {
		text := string(p.Text()[:min(len(p.Text()), sqltext.MaxText)])
		if text != "" && (texts[text] > 0 || len(texts) < maxStatements) {
			texts[text]++
		}
	})
}
