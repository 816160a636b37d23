package redis

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/collectors/internal/commandlog"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/stats"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// maxErrorWords is the most that Redis itself counts, from 7.4. Further ones are only added up.
	maxErrorWords = 128
	// listedErrors bounds each list of a triage.WriteErrors.
	listedErrors = 8
)

// failures is INFO's counts of errors. The maps hold only what has ever failed.
type failures struct {
	writes map[string]failedCalls // by command
	words  map[string]uint64      // errors by their first word
	all    uint64
}

type failedCalls struct{ rejected, failed uint64 } // before the command ran, and as it ran

func (f *failures) addCommand(command []byte, counts stats.InfoValue) {
	calls := failedCalls{counts.Item("rejected_calls").Number().N, counts.Item("failed_calls").Number().N}
	if calls == (failedCalls{}) {
		return
	}
	name := strings.ToUpper(string(command))
	if !commandlog.Writes(name) && infoCommands[string(command)] != infoFills {
		return
	}
	if f.writes == nil {
		f.writes = map[string]failedCalls{}
	}
	f.writes[name] = calls
}

func (f *failures) addError(word []byte, count uint64) {
	f.all += count
	// A script chooses its own error, whose first word may be a key or a value.
	isCode := len(word) <= 32 && !bytes.ContainsFunc(word, func(r rune) bool { return r < 'A' || r > 'Z' })
	if !isCode || len(f.words) >= maxErrorWords && !slices.Contains(countedErrors[:], string(word)) {
		return
	}
	if f.words == nil {
		f.words = map[string]uint64{}
	}
	f.words[string(word)] = count
}

func growth(now, before uint64) float64 { return stats.Known(now).Since(stats.Known(before)).V }

// writeErrors returns nil if no write is known to have failed since an earlier reading. refused is the rate of refused writes.
func (r *reading) writeErrors(before *reading, span time.Duration, refused triage.Value) *triage.WriteErrors {
	now, was := &r.failures, &before.failures
	grew := func(word string) float64 { return growth(now.words[word], was.words[word]) / span.Seconds() }
	// A cluster's redirect is a rejected call too, and Redis does not say of which command.
	redirects := grew("MOVED") + grew("ASK")
	found := triage.WriteErrors{}
	var rejected, failed float64
	for command, calls := range now.writes {
		if !before.hasCommands {
			break
		}
		rate := growth(calls.failed, was.writes[command].failed) / span.Seconds()
		failed += rate
		if redirects == 0 {
			turnedAway := growth(calls.rejected, was.writes[command].rejected) / span.Seconds()
			rejected += turnedAway
			rate += turnedAway
		}
		if rate > 0 {
			found.Commands = append(found.Commands, triage.CommandRate{Command: command, Rate: rate})
		}
	}
	found.Rate = failed + max(rejected, refused.V)
	if found.Rate == 0 {
		return nil
	}

	// Whatever of an error is more than all that other commands were given has gone to writes.
	toOthers := max(0, growth(now.all, was.all)/span.Seconds()-redirects-found.Rate)
	halfAnError := 0.5 / span.Seconds()
	unexplained := found.Rate
	for word := range now.words {
		rate := grew(word)
		if rate == 0 || word == "MOVED" || word == "ASK" {
			continue
		}
		if !slices.Contains(countedErrors[:errorsOfWrites], word) {
			rate -= toOthers
		}
		if rate < halfAnError {
			found.Suspects = append(found.Suspects, word)
			continue
		}
		found.Errors = append(found.Errors, triage.ErrorRate{Error: word, Rate: rate})
		unexplained -= rate
	}
	if unexplained < halfAnError {
		found.Suspects = nil
	}
	slices.SortFunc(found.Commands, func(a, b triage.CommandRate) int {
		return cmp.Or(cmp.Compare(b.Rate, a.Rate), strings.Compare(a.Command, b.Command))
	})
	slices.SortFunc(found.Errors, func(a, b triage.ErrorRate) int {
		return cmp.Or(cmp.Compare(b.Rate, a.Rate), strings.Compare(a.Error, b.Error))
	})
	slices.SortFunc(found.Suspects, func(a, b string) int { return cmp.Or(cmp.Compare(grew(b), grew(a)), strings.Compare(a, b)) })
	found.Commands = lists.First(found.Commands, listedErrors)
	found.Errors = lists.First(found.Errors, listedErrors)
	found.Suspects = lists.First(found.Suspects, listedErrors)
	return &found
}
