package keyspace

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/act/recipes"
	"github.com/cachetriage/cachetriage/internal/shared/footprint"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// UsualMarkers are what applications and their libraries cache for "no such row".
var UsualMarkers = recipes.UsualMarkers()

// NamesMarker reports whether a key is a marker by its name, whatever it holds.
func NamesMarker(key string) bool { return strings.HasSuffix(key, recipes.MarkerKeySuffix) }

// Markers tells null markers from values. A marker's short TTL is all that lets a new row appear, so no cure lengthens it.
type Markers struct {
	Values []string
	// Reader is the command that the account may read a value with: "getrange", "get", or "" for neither.
	Reader string
}

// longest is the length of the longest marker, past which no value need be read.
func (m Markers) longest() (n int) {
	for _, value := range m.Values {
		n = max(n, len(value))
	}
	return n
}

// Heads returns at least the first n bytes of each key that holds a string. It makes the keys look read.
func (m Markers) Heads(ctx context.Context, f *Fleet, locations []Location, n int) (map[Location]string, error) {
	heads := map[Location]string{}
	if m.Reader == "" {
		return heads, nil
	}
	for batch := range slices.Chunk(locations, BatchSize) {
		replies, err := read(ctx, f, batch, func(p redis.Pipeliner, s Location) *redis.StringCmd {
			if m.Reader == "get" {
				return p.Get(ctx, s.Key)
			}
			return p.GetRange(ctx, s.Key, 0, int64(n-1))
		})
		if err != nil {
			return nil, err
		}
		for i, reply := range replies {
			if reply.Err() == nil {
				heads[batch[i]] = reply.Val()
			}
		}
	}
	return heads, nil
}

// Among returns those of the keys that hold a marker now. It makes the keys look read.
func (m Markers) Among(ctx context.Context, f *Fleet, locations []Location) (map[Location]bool, error) {
	found := map[Location]bool{}
	for batch := range slices.Chunk(locations, BatchSize) { // so that few whole values are held at once
		heads, err := m.Heads(ctx, f, batch, m.longest()+1)
		if err != nil {
			return nil, err
		}
		for _, s := range batch {
			head, isString := heads[s]
			found[s] = NamesMarker(s.Key) || isString && slices.Contains(m.Values, head)
		}
	}
	return found, nil
}

// Extend moves any earlier expiry to the deadline.
func (m Markers) Extend(s Location, deadline time.Time) Call {
	return m.ExtendWithin(s, deadline, 0, math.MaxInt64)
}

// ExtendWithin moves an expiry that lies between two of the server's times.
func (m Markers) ExtendWithin(s Location, deadline time.Time, from, to int64) Call {
	args := []any{s.Node.Millis(deadline), from, to, strings.ToUpper(m.Reader), strconv.Itoa(m.longest())}
	for _, value := range m.Values {
		args = append(args, value)
	}
	return extendScript.On(s, args...)
}

// extendScript (deadline, from, to, reader, longest, marker…) moves an expiry that lies between from and to, and only ever later.
var extendScript = NewScript(footprint.Counts{triage.Hits: 3, triage.Changes: 1, triage.RedisOps: 7}, `
local left = redis.call('PTTL', key)
if left == -1 then return NO_TTL end
if left <= 0 then return ABSENT end
if now + left < tonumber(ARGV[3]) or now + left > tonumber(ARGV[4]) then return OTHER end
if clock() + left + 2 >= tonumber(ARGV[2]) then return UNCHANGED end
if ARGV[5] ~= '' and redis.call('TYPE', key).ok == 'string' then
  local head = ARGV[5] == 'GET' and redis.call('GET', key) or redis.call('GETRANGE', key, 0, ARGV[6])
  for i = 7, #ARGV do
    if head == ARGV[i] then return MARKER end
  end
end
redis.call('PEXPIREAT', key, ARGV[2])
return DONE`)
