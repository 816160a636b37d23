package triage

import (
	"context"
	"errors"
	"time"
)

// Action names a cure, as `fix` spells it.
type Action string

// The cures.
const (
	Block  Action = "block"
	Warm   Action = "warm"
	Kill   Action = "kill"
	Hold   Action = "hold"
	Jitter Action = "jitter"
	Null   Action = "null"
	Bloom  Action = "bloom"
	Shed   Action = "shed"
	Trace  Action = "trace"
	Code   Action = "code"
	Undo   Action = "undo"
)

// Helps says when a cure takes effect.
type Helps string

// When a cure helps.
const (
	HelpsNow         Helps = "now"
	HelpsNextTime    Helps = "next-time"
	HelpsIfAppReads  Helps = "if-app-reads"
	HelpsDiagnosis   Helps = "diagnosis"
	HelpsAfterDeploy Helps = "after-deploy"
)

// Now reports whether the cure can ease a fault without a deploy.
func (h Helps) Now() bool { return h == HelpsNow || h == HelpsIfAppReads }

// Offer is a row of the table of cures, in general or as it applies to one finding.
type Offer struct {
	Action      Action
	Key         string // on the keyboard
	Label       Msg    // two or three words
	Help        Msg    // one line
	Helps       Helps
	Unavailable Msg // why the key will refuse; empty if it will not
	// NeedsAccounts is set where that is only because this is a viewer without any.
	NeedsAccounts bool
}

// Request asks for a plan.
type Request struct {
	Action  Action
	Finding *Finding // fills in the plan; may be nil
	Fields  []Field  // the operator's edits, by name
}

// Field is a setting of a plan that the operator can change before confirming.
type Field struct {
	Name    string
	Label   Msg
	Value   string   // raw bytes
	Choices []string // if it must be one of these
}

// Plan says exactly what a cure would do.
type Plan struct {
	ID       string // Apply takes it
	Action   Action
	Helps    Helps
	Title    Msg
	Server   Msg
	Steps    []Msg // what it does, and to how many keys
	Commands []Msg
	Risks    []Msg
	WayBack  Msg
	Fields   []Field
	Blocked  Msg    // why it cannot be applied as it stands, and what would change that; empty if it can
	Asks     string // the name of the field whose value it waits for, if that is why it is blocked
	Source   string // of the code cure, which has nothing to apply
	Needless bool   // it is blocked only because there is nothing to do
}

// Outcome is what came of a cure.
type Outcome string

// The outcomes. The first two are not final.
const (
	Applying      Outcome = "applying"
	Measuring     Outcome = "measuring"
	Worked        Outcome = "worked"
	NoEffect      Outcome = "no-effect"
	EndedByItself Outcome = "ended-by-itself"
	CannotTell    Outcome = "cannot-tell"
	Stopped       Outcome = "stopped"
	Failed        Outcome = "failed"
)

// OutcomeStays is how long a cure that is over stays on every screen.
const OutcomeStays = 90 * time.Second

// Final reports whether the cure is over.
func (o Outcome) Final() bool { return o != Applying && o != Measuring }

// Run is a plan that was applied.
type Run struct {
	ID          string // the plan's
	Action      Action
	Finding     string
	By          string // the user who applied it
	Began       time.Time
	Outcome     Outcome
	Done, Total int // Total is 0 if unknown
	Text        Msg // the progress, or the outcome with its measurements
}

// Curer plans and applies cures. Only Plan waits on a server.
type Curer interface {
	// Actions lists every cure, for the help and the keys.
	Actions() []Offer
	// Offers lists those that fit the finding, best first.
	Offers(f Finding) []Offer
	// Plan reads the servers and writes nothing.
	Plan(ctx context.Context, r Request) (Plan, error)
	// Apply starts exactly the plan with this id, once.
	Apply(planID string) error
	// Stop ends the work in progress.
	Stop()
	// Runs lists the latest runs, oldest first.
	Runs() []Run
}

// Refusal is why a cure or a drill will not go on, in words for the operator.
type Refusal struct {
	Why      Msg
	Needless bool  // there is nothing to do, which is no failure
	Cause    error // for errors.Is, where a caller acts on the reason; may be nil
}

func (r Refusal) Error() string { return r.Why.ID }
func (r Refusal) Unwrap() error { return r.Cause }

// WhyFailed is a Refusal's own words, or else this phrase around the error's text. It is empty for no error.
func WhyFailed(err error, otherwise Phrase) Msg {
	if err == nil {
		return Msg{}
	}
	if refusal, ok := errors.AsType[Refusal](err); ok {
		return refusal.Why
	}
	return M(otherwise, ErrorText(err))
}

// Refuse returns a Refusal with this message.
func Refuse(id Phrase, args ...Arg) error { return Refusal{Why: M(id, args...)} }

// RefuseFor returns a Refusal with this cause and message.
func RefuseFor(cause error, id Phrase, args ...Arg) error {
	return Refusal{Why: M(id, args...), Cause: cause}
}

// Needless returns a Refusal that only says that there is nothing to do.
func Needless(id Phrase, args ...Arg) error { return Refusal{Why: M(id, args...), Needless: true} }
