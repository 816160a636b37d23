package e2e

import (
	"os"
	"strings"
	"testing"
)

// withSample gives a user a recording in the first format, made of a real breakdown.
func withSample(t *testing.T) (u *user, data string) {
	t.Helper()
	sample, err := os.ReadFile("../internal/watch/record/testdata/v1.ctr")
	must(t, err)
	u = newUser(t)
	u.write("run.ctr", string(sample))
	return u, string(sample)
}

func TestReplayPausesSeeksJumpsAndOffersNoCure(t *testing.T) {
	t.Parallel()
	u, _ := withSample(t)
	s := u.terminal(120, 40, "replay", "run.ctr")
	s.waitText("REPLAY", "x1")
	s.press(" ")
	s.waitText("PAUSED")
	s.press("i", "\x1b[C", "\x1b[C")
	s.waitText("PAUSED", "INCIDENT", "product:10086")
	if s.shows("[w]") || s.shows("[x]") {
		t.Errorf("a replay offers a cure:\n%s", s.text())
	}
	s.press("\x1b[1;2D")
	s.waitGone("INCIDENT")
	s.press(">", ">", ">", ">", " ")
	s.waitText("END", "breakdown")
	s.quit()
}

func TestReplayAndReportKeepToTheirPeriod(t *testing.T) {
	t.Parallel()
	u, _ := withSample(t)
	all := parseLines(t, u.run("replay", "--json", "run.ctr").expect(0, `"keys":["product:10086"]`).stdout)
	from, to := all[3].Time.Format("15:04:05"), all[6].Time.Format("2006-01-02T15:04:05Z07:00")
	part := parseLines(t, u.run("replay", "--json", "run.ctr", "--from", from, "--to", to).expect(0).stdout)
	if len(part) != 4 || part[0].raw != all[3].raw {
		t.Errorf("from %s to %s gave %d lines", from, to, len(part))
	}
	u.run("replay", "--json", "run.ctr", "--redact").expect(0, `"keys":["product:*"]`).hides("product:10086")
	u.run("report", "run.ctr", "--from", from, "--to", to).expect(0, from, "No fault was found")
	u.run("report", "run.ctr", "--lang", "zh").expect(0, "缓存击穿", "`product:10086`")
	u.run("report", "run.ctr", "--from", "2001-01-01", "--to", "2001-01-02").refused("nothing was recorded then")
	u.run("report", "run.ctr", "--from", "yesterday").refused("--from: not a time")
}

func TestWhatCannotBeReplayedGetsOneClearLine(t *testing.T) {
	t.Parallel()
	u, data := withSample(t)
	signature := strings.IndexByte(data, 0x1a) + 1
	u.write("lines.json", `{"schema":1}`)
	u.write("newer.ctr", data[:signature]+"\x00\x09"+data[signature+2:])
	u.write("empty.ctr", "")
	u.write("damaged.ctr", data[:len(data)/2]+"oops"+data[len(data)/2+4:])
	u.write("cut.ctr", data[:len(data)/2])
	for _, command := range [][]string{{"replay", "--json"}, {"report"}} {
		with := func(file string) result { return u.run(append(command, file)...) }
		u.run(command...).refused("no history yet")
		with("absent.ctr").refused("absent.ctr", "no such file")
		with("lines.json").refused("lines.json is not a cachetriage recording")
		with("newer.ctr").refused("format 9", "newer release")
		with("empty.ctr").refused("before its first frame")
		with("damaged.ctr").refused("damaged.ctr is damaged at byte", "the rest was shown").expect(2, "healthy")
		with("cut.ctr").expect(0, "healthy")
	}
	u.run("replay", "run.ctr").refused("replay --json")
	u.run("report", "--html", "out.html").refused("--html > report.html")
}
