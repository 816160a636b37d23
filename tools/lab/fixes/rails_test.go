//go:build fixes

package fixes

import (
	"fmt"
	"testing"

	"github.com/cachetriage/cachetriage/internal/act/recipes"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

// The lab has no Rails application, so a script brings each fault on Rails's own cache store.
func TestRails(t *testing.T) {
	for _, fix := range recipes.Fixes() {
		if fix.Target != recipes.Rails || fix.Check != recipes.Ran {
			continue
		}
		t.Run(string(fix.Kind), func(t *testing.T) {
			dir, port := folder{t, t.TempDir()}, fmt.Sprint(bedtest.Redis(t).Port)
			dir.write("trial.rb", testdata(t, "rails_trial.rb"))
			before := dir.run("ruby", "trial.rb", port, string(fix.Kind))
			dir.write("config/initializers/cached.rb", render(t, fix, recipes.Params{}))
			if after := dir.run("ruby", "trial.rb", port, string(fix.Kind)); before != "true" || after != "false" {
				t.Errorf("the fault holds: %s before, and %s after", before, after)
			}
		})
	}
}
