package cure

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/cachetriage/cachetriage/detect"
	"github.com/cachetriage/cachetriage/internal/act/recipes"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

// The recordings are named FAULT.APPLICATION.SERVER.SEED.rec. MediaWiki uses none of the frameworks.
func TestTheLabsFaultsNameTheirFrameworkOrNone(t *testing.T) {
	frameworks := map[string][]recipes.Target{
		"django": {recipes.Django, recipes.DjangoPages}, "laravel": {recipes.Laravel}, "typeorm": {recipes.TypeORM}, "gozero": {recipes.GoZero},
		"mediawiki": nil,
	}
	var asked, named int
	for application, want := range frameworks {
		for _, fault := range []string{"penetration", "breakdown", "avalanche"} {
			files, _ := filepath.Glob("../../../tools/accuracy/testdata/" + fault + "-*." + application + ".*.202.rec")
			for _, file := range files {
				told := atFifthPollOfFault(t, file)
				if told.Name != "" && !slices.Contains(want, told.Name) {
					t.Errorf("%s: %+v", file, told)
				}
				if want != nil {
					asked++
				}
				if told.Name != "" {
					named++
				}
				if told.DatesValues() != (application == "typeorm") {
					t.Errorf("%s: DatesValues is %t", file, told.DatesValues())
				}
			}
		}
	}
	if t.Logf("named in %d of %d", named, asked); asked == 0 || named < asked*9/10 {
		t.Fail()
	}
}

// Evidence takes a few polls to gather, and the operator a few seconds to ask.
func atFifthPollOfFault(t *testing.T, file string) (told Framework) {
	frames, err := record.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	env, detector, polls := &Env{Config: &config.Config{}}, detect.New(triage.Thresholds{}), 0
	for _, frame := range frames {
		frame.Verdict = detector.Step(frame.Sample)
		env.Frames.Add(frame)
		if len(frame.Verdict.Findings) > 0 {
			told = FrameworkOf(env, frame.Verdict.Findings[0])
			if polls++; polls == 5 {
				break
			}
		}
	}
	return told
}
