package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/cachetriage/cachetriage/internal/session"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/export"
)

// testAlertLife outlasts the 30 s for which Alertmanager holds a new alert back by default.
const testAlertLife = time.Minute

func testAlertCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "test-alert",
		Short: "Send a test alert to the webhook, and close it",
		Long: `test-alert posts an alert as grave as an incident, so it pages whoever an incident would.
It needs no server. For PagerDuty and Alertmanager it stays open for a minute, or until Ctrl-C.`,
		Example: "  cachetriage test-alert\n  cachetriage test-alert --webhook http://alerts1:9093 --webhook-format alertmanager",
		RunE:    runTestAlert,
	}
}

func runTestAlert(cmd *cobra.Command, _ []string) error {
	cfg, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	if err := cfg.NeedOneStack(); err != nil {
		return err
	}
	if cfg.Webhook.URL == "" {
		return errors.New("there is no webhook to test; set CACHETRIAGE_WEBHOOK, or add --webhook URL")
	}
	printer, _, err := loadDisplay(cfg)
	if err != nil {
		return err
	}
	options, err := session.WebhookOptions(cfg, config.Targets{}, printer)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	err = export.TryWebhook(cmd.Context(), options, func(format string, pager bool) {
		_, _ = fmt.Fprintln(out, printer.T("hook.test.opened", triage.Name(format)))
		if !pager {
			return
		}
		_, _ = fmt.Fprintln(out, printer.T("hook.test.waiting", triage.Duration(testAlertLife)))
		select {
		case <-time.After(testAlertLife):
		case <-cmd.Context().Done():
		}
	})
	if err == nil {
		_, err = fmt.Fprintln(out, printer.T("hook.test.closed"))
	}
	return err
}
