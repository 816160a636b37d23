package session

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/export"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// WebhookOptions turns a stack's settings into its webhook's.
func WebhookOptions(cfg *config.Config, targets config.Targets, printer text.Printer) (export.WebhookOptions, error) {
	hook := cfg.Webhook
	secret, err := hook.ReadSecret()
	printer.Redact, printer.ASCII = printer.Redact || !hook.Unredacted, false
	return export.WebhookOptions{
		URL: hook.URL, Format: hook.Format, Template: hook.Template, Secret: secret, Level: triage.State(hook.Level),
		Name: cfg.Name, StackID: stackID(cfg.Name, targets), Printer: printer, Mute: hook.Mute,
	}, err
}

// localAddress is one that means another server on each machine.
var localAddress = regexp.MustCompile(`localhost|\b127\.\d+\.\d+\.\d+|\[::1\]|\bunix\b|(?m)^/`)

// stackID is the same wherever these servers are watched under this name, so that one run can resolve another's alert.
func stackID(name string, targets config.Targets) string {
	var servers []string
	for _, r := range targets.Redis {
		servers = append(servers, r.String())
	}
	for _, m := range targets.MySQL {
		servers = append(servers, m.Addr())
	}
	slices.Sort(servers)
	identity := strings.Join(servers, "\n")
	if localAddress.MatchString(identity) {
		machine, _ := os.Hostname()
		identity += "\n" + machine
	}
	return fmt.Sprintf("%016x", xxhash.Sum64String(name+"\n"+identity))
}
