package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// closeLimit is how long the child may take to tidy up. Should it be killed, its servers still go by themselves.
const closeLimit = 10 * time.Second

// Stage is the demo's shop in a child process, whose load and memory are thus not the dashboard's.
type Stage struct {
	Addresses Addresses

	child  *exec.Cmd
	input  io.WriteCloser
	cues   chan Cue // holds the newest only
	ended  chan struct{}
	latest atomic.Pointer[status]
}

var _ triage.Stage = (*Stage)(nil)

// Launch starts a program that calls Backstage, and returns when the shop is open. The context bounds only that.
func Launch(ctx context.Context, child *exec.Cmd, first Cue) (*Stage, error) {
	// In a group of its own, Ctrl-C and Ctrl-Z reach it only through the parent.
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := child.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := child.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := child.Start(); err != nil {
		return nil, fmt.Errorf("start the sample shop: %w", err)
	}
	s := &Stage{child: child, input: input, cues: make(chan Cue, 1), ended: make(chan struct{})}
	s.latest.Store(&status{})
	opened := make(chan opening, 1)
	go s.listen(output, opened)
	go s.prompt(first)

	select {
	case first := <-opened:
		s.Addresses = first.Addresses
		if first.Failure == "" {
			return s, nil
		}
		err = errors.New(first.Failure)
	case <-ctx.Done():
		err = ctx.Err()
	}
	s.Close()
	return nil, err
}

func (s *Stage) listen(output io.Reader, opened chan<- opening) {
	defer close(s.ended)
	const gone = "the sample shop's process ended"
	lines := json.NewDecoder(output)
	var first opening
	if lines.Decode(&first) != nil {
		first.Failure = gone
	}
	opened <- first
	for {
		var now status
		if lines.Decode(&now) != nil {
			break
		}
		s.latest.Store(&now)
	}
	s.latest.Store(&status{Failure: gone})
	_ = s.child.Wait()
}

func (s *Stage) prompt(cue Cue) {
	lines := json.NewEncoder(s.input)
	for lines.Encode(cue) == nil {
		select {
		case cue = <-s.cues:
		case <-s.ended:
			return
		}
	}
}

// Close returns when the shop, its servers and their files are gone.
func (s *Stage) Close() {
	_ = s.input.Close()
	defer time.AfterFunc(closeLimit, func() { _ = s.child.Process.Kill() }).Stop()
	<-s.ended
}

// Play starts a scenario and ends the tour. The empty name calms the shop.
func (s *Stage) Play(name string) { s.send(Cue{Scenario: Scenario(name)}) }

// Tour plays each scenario in turn.
func (s *Stage) Tour() { s.send(Cue{Tour: true}) }

func (s *Stage) send(cue Cue) {
	for {
		select {
		case s.cues <- cue:
			return
		case <-s.cues:
		}
	}
}

// Scenarios lists what Play takes.
func (*Stage) Scenarios() []triage.Scenario {
	var all []triage.Scenario
	for _, name := range Scenarios() {
		all = append(all, triage.Scenario{Name: string(name), Title: name.Title(), Ordinary: name == OrdinaryDay})
	}
	return all
}

// Status says what is playing, or what comes next.
func (s *Stage) Status() triage.Msg {
	now := s.latest.Load()
	title := triage.Sub(now.Scenario.Title())
	left := triage.Duration(max(time.Until(now.Until).Round(time.Second), time.Second))
	switch {
	case now.Failure != "":
		return triage.M("demo.failed", triage.Name(now.Failure))
	case now.Scenario == "":
		return triage.M("demo.calm")
	case !now.Playing:
		return triage.M("demo.next", title, left)
	case now.Until.IsZero():
		return triage.M("demo.playing", title)
	default:
		return triage.M("demo.touring", title, left)
	}
}
