package monitor

import (
	"github.com/cachetriage/cachetriage/internal/shared/crash"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/advice"
)

// PreloadAdvice is Preload for a frame that is too old for the charts. Only its advice, and what was dismissed, are taken.
func (m *Monitor) PreloadAdvice(f triage.Frame) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.advisor.Resume(f)
}

// advise outlives a panic in the advisor: a new one takes over the last list.
func (m *Monitor) advise(f triage.Frame) *triage.Advice {
	given := m.previous.Advice
	if err := crash.Catch(func() { given = m.advisor.Step(f) }); err != nil {
		m.advisor = advice.New()
		m.advisor.Resume(m.previous)
	}
	return given
}
