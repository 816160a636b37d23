package triage

import "time"

// Pages is how the whole site answered, by the lines that its access log gained in the last few seconds.
type Pages struct {
	Span     time.Duration
	Requests int
	// Classes counts them by the first digit of their status. At 0 are those with none.
	Classes   [6]int
	Abandoned int // of class 4: the visitor left before the answer
	// Timed is how many lines gave their response time. Without any, the percentiles mean nothing.
	Timed         int
	P50, P90, P99 time.Duration // to within 5%
}

// Rate is requests a second.
func (p *Pages) Rate() Value { return Of(float64(p.Requests) / p.Span.Seconds()) }

// Share is the part of the requests with a status that were in a class, such as 5 for 5xx.
func (p *Pages) Share(class int) Value {
	return Of(float64(p.Classes[class]) / float64(p.Requests-p.Classes[0]))
}

// Seconds gives one of the percentiles as a measurement.
func (p *Pages) Seconds(percentile time.Duration) Value {
	if p.Timed == 0 {
		return Value{}
	}
	return Of(percentile.Seconds())
}
