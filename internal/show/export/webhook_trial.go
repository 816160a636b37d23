package export

import (
	"context"
	"fmt"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// TryWebhook opens a test alert as grave as an incident, calls opened, and closes the alert. It tries each post once.
// A pager may tell nobody of an alert that closes at once, so opened should then wait.
func TryWebhook(ctx context.Context, o WebhookOptions, opened func(format string, pager bool)) error {
	s, err := newSender(o)
	if err != nil {
		return err
	}
	now := time.Now()
	n := notice{event: noticeOpened, alert: testAlert, at: now, times: 1, trouble: trouble{
		id: testAlert, kind: testAlert, severity: triage.Incident, since: now, title: triage.M("hook.test"), summary: triage.M("hook.test.summary"),
	}}
	if _, err := s.send(ctx, n); err != nil {
		return fmt.Errorf("could not post the test alert as %s: %w", s.format.name, err)
	}
	opened(s.format.name, s.format.pager)
	n.event, n.at, n.until = noticeClosed, time.Now(), time.Now()
	if _, err := s.send(context.WithoutCancel(ctx), n); err != nil {
		return fmt.Errorf("could not close the test alert: %w", err)
	}
	return nil
}
