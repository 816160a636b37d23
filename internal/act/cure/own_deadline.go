package cure

import (
	"context"
	"encoding/binary"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// valuesRead are searched for a deadline. Keys that are extended together are written alike.
	valuesRead = 4
	// bytesRead of each are searched, if the account may read only with GETRANGE.
	bytesRead = 1 << 20
	// clockSkew is how far the application's clock may be from Redis's.
	clockSkew = 2 * time.Second
)

var (
	unixTime = regexp.MustCompile(`\b\d{10}(\d{3})?\b`)
	// A lifetime must be named as one, or a row's own numbers would add up to the expiry by chance.
	lifetime = regexp.MustCompile(`(?i)(?:duration|ttl|expire|max_?age|life)\w*\W{1,4}(?:i:)?(\d{1,10})\b`)
)

// CheckOwnDeadline refuses keys whose values say when they expire. The application rebuilds those on time, whatever their TTL.
func (p *Planner) CheckOwnDeadline(ctx context.Context, m keyspace.Markers, locations []keyspace.Location) error {
	locations = locations[:min(len(locations), valuesRead)]
	ttls, err := p.Fleet.TTLs(ctx, locations)
	if err != nil {
		return err
	}
	values, err := p.readValues(ctx, m, locations)
	if err != nil {
		return err
	}
	for i, s := range locations {
		expiry := time.UnixMilli(s.Node.Millis(ttls[i].Expires))
		if !ttls[i].Expires.IsZero() && (packsDeadline(values[s]) || namesTime(values[s], expiry)) {
			return triage.Refuse("cure.no.own-deadline", triage.Key(s.Key))
		}
	}
	return nil
}

// readValues gives strings and hashes whole or, if the account may not read them so, the start of each string.
func (p *Planner) readValues(ctx context.Context, m keyspace.Markers, locations []keyspace.Location) (map[keyspace.Location]string, error) {
	entries, err := p.Fleet.Values(ctx, locations)
	if err != nil {
		return m.Heads(ctx, p.Fleet, locations, bytesRead)
	}
	values := map[keyspace.Location]string{}
	for _, e := range entries {
		values[e.Location] = strings.Join(e.Value.Parts, " ")
	}
	return values, nil
}

// packsDeadline reports whether the value is an entry of Rails 7.1 or later that expires: a signature, a byte for the type,
// and the time as a float, or -1. It need not match the TTL, which race_condition_ttl makes longer.
func packsDeadline(value string) bool {
	const signature, timeAt, timeEnd = "\x00\x11", 3, 11
	if len(value) < timeEnd || !strings.HasPrefix(value, signature) {
		return false
	}
	seconds := math.Float64frombits(binary.LittleEndian.Uint64([]byte(value[timeAt:timeEnd])))
	return seconds >= 1e9 && seconds < 1e10
}

// namesTime reports whether the value holds this time: by itself, or as a time and a lifetime, in seconds or milliseconds.
func namesTime(value string, expiry time.Time) bool {
	lifetimes := []time.Duration{0}
	for _, match := range lifetime.FindAllStringSubmatch(value, 8) {
		n, _ := strconv.Atoi(match[1])
		lifetimes = append(lifetimes, time.Duration(n)*time.Second, time.Duration(n)*time.Millisecond)
	}
	// Only the first and the last are tried: a list of rows has so many times that one would fit.
	times := unixTime.FindAllString(value, -1)
	if len(times) > 4 {
		times = slices.Delete(times, 2, len(times)-2)
	}
	return slices.ContainsFunc(times, func(digits string) bool {
		millis, _ := strconv.ParseInt((digits + "000")[:13], 10, 64)
		return slices.ContainsFunc(lifetimes, func(d time.Duration) bool { return time.UnixMilli(millis).Add(d).Sub(expiry).Abs() <= clockSkew })
	})
}
