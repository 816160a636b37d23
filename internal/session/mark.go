package session

import (
	"cmp"
	"errors"
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/share"
)

var errNoCollector = errors.New("nothing on this machine is watching these servers; start cachetriage watch, or the dashboard")

// Mark has the collector of these servers mark this moment. If the settings name none, it takes the only servers that are watched.
func Mark(cfg *config.Config, label string) error {
	link, err := collectorToMark(cfg)
	if err != nil {
		return err
	}
	defer link.Close()
	return link.Order(triage.Order{Kind: triage.Marked, Label: label})
}

func collectorToMark(cfg *config.Config) (*share.Link, error) {
	if cfg.HasServer() {
		targets, err := cfg.Targets(func(string) (string, error) { return "", nil }) // the socket does not depend on a password
		if err != nil {
			return nil, err
		}
		defer targets.Close()
		return bestOrWhyNone(Folders(cfg).Of(stackOf(cfg, targets), ""), anyCollector)
	}
	found := Folders(cfg).All()
	named := func(l *share.Link) bool { return cfg.Name == "" || l.Stack.Name == cfg.Name }
	link, err := bestOrWhyNone(found, named)
	if err != nil {
		return nil, err
	}
	other := func(s share.Socket) bool {
		return s.Link != nil && named(s.Link) && !s.Link.Stack.Is(link.Stack)
	}
	if slices.ContainsFunc(found, other) {
		link.Close()
		return nil, errors.New("several stacks are watched; give the --name, or the --redis and --mysql, of the one to mark")
	}
	return link, nil
}

func bestOrWhyNone(found []share.Socket, suits func(*share.Link) bool) (*share.Link, error) {
	if link := best(found, suits); link != nil {
		return link, nil
	}
	return nil, cmp.Or(obstacle(found), errNoCollector)
}
