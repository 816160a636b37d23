package session

import (
	"errors"
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/share"
)

// Mark has the collector of these servers mark this moment. If the settings name none, it takes the only servers that are watched.
func Mark(cfg *config.Config, label string) error {
	order := triage.Order{Kind: triage.Marked, Label: label}
	if cfg.HasServer() {
		targets, err := cfg.Targets(func(string) (string, error) { return "", nil }) // the socket does not depend on a password
		if err != nil {
			return err
		}
		defer targets.Close()
		return Order(cfg, targets, order)
	}
	found := Folders(cfg).All()
	named := func(l *share.Link) bool { return cfg.Name == "" || l.Stack.Name == cfg.Name }
	link := best(found, named)
	if link == nil {
		if err := obstacle(found); err != nil {
			return err
		}
		return ErrNoCollector
	}
	defer link.Close()
	other := func(s share.Socket) bool {
		return s.Link != nil && named(s.Link) && !s.Link.Stack.Is(link.Stack)
	}
	if slices.ContainsFunc(found, other) {
		return errors.New("several stacks are watched; give the --name, or the --redis and --mysql, of the one to mark")
	}
	return link.Order(order)
}
