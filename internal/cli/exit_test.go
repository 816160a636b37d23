package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestExitCodesAndTheirOneLine(t *testing.T) {
	for _, c := range []struct {
		err  error
		code int
		line string
	}{
		{nil, 0, ""},
		{errFailed, 1, ""},
		{errors.Join(errors.New("one"), errors.New("two\x1b[2J\xff")), 2, "one two [2J?"},
		{fmt.Errorf("warm: %w", context.Canceled), 2, "warm: interrupted"},
		{errors.New("cannot read redis://u:p@ss@cache1"), 2, "cannot read redis://u:***@cache1"},
		{errors.New("example: mysql://user:password@db1"), 2, "example: mysql://user:password@db1"},
	} {
		var stderr strings.Builder
		want := ""
		if c.line != "" {
			want = "cachetriage: " + c.line + "\n"
		}
		if code := exitCode(c.err, &stderr); code != c.code || stderr.String() != want {
			t.Errorf("%v: exit %d, %q", c.err, code, stderr.String())
		}
	}
	if line := oneLine(strings.Repeat("密", 1<<20) + "; the cure"); len(line) > 1100 || !strings.HasSuffix(line, "; the cure") {
		t.Errorf("a long error became %d bytes", len(line))
	}
}
