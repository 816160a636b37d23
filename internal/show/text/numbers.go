package text

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Number prints 41,237, or 0.4 when a small number is not whole.
func Number(n float64) string {
	if math.Abs(n) < 9.95 {
		return trimmed(n, 1)
	}
	digits := strconv.FormatFloat(n, 'f', 0, 64)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Rate prints 2,940/s: three figures are all that one poll supports.
func Rate(perSecond float64) string { return Number(rounded(perSecond, 3)) + "/s" }

// Percent prints 61%, with decimals near either end, so that 99.6% is not 100%.
func Percent(share float64) string {
	switch percent := share * 100; {
	case percent > 0 && percent < 0.1:
		return strconv.FormatFloat(rounded(percent, 1), 'f', -1, 64) + "%"
	case percent < 10 || percent > 99:
		return trimmed(percent, 1) + "%"
	default:
		return trimmed(percent, 0) + "%"
	}
}

// Bytes prints 1.8 MB, in powers of 1,024 as Redis does.
func Bytes(n float64) string {
	units := []string{"B", "KB", "MB", "GB", "TB"}
	for math.Abs(n) >= 1000 && len(units) > 1 {
		n, units = n/1024, units[1:]
	}
	return Number(n) + " " + units[0]
}

// Duration prints 0.3 ms, 2.1 s, 14 s, 4 min or 1.5 h.
func (p Printer) Duration(d time.Duration) string {
	switch s := d.Seconds(); {
	case d == 0:
		return p.T("unit.s", triage.Count(0))
	case math.Abs(s) < 0.9995:
		return p.T("unit.ms", triage.Count(s*1000))
	case s < 119.5:
		return p.T("unit.s", triage.Count(s))
	case s < 119.5*60:
		return p.T("unit.min", triage.Count(math.Round(s/60)))
	case s < 48*3600:
		return p.T("unit.h", triage.Count(s/3600))
	default:
		return p.T("unit.d", triage.Count(s/86400))
	}
}

// Clock prints 14:02:17.
func (p Printer) Clock(t time.Time) string { return p.In(t).Format(time.TimeOnly) }

// In returns t in the printer's zone.
func (p Printer) In(t time.Time) time.Time {
	if p.Zone == nil {
		return t.Local()
	}
	return t.In(p.Zone)
}

// Measure prints v in the unit of m, or a dash if it was not measured. A mean of things that are counted is rounded.
func (p Printer) Measure(m triage.Metric, v triage.Value) string {
	if !v.OK {
		return p.T("unit.none")
	}
	if m.Unit() == triage.Number {
		v.V = math.Round(v.V)
	}
	return p.Arg(triage.Measure(m, v.V))
}

func trimmed(n float64, decimals int) string {
	s := strings.TrimSuffix(strconv.FormatFloat(n, 'f', decimals, 64), ".0")
	if s == "-0" {
		return "0"
	}
	return s
}

func rounded(n float64, figures int) float64 {
	r, _ := strconv.ParseFloat(strconv.FormatFloat(n, 'e', figures-1, 64), 64)
	return r
}

var _ = define(map[string]phrase{
	"unit.none": {"–", "–"},
	"unit.ms":   {"{0} ms", "{0} ms"},
	"unit.s":    {"{0} s", "{0} 秒"},
	"unit.min":  {"{0} min", "{0} 分钟"},
	"unit.h":    {"{0} h", "{0} 小时"},
	"unit.d":    {"{0} {0|day|days}", "{0} 天"},
})
