package drill

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	lastFirstID = math.MaxInt64 - maxCount
	// guessedLargest puts the absent ids above most tables' and still inside an INT.
	guessedLargest = 1_000_000_000
	// nextRows is the least distance from the largest id: a marker just above it would hide a new row.
	nextRows = 10_000
)

var uuidForm = regexp.MustCompile(`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)

// absentIDs chooses ids that look valid and have no row, and says on what grounds.
// It also returns one id that has a row, if it learns of any.
func (d *Drill) absentIDs(ctx context.Context) (ids []string, existing string, why triage.Msg, err error) {
	existing = d.subject.id
	var largest string
	if d.subject.family.IDs != "" {
		largest, err = d.meter.largestID(ctx, d.subject.family.IDs)
		if err != nil && d.opts.FirstID == 0 {
			return nil, "", why, fmt.Errorf("the ids query failed, so give --first-id: %w", err)
		}
		if existing == "" {
			existing = largest
		}
	}
	n, notNumber := strconv.ParseInt(largest, 10, 64)
	like, notNumbered := strconv.ParseInt(existing, 10, 64)
	first := d.opts.FirstID
	d.surelyAbsent = notNumber == nil || first == 0 && uuidForm.MatchString(existing)
	switch {
	case first != 0 && notNumber == nil && first-nextRows < n:
		return nil, "", why, fmt.Errorf("--first-id must be at least %d above the table's largest id, %d, or a null marker could hide a new row", nextRows, n)
	case first != 0:
		why = triage.M("drill.ids.given")
	case uuidForm.MatchString(existing):
		return randomUUIDs(d.opts.Count), existing, triage.M("drill.ids.uuids"), nil
	case existing != "" && notNumbered != nil:
		return nil, "", why, triage.Refuse("drill.ids.unknown-form", triage.ID(existing))
	case notNumber == nil:
		first, why = farAbove(n), triage.M("drill.ids.above", triage.ID(largest))
	default:
		first, why = farAbove(max(like, guessedLargest)), triage.M("drill.ids.guessed")
	}
	for i := range int64(d.opts.Count) {
		ids = append(ids, strconv.FormatInt(first+i, 10))
	}
	return ids, existing, why, nil
}

// farAbove returns an id near twice the largest that still fits the column's likely type.
// It is random, so that the markers of an earlier drill do not answer for this one.
func farAbove(largest int64) int64 {
	largest = min(max(largest, 0), lastFirstID-2)
	room := lastFirstID - largest
	if inInt := math.MaxInt32 - maxCount - largest; inInt > 2*nextRows {
		room = inInt
	}
	distance := min(max(largest, nextRows), room/2)
	return largest + distance + rand.Int64N(min(max(distance, 4*nextRows), room-distance))
}

func randomUUIDs(n int) []string {
	ids := make([]string, n)
	for i := range ids {
		ids[i] = fmt.Sprintf("%08x-%04x-4%03x-8%03x-%012x",
			rand.Uint32(), rand.N(1<<16), rand.N(1<<12), rand.N(1<<12), rand.Int64N(1<<48))
	}
	return ids
}
