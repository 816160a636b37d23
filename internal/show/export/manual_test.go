package export

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/manual"
)

func TestTheManualIsCurrentOnMetrics(t *testing.T) {
	table := manual.Table{{"Source", "Rates, per second", "Levels"}}
	for _, source := range []triage.Source{triage.Redis, triage.MySQL, triage.Probe} {
		var rates, levels []string
		for _, m := range allMetrics {
			switch {
			case m.Source() != source:
			case m.Unit() == triage.PerSecond:
				rates = append(rates, m.Name())
			default:
				levels = append(levels, m.Name())
			}
		}
		table.Add(string(source), manual.Code(rates...), manual.Code(levels...))
	}
	manual.Generate(t, "metrics", table.String())
}

func TestTheManualIsCurrentOnPrometheus(t *testing.T) {
	series := regexp.MustCompile(`# HELP cachetriage_(\w+) (.*)\n# TYPE .*\n(.*)`)
	label := regexp.MustCompile(`(\w+)="`)
	table := manual.Table{{"Series", "Labels", "Value"}}
	for _, match := range series.FindAllStringSubmatch(scrape(t, everything(0)), -1) {
		name, help, sample := match[1], match[2], match[3]
		if isNamedAfterAMetric(name) {
			continue
		}
		var labels []string
		for _, found := range label.FindAllStringSubmatch(sample, -1) {
			labels = append(labels, found[1])
		}
		table.Add(manual.Code("cachetriage_"+name), manual.Code(labels...), help)
	}
	manual.Generate(t, "Prometheus metrics", table.String())
}

// isNamedAfterAMetric tells the series that the manual gives by a rule, and does not list.
func isNamedAfterAMetric(series string) bool {
	return slices.ContainsFunc(allMetrics, func(m triage.Metric) bool {
		return strings.TrimPrefix(series, "usual_") == seriesName(m) || series == m.Name()+"_total"
	})
}
