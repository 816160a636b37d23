package conn

import (
	"net"
	"strings"
	"testing"
)

func TestANameWithNoDotMayBeADockerServices(t *testing.T) {
	for name, want := range map[string]string{"mysql": "published port with --mysql", "db.example": "check its spelling"} {
		if got := explainTransport(Unreachable, "mysql", &net.DNSError{Name: name, IsNotFound: true}); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
