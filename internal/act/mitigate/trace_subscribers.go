package mitigate

import (
	"context"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// watchedEvents are the events that the tool's own watchers subscribe to, always all three, with the flag of each.
var watchedEvents = map[string]rune{"keymiss": 'm', "expired": 'x', "evicted": 'e'}

// otherSubscribers says who else listens on the node, and what the added flags would send them. It is empty if nobody may.
func otherSubscribers(ctx context.Context, n tracedNode, added eventFlags) (said []triage.Msg) {
	var patterns int64
	var channels []string
	err := n.use(ctx, func(ctx context.Context, client *redis.Client) (err error) {
		patterns, err = client.PubSubNumPat(ctx).Result()
		if err == nil {
			channels, err = affectedChannels(ctx, client, n.flags, added)
		}
		return err
	})
	if err != nil {
		return []triage.Msg{triage.M("cure.risk.subscribers-unseen", triage.Name(n.addr), triage.Name(n.target.User()))}
	}
	// Redis counts patterns, and does not list them.
	if patterns > 0 {
		said = append(said, triage.M("cure.risk.patterns", triage.Name(n.addr), triage.Count(patterns), triage.Sub(newEvents(n.flags, added))))
	}
	if len(channels) > 0 {
		said = append(said, triage.M("cure.risk.channels", triage.Name(n.addr), cure.SomeKeys(channels), triage.Sub(newEvents(n.flags, added))))
	}
	return said
}

// refuseSubscribers refuses if anyone else may get the new events. Redis cuts off a subscriber that falls behind, and it loses its own events too.
func refuseSubscribers(ctx context.Context, edits []flagEdit) error {
	for _, e := range edits {
		if said := otherSubscribers(ctx, e.tracedNode, e.added()); len(said) > 0 {
			return triage.Refuse("cure.no.subscribers", triage.Sub(said[0]))
		}
	}
	return nil
}

// affectedChannels lists the channels that others subscribe to, and that may get events which they do not get now.
func affectedChannels(ctx context.Context, client *redis.Client, before, added eventFlags) (affected []string, err error) {
	channels, err := client.PubSubChannels(ctx, "__keyevent@*__:*").Result()
	if err != nil {
		return nil, err
	}
	for _, channel := range channels {
		prefix, event, _ := strings.Cut(channel, "__:")
		flag, ours := watchedEvents[event]
		if !ours {
			if added.has('E') && before.minus("K") != "" {
				affected = append(affected, channel)
			}
			continue
		}
		counts, err := client.PubSubNumSub(ctx, prefix+"__:keymiss", prefix+"__:expired", prefix+"__:evicted").Result()
		if err != nil {
			return nil, err
		}
		watchers := min(counts[prefix+"__:keymiss"], counts[prefix+"__:expired"], counts[prefix+"__:evicted"])
		if counts[channel] > watchers && (added.has('E') || added.has(flag)) {
			affected = append(affected, channel)
		}
	}
	slices.Sort(affected)
	if before.has('K') && added != "E" {
		channels, err = client.PubSubChannels(ctx, "__keyspace@*__:*").Result()
		affected = append(affected, channels...)
	}
	return affected, err
}

// newEvents says what the added flags publish.
func newEvents(before, added eventFlags) triage.Msg {
	var names []string
	for _, event := range []string{"keymiss", "expired", "evicted"} {
		if added.has('E') || added.has(watchedEvents[event]) {
			names = append(names, event)
		}
	}
	events := triage.M("cure.trace.events", triage.List(triage.Name, names))
	if others := before.minus(wanted + "K"); added.has('E') && others != "" {
		events = triage.M("cure.trace.events-of-classes", triage.Sub(events), triage.Name(string(others)))
	}
	if before.has('K') && added != "E" {
		events = triage.M("cure.trace.events-by-key", triage.Sub(events))
	}
	return events
}
