package packaging

import (
	"os"
	"strings"
	"testing"
)

func TestTheReleaseFilesHaveWhatTheManualCountsOn(t *testing.T) {
	for _, c := range []struct{ file, line, why string }{
		{"../contrib/systemd/cachetriage.service", "\nExecStart=cachetriage watch ", "the archive and the package install into different folders"},
		{"../contrib/systemd/cachetriage.service", "\nSupplementaryGroups=adm ", "Debian's access logs are of that group"},
		{"nfpm.yaml", "src: CHANGELOG.md\n", "it has the upgrade steps"},
		{"../scripts/dist.sh", ",CHANGELOG.md,", "it has the upgrade steps"},
	} {
		if content, err := os.ReadFile(c.file); err != nil || !strings.Contains(string(content), c.line) {
			t.Errorf("%s (%v) needs %q: %s", c.file, err, c.line, c.why)
		}
	}
}
