package monitor

import (
	"github.com/cachetriage/cachetriage/detect"
	"github.com/cachetriage/cachetriage/internal/shared/crash"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/accesslog"
)

// judge gives each sample its verdict, and outlives a panic in the detector.
type judge struct {
	limits    triage.Thresholds
	accessLog *accesslog.Watcher // may be nil
	offers    offerOrder
	detector  *detect.Detector
	step      func(triage.Sample) triage.Verdict
	judged    triage.Frame // the latest that was
	crashes   int          // in a row
}

// newJudge takes a nil accessLog if there is none.
func newJudge(limits triage.Thresholds, accessLog *accesslog.Watcher) *judge {
	j := &judge{limits: limits, accessLog: accessLog, detector: detect.New(limits)}
	j.step = func(s triage.Sample) triage.Verdict {
		verdict := j.detector.Step(s)
		if accessLog != nil {
			verdict.Findings = accessLog.Annotate(s.At, verdict.Findings)
		}
		verdict.Findings = j.offers.apply(verdict.Findings, s.Detail)
		return verdict
	}
	return j
}

func (j *judge) frame(s triage.Sample) triage.Frame {
	if j.accessLog != nil {
		s.Pages = j.accessLog.Pages()
	}
	frame := triage.Frame{Sample: s}
	err := crash.Catch(func() { frame.Verdict = j.step(s) })
	if err == nil {
		j.judged, j.crashes = frame, 0
		return frame
	}
	j.crashes++
	frame.Verdict = j.standIn()
	if j.crashes == 1 {
		frame.Events = []triage.Event{{At: s.At, Kind: triage.Noted, Text: triage.M("session.trouble", triage.ErrorText(err))}}
		return frame
	}
	// Its state may be what makes it panic. A new one takes over the usual levels and the findings' ids.
	j.detector = detect.New(j.limits)
	j.detector.Resume(j.judged)
	return frame
}

// standIn is the verdict of a poll that was not judged. It is never healthy, and one such poll closes no finding.
func (j *judge) standIn() triage.Verdict {
	last := j.judged.Verdict
	verdict := triage.Verdict{State: triage.Blind, Why: triage.M("why.crashed"), Usual: last.Usual}
	if j.crashes > 1 {
		return verdict
	}
	verdict.Findings = last.Findings
	if last.State == triage.Incident {
		verdict.State = triage.Incident
	}
	return verdict
}
