package session

import (
	"context"
	"slices"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// jump turns the request for another incident into a seek. With none that way, it stays.
func (p *Player) jump(ctx context.Context) {
	p.mu.Lock()
	wanted := p.jumps != 0
	p.mu.Unlock()
	if !wanted {
		return
	}
	if p.incidents == nil {
		p.incidents = p.findIncidents(ctx)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for ; p.jumps > 0; p.jumps-- {
		if i := slices.IndexFunc(p.incidents, p.playback.At.Before); i >= 0 {
			p.seekTo(p.incidents[i])
		}
	}
	for ; p.jumps < 0; p.jumps++ {
		// Within the lead of one, back means the one before.
		if i, _ := slices.BinarySearchFunc(p.incidents, p.playback.At.Add(-incidentLead), time.Time.Compare); i > 0 {
			p.seekTo(p.incidents[i-1])
		}
	}
}

// findIncidents lists where a jump can land: before each finding but a coming wave, those that open together counting once.
func (p *Player) findIncidents(ctx context.Context) []time.Time {
	starts, playback := []time.Time{}, p.Playback()
	var before []triage.Finding
	for f, err := range p.archive.Eventful(playback.From, playback.To) {
		if ctx.Err() != nil {
			break
		}
		if err != nil { // playing reports it
			continue
		}
		for _, found := range f.Verdict.Findings {
			if found.Kind == triage.ExpiryWave || slices.ContainsFunc(before, func(old triage.Finding) bool { return old.ID == found.ID }) {
				continue
			}
			start := laterTime(playback.From, f.Sample.At.Add(-incidentLead))
			if len(starts) == 0 || start.Sub(starts[len(starts)-1]) > incidentLead {
				starts = append(starts[max(0, len(starts)+1-maxIncidents):], start)
			}
		}
		before = f.Verdict.Findings
	}
	return starts
}
