package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/detect"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/internal/watch/advice"
	"github.com/cachetriage/cachetriage/internal/watch/record"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

// The bars.
const (
	readsWithin    = 0.15
	hitRateWithin  = 0.03
	doubledWithin  = 0.2
	stampedeFactor = 2
)

// scorer holds one run's advice against its truth.
type scorer struct {
	truth
	sampled bool
	frames  []triage.Frame
	missed  bool
}

func scoreFolder(dir string, list bool) (met bool, err error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.json"))
	if err != nil {
		return false, err
	}
	met = true
	for _, path := range paths {
		counted, frames, err := load(strings.TrimSuffix(path, ".json"))
		if err != nil {
			return false, err
		}
		for _, sampled := range []bool{false, true} {
			s := scorer{truth: counted, sampled: sampled, frames: advised(frames, sampled)}
			fmt.Printf("%s, sampled commands: %t, calm for %v\n", filepath.Base(path), sampled, s.last().Watched)
			s.topics()
			s.earnings()
			s.doubling()
			s.stampedes()
			if list {
				s.print()
			}
			met = met && !s.missed
		}
	}
	return met, nil
}

func load(stem string) (counted truth, frames []triage.Frame, err error) {
	data, err := os.ReadFile(stem + ".json")
	if err != nil {
		return counted, nil, err
	}
	if err := json.Unmarshal(data, &counted); err != nil {
		return counted, nil, err
	}
	frames, err = record.ReadFile(stem + ".rec")
	return counted, frames, err
}

// advised runs today's detector and advisor over a recording.
func advised(recorded []triage.Frame, sampled bool) []triage.Frame {
	frames := slices.Clone(recorded)
	if !sampled {
		frames = score.Without(recorded, score.OffByDefault...)
	}
	detector, advisor := detect.New(triage.Thresholds{}), advice.New()
	for i := range frames {
		f := &frames[i]
		roles := f.Verdict.NotCaches
		f.Verdict = detector.Step(f.Sample)
		f.Verdict.NotCaches = roles
		f.Advice = advisor.Step(*f)
	}
	return frames
}

func (s *scorer) last() *triage.Advice { return s.frames[len(s.frames)-1].Advice }

func (s *scorer) say(ok bool, format string, args ...any) {
	verdict := "ok  "
	if !ok {
		verdict, s.missed = "MISS", true
	}
	fmt.Println("  "+verdict, fmt.Sprintf(format, args...))
}

// topics wants each of the case's topics at some time, and no other at any.
func (s *scorer) topics() {
	c := cases[s.Case]
	wanted := slices.Clone(c.wanted)
	if s.Case == "hot-key" && sites[s.App].SharesRebuilds {
		wanted = nil
	}
	var given []triage.Topic
	for _, f := range s.frames {
		for _, item := range f.Advice.Items {
			if !slices.Contains(given, item.Topic) {
				given = append(given, item.Topic)
				s.say(slices.Contains(wanted, item.Topic), "%s after %v", item.Topic, f.Sample.At.Sub(s.frames[0].Sample.At).Round(time.Second))
			}
		}
	}
	for _, topic := range wanted {
		switch {
		case slices.Contains(given, topic):
		case !s.sampled && slices.Contains(c.sampled, topic):
			fmt.Printf("  --   no %s, which needs sampled commands\n", topic)
		default:
			s.say(false, "no %s", topic)
		}
	}
	if len(wanted)+len(given) == 0 {
		s.say(true, "no advice")
	}
}

func (s *scorer) ofProducts(family string) bool { return strings.Contains(family, sites[s.App].Marker) }

func (s *scorer) earnings() {
	// The hot page of go-zero is a product too, and its visits are not counted.
	if s.Case == "hot-key" && !sites[s.App].HasPanels {
		return
	}
	for _, e := range s.last().Earnings {
		if !s.ofProducts(e.Family) {
			continue
		}
		s.say(math.Abs(e.Reads.V/s.Reads-1) <= readsWithin, "reads %.1f/s, counted %.1f", e.Reads.V, s.Reads)
		if counted := 1 - s.Misses/s.Reads; e.HitRate.OK {
			s.say(math.Abs(e.HitRate.V-counted) <= hitRateWithin, "hit rate %.1f%%, counted %.1f%%", 100*e.HitRate.V, 100*counted)
		}
	}
}

func (s *scorer) doubling() {
	for _, item := range s.last().Items {
		if item.Topic == triage.ShortTTL && s.ofProducts(item.Families[0]) {
			s.say(math.Abs(item.Misses.V/s.Doubled-1) <= doubledWithin, "misses at twice the TTL %.1f/s, counted %.1f (from %.1f)", item.Misses.V, s.Doubled, s.Misses)
		}
	}
}

// stampedes takes the forecast that was on show just before each expiry. The first shows that the key is not protected.
func (s *scorer) stampedes() {
	if len(s.Stampedes) == 0 || sites[s.App].SharesRebuilds {
		return
	}
	for _, counted := range s.Stampedes[1:] {
		i := slices.IndexFunc(s.frames, func(f triage.Frame) bool { return f.Sample.At.After(counted.At.Add(-2 * time.Second)) })
		if i < 0 {
			continue
		}
		var forecast triage.Item
		for _, item := range s.frames[i].Advice.Items {
			if item.Topic == triage.NextStampede {
				forecast = item
			}
		}
		factor, late := forecast.Requests.V/counted.Rebuilds, counted.At.Sub(forecast.Due).Round(time.Second)
		met := max(factor, 1/factor) <= stampedeFactor && late.Abs() < 3*time.Second
		s.say(met, "stampede of %.0f, counted %.0f, %v from its time", forecast.Requests.V, counted.Rebuilds, late)
	}
}

func (s *scorer) print() {
	var p text.Printer
	for _, item := range s.last().Items {
		fmt.Printf("    %s  [%s]\n", p.Msg(item.Summary), p.Msg(item.Saves))
		for _, line := range append(slices.Clone(item.Evidence), item.Fix) {
			fmt.Println("        " + p.Msg(line))
		}
	}
}
