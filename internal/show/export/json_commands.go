package export

import (
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

type jsonCommands struct {
	Heard     jsonValue      `json:"heard"`
	Window    jsonNumber     `json:"window_seconds"`
	HotKeys   []jsonReadKey  `json:"hot_keys"`
	Families  []jsonFamily   `json:"families"`
	Stampedes []jsonStampede `json:"stampedes"`
	Removals  []jsonRemoval  `json:"removals"`
}

type jsonReadKey struct {
	Key     string     `json:"key"`
	Reads   jsonNumber `json:"reads"`
	Exists  *bool      `json:"exists"`
	Expires *string    `json:"expires"`
	Rebuild jsonValue  `json:"rebuild_seconds"`
}

type jsonFamily struct {
	Family   string       `json:"family"`
	Role     *triage.Role `json:"role"`
	Reads    jsonNumber   `json:"reads"`
	Writes   jsonNumber   `json:"writes"`
	Fills    jsonValue    `json:"fills"`
	HitRate  jsonValue    `json:"hit_rate"`
	Unfilled jsonValue    `json:"lone_reads"`
	Unasked  jsonValue    `json:"lone_writes"`
}

type jsonStampede struct {
	Key     string `json:"key"`
	Time    string `json:"time"`
	Reads   int    `json:"reads"`
	Writes  int    `json:"writes"`
	Writers int    `json:"writers"`
}

type jsonRemoval struct {
	Time    string `json:"time"`
	Command string `json:"command"`
	Client  string `json:"client,omitempty"`
	Keys    int    `json:"keys,omitzero"`
	Family  string `json:"family,omitempty"`
}

// commandsJSON is nil for a sample without sampled commands.
func commandsJSON(p text.Printer, d *triage.Detail) *jsonCommands {
	if d == nil || d.Commands == nil {
		return nil
	}
	c := d.Commands
	return &jsonCommands{
		Heard:    jsonValue(c.Share()),
		Window:   jsonNumber(c.Window.Seconds()),
		HotKeys:  lists.Map(c.Hot, func(k triage.ReadKey) jsonReadKey { return readKeyJSON(p, k) }),
		Families: lists.Map(c.Families, func(f triage.FamilyCommands) jsonFamily { return familyJSON(p, f, c.Span) }),
		Stampedes: lists.Map(c.Stampedes, func(s triage.Stampede) jsonStampede {
			return jsonStampede{p.Key(s.Key), JSONTime(s.Last), s.Reads, s.Writes, s.Writers}
		}),
		Removals: lists.Map(c.Removals, func(r triage.Removal) jsonRemoval { return removalJSON(p, r) }),
	}
}

func readKeyJSON(p text.Printer, k triage.ReadKey) jsonReadKey {
	j := jsonReadKey{Key: p.Key(k.Key), Reads: jsonNumber(k.Reads)}
	if !k.Checked.IsZero() {
		j.Exists = new(!k.Absent)
	}
	if !k.Expires.IsZero() {
		j.Expires = new(JSONTime(k.Expires))
	}
	if k.Rebuild > 0 {
		j.Rebuild = jsonValue(triage.Of(k.Rebuild.Seconds()))
	}
	return j
}

func familyJSON(p text.Printer, f triage.FamilyCommands, span time.Duration) jsonFamily {
	seconds := triage.Of(span.Seconds())
	j := jsonFamily{
		Family: p.Pattern(f.Family), Reads: jsonNumber(f.Reads), Writes: jsonNumber(f.Writes), Fills: jsonValue(f.Fills), HitRate: jsonValue(f.HitRate),
		Unfilled: jsonValue(f.Unfilled.Over(seconds)), Unasked: jsonValue(f.Unasked.Over(seconds)),
	}
	if f.Role != triage.RoleUnknown {
		j.Role = &f.Role
	}
	return j
}

func removalJSON(p text.Printer, r triage.Removal) jsonRemoval {
	j := jsonRemoval{Time: JSONTime(r.At), Command: p.Words(r.Command), Client: p.Words(r.Client), Keys: r.Keys}
	if r.Family != "" {
		j.Family = p.Pattern(r.Family)
	}
	return j
}
