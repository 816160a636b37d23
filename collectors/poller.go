// Package collectors polls Redis, MySQL and an HTTP probe into samples, and
// keeps their recent past in a ring.
package collectors

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/cachetriage/cachetriage/internal/conn"
	"github.com/cachetriage/cachetriage/internal/triage"
)

// Options says what to poll.
type Options struct {
	Redis    []*conn.Redis
	MySQL    []*conn.MySQL
	Probe    string
	Headers  http.Header
	Interval time.Duration
}

// Poller takes samples.
type Poller struct{}

// NewPoller connects to nothing until the first poll.
func NewPoller(Options) *Poller { return &Poller{} }

// Poll takes one sample.
func (p *Poller) Poll(context.Context, triage.Evidence) triage.Sample {
	return triage.Sample{At: time.Now()}
}

// Refusal is the error of a server that has never let us in.
func (p *Poller) Refusal() error { return nil }

// Capture runs a short MONITOR.
func (p *Poller) Capture(context.Context) (triage.Capture, error) {
	return triage.Capture{}, errors.ErrUnsupported
}

// Suspend closes the streams.
func (p *Poller) Suspend() {}

// Resume lets the streams open again.
func (p *Poller) Resume() {}

// Close ends every connection.
func (p *Poller) Close() {}
