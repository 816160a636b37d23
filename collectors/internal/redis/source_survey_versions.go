package redis

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/lists"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const maxVersioned = 4

// versionSample is the sampled keys that have no TTL and a version in their names, by stem and version.
type versionSample map[string]map[float64]*versionKeys

type versionKeys struct {
	example      string
	sampled      int
	keys         float64
	sized, bytes float64
}

func (all versionSample) add(k *sampledKey, weight float64) {
	if k.expires != 0 {
		return
	}
	stem, version, ok := keyname.Version(k.key)
	if !ok {
		return
	}
	if all[stem] == nil {
		all[stem] = map[float64]*versionKeys{}
	}
	v := cmp.Or(all[stem][version], &versionKeys{example: k.key})
	all[stem][version] = v
	v.sampled++
	v.keys += weight
	if k.bytes.OK {
		v.sized += weight
		v.bytes += weight * k.bytes.V
	}
}

func (all versionSample) estimate() (list []triage.Versioned) {
	for stem, versions := range all {
		if len(versions) < 2 {
			continue
		}
		newest := slices.Max(slices.Collect(maps.Keys(versions)))
		row := triage.Versioned{Stem: stem, Newest: versions[newest].example, Versions: len(versions)}
		var sized, bytes float64
		for version, v := range versions {
			row.Sampled += v.sampled
			row.Keys += v.keys
			if version != newest {
				row.Older += v.keys
				sized += v.sized
				bytes += v.bytes
			}
		}
		row.OlderBytes = triage.Of(bytes / sized * row.Older)
		list = append(list, row)
	}
	slices.SortFunc(list, func(a, b triage.Versioned) int {
		return cmp.Or(cmp.Compare(b.Older, a.Older), cmp.Compare(a.Stem, b.Stem))
	})
	return lists.First(list, maxVersioned)
}
