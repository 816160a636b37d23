package bloom

import (
	"cmp"
	"context"
	"crypto/rand"
	"math/bits"
	"slices"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/redis/go-redis/v9"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/act/recipes"
	"github.com/cachetriage/cachetriage/internal/shared/footprint"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	// uploadSize bytes of a bitmap keep a script to about a millisecond.
	uploadSize = 64 << 10
	// insertSize ids go in one BF.INSERT.
	insertSize = 2500
	// maxRemembered ids (80 MB) of a BF.* filter need not be sent again in the second pass; later ones are.
	// A deletable filter remembers as many as it has room for, since an id that is sent again can never be removed.
	maxRemembered = 10_000_000
)

// isFilterLua knows the types of RedisBloom and of Valkey.
const isFilterLua = "local function isFilter(kind) return kind == 'MBbloom--' or kind == 'bloomfltr' end\n"

// ownerLua says whose a filter is: none, other, ours, or ours and deletable. A BF.* filter has no header, so ours holds two marks; one so full that it holds everything is not ours.
// A server's refusal to look is an error, and never "not ours".
const ownerLua = isFilterLua + `local function owner(key)
  local kind = redis.call('TYPE', key).ok
  if kind == 'none' then return 'none' end
  if kind == 'string' then
    local header = redis.call('GETRANGE', key, 0, 31)
    return header:sub(1, 6) ~= 'CTBF1 ' and 'other' or header:find(' C%d') and 'deletable' or 'ours'
  end
  if not isFilter(kind) then return 'other' end
  local r = redis.call('BF.MEXISTS', key, '` + recipes.BloomReadyItem + `', '` + builtItem + `', '__a', '__b', '__c', '__d', '__e', '__f', '__g', '__h')
  if r[1] ~= 1 or r[2] ~= 1 then return 'other' end
  for i = 3, 10 do
    if r[i] == 0 then return 'ours' end
  end
  return 'other'
end
`

const builtItem = "__cachetriage:built:1__"

// mineLua goes on only if KEYS[1] is still the build that ARGV[2] marks: by its header, or by three items.
const mineLua = isFilterLua + `local kind, mark = redis.call('TYPE', key).ok, ARGV[2]
if kind == 'none' then return ABSENT end
if kind == 'string' then
  local switchedOff = redis.call('GETRANGE', key, 0, 31):gsub('^CTBF1 1', 'CTBF1 0'):gsub(' C%d', ' C0')
  if switchedOff ~= mark then return ABSENT end
elseif not isFilter(kind) then
  return ABSENT
else
  local r = redis.call('BF.MEXISTS', key, mark .. 1, mark .. 2, mark .. 3)
  if r[1] ~= 1 or r[2] ~= 1 or r[3] ~= 1 then return ABSENT end
end
`

var (
	filterCost = footprint.Counts{triage.Hits: 2, triage.RedisOps: 5}
	// renewLua is why a build that is killed leaves nothing for long.
	renewLua = "local function renew() redis.call('PEXPIREAT', key, string.format('%.0f', now + " + strconv.FormatInt(buildLife.Milliseconds(), 10) + ")) end\n"

	// reserveBitmapScript (header, last byte) allocates the whole string at once, so that Redis adds no slack to it.
	reserveBitmapScript = keyspace.NewScript(filterCost, renewLua+`
if redis.call('PTTL', key) ~= -2 then return OTHER end
renew()
redis.call('SETRANGE', key, ARGV[3], '\0')
renew()
redis.call('SETRANGE', key, 0, ARGV[2])
return DONE`)

	// reserveBFScript (mark, error rate, capacity)
	reserveBFScript = keyspace.NewScript(filterCost, renewLua+`
if redis.call('PTTL', key) ~= -2 then return OTHER end
renew()
redis.call('BF.RESERVE', key, ARGV[3], ARGV[4])
renew()
redis.call('BF.INSERT', key, 'NOCREATE', 'ITEMS', ARGV[2] .. 1, ARGV[2] .. 2, ARGV[2] .. 3)
return DONE`)

	renewScript = keyspace.NewScript(filterCost, renewLua+mineLua+`renew() return DONE`)

	// uploadScript (header, offset, bytes) keeps the bits that writers have set there meanwhile.
	uploadScript = keyspace.NewScript(filterCost, renewLua+mineLua+`
local at, ours = tonumber(ARGV[3]), ARGV[4]
local theirs = redis.call('GETRANGE', key, at, at + #ours - 1)
local merged = theirs:find('[^%z]') and {} or nil
if merged then
  local from = 1
  for i, byte in theirs:gmatch('()([^%z])') do
    merged[#merged + 1] = ours:sub(from, i - 1) .. string.char(bit.bor(ours:byte(i), byte:byte()))
    from = i + 1
  end
  ours = table.concat(merged) .. ours:sub(from)
end
redis.call('SETRANGE', key, at, ours)
renew()
return DONE`)

	// readyScript (mark, the state's offset, the seal's offset, the seal) or (mark, the seal's items) seals the
	// building key and sets its ready mark. No application checks that key.
	readyScript = keyspace.NewScript(filterCost, mineLua+`
if kind == 'string' then
  redis.call('SETRANGE', key, ARGV[4], ARGV[5])
  redis.call('SETRANGE', key, ARGV[3], '1')
else
  redis.call('BF.INSERT', key, 'NOCREATE', 'ITEMS', '`+builtItem+`', '`+recipes.BloomReadyItem+`', unpack(ARGV, 3))
end
return DONE`)

	// swapScript (mark) renames the building key to KEYS[2]. RENAME carries the TTL along.
	swapScript = keyspace.NewScript(filterCost, ownerLua+mineLua+`
if owner(KEYS[2]) == 'other' then return OTHER end
redis.call('RENAME', key, KEYS[2])
redis.call('PERSIST', KEYS[2])
return DONE`)

	// allowRemovesScript (mark) leaves alone a filter that has been switched off meanwhile.
	allowRemovesScript = keyspace.NewScript(filterCost, mineLua+`
local at = `+strconv.Itoa(recipes.DeletableStateOffset)+`
if redis.call('GETRANGE', key, at, at) == '1' then redis.call('SETRANGE', key, at, '2') end
return DONE`)

	discardScript = keyspace.NewScript(filterCost, mineLua+`redis.call('UNLINK', key) return DONE`)

	// switchOffScript puts a bitmap that is off in the place of a BF.* filter, out of which nothing can be taken.
	// A full server refuses that write and the others, but lets the filter be deleted.
	switchOffScript = keyspace.NewScript(filterCost, ownerLua+`
local whose = owner(key)
if whose == 'none' then return ABSENT end
if whose == 'other' then return OTHER end
local write = {'SET', key, '`+string(recipes.Bloom{Hashes: 1, Bits: 64}.Header())+`'}
if redis.call('TYPE', key).ok == 'string' then
  local state = whose == 'deletable' and `+strconv.Itoa(recipes.DeletableStateOffset)+` or `+strconv.Itoa(recipes.BloomReadyOffset)+`
  if redis.call('GETRANGE', key, state, state) == '0' then return UNCHANGED end
  write = {'SETRANGE', key, state, '0'}
end
if not pcall(redis.call, unpack(write)) then redis.call('UNLINK', key) end
return DONE`)

	// addScript (id) is the writers' own script, for the ids that the second pass finds.
	addScript = keyspace.NewScript(filterCost, "local ARGV = {ARGV[2]}\n"+recipes.BloomAddLua)
)

// SwitchOff makes a filter that the tool built let every id pass.
func SwitchOff(filter keyspace.Location) keyspace.Call { return switchOffScript.On(filter) }

// build is a filter under construction. A bitmap is filled here and sent whole; a BF.* filter is filled on the server.
type build struct {
	bloomPlan
	fleet   *keyspace.Fleet
	at      keyspace.Location
	mark    string
	bitmap  []byte   // nil for BF.*
	sent    []uint64 // hashes of the ids in a BF.* or deletable filter, sorted once it is finished
	renewed time.Time
	largest float64 // of the ids, if they are numbers
}

func (b bloomPlan) reserve(ctx context.Context, f *keyspace.Fleet) (*build, error) {
	filter := &build{bloomPlan: b, fleet: f, at: keyspace.Location{Node: b.live.Node, Key: b.building}, mark: "__cachetriage:" + rand.Text(), renewed: time.Now()}
	s, args := reserveBFScript, []any{strconv.FormatFloat(b.errorRate, 'f', -1, 64), b.capacity}
	if b.format == formatBitmap {
		filter.size.Built = time.Now()
		filter.bitmap, filter.mark = filter.size.Empty(), string(filter.size.Header())
		s, args = reserveBitmapScript, []any{b.size.Len() + recipes.SealLen - 1}
	}
	a, err := f.WriteOne(ctx, s.On(filter.at, append([]any{filter.mark}, args...)...))
	if err == nil && a != keyspace.Done {
		err = triage.Refuse("cure.no.building", triage.Pattern(b.building), triage.Duration(buildLife))
	}
	return filter, err
}

// run runs a script that first checks that the build is still there.
func (b *build) run(ctx context.Context, s *keyspace.Script, args ...any) error {
	a, err := b.fleet.WriteOne(ctx, s.On(b.at, append([]any{b.mark}, args...)...).With(b.live.Key))
	switch {
	case err != nil:
		return err
	case a == keyspace.Mismatch:
		return triage.Refuse("cure.no.not-ours", triage.Pattern(b.live.Key))
	case a != keyspace.Done:
		return triage.Refuse("cure.no.build-lost", triage.Pattern(b.at.Key))
	}
	b.renewed = time.Now()
	return nil
}

func (b *build) add(ctx context.Context, ids []string) error {
	if b.bitmap == nil || time.Since(b.renewed) > time.Second {
		if err := b.run(ctx, renewScript); err != nil {
			return err
		}
	}
	if err := b.at.Node.RoomFor(0); err != nil {
		return err
	}
	if b.admitsNew && len(ids) > 0 {
		b.largest, _ = strconv.ParseFloat(ids[len(ids)-1], 64) // They are integers, in order.
	}
	for _, id := range ids {
		if b.bitmap != nil {
			b.size.Add(b.bitmap, []byte(id))
		}
		if b.bitmap == nil && len(b.sent) < maxRemembered || b.deletable && len(b.sent) < b.capacity {
			b.sent = append(b.sent, xxhash.Sum64String(id))
		}
	}
	if b.bitmap != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, keyspace.ReadLimit)
	defer cancel()
	for batch := range slices.Chunk(ids, insertSize) {
		args := []any{"bf.insert", b.at.Key, "nocreate", "items"}
		for _, id := range batch {
			args = append(args, id)
		}
		replies, err := b.at.Node.Client().Do(ctx, args...).Slice()
		// A full filter refuses ids one by one.
		for _, reply := range replies {
			refused, _ := reply.(error)
			err = cmp.Or(err, refused)
		}
		if err != nil {
			return b.at.Node.Explain(err)
		}
	}
	return nil
}

// finish sends what is left, checks the server's own count and marks the filter ready.
func (b *build) finish(ctx context.Context, loaded int) error {
	slices.Sort(b.sent)
	want := 0
	for at := recipes.BloomHeaderLen; at < len(b.bitmap); at += uploadSize {
		chunk := b.bitmap[at:min(at+uploadSize, len(b.bitmap))]
		if err := b.run(ctx, uploadScript, at, chunk); err != nil {
			return err
		}
		for _, octet := range chunk {
			want += bits.OnesCount8(octet)
		}
	}
	if b.bitmap == nil {
		// It does not count an id that it seemed to hold already.
		want = int(float64(min(loaded, b.distinctSent()))*(1-3*b.errorRate)) - 5
	}
	have, err := b.held(ctx)
	if err != nil {
		return err
	}
	if have < want {
		return triage.Refuse("cure.no.build-lost", triage.Pattern(b.at.Key))
	}
	if err := b.at.Node.RoomFor(0); err != nil {
		return err
	}
	seal, err := b.seal(ctx)
	if err != nil {
		return err
	}
	if b.bitmap != nil {
		return b.run(ctx, readyScript, b.size.StateOffset(), b.size.Len(), seal.Bytes())
	}
	var items []any
	for _, item := range seal.Items() {
		items = append(items, item)
	}
	return b.run(ctx, readyScript, items...)
}

func (b *build) seal(ctx context.Context) (seal recipes.Seal, err error) {
	if b.admitsNew {
		seal.AdmitAfter(b.largest)
	}
	if !b.tied {
		return seal, nil
	}
	ctx, cancel := context.WithTimeout(ctx, keyspace.ReadLimit)
	defer cancel()
	info, err := b.at.Node.Client().Info(ctx).Result()
	if err != nil {
		return seal, b.at.Node.Explain(err)
	}
	seal.Tenure = recipes.Tenure(info)
	if seal.Tenure == "" {
		return seal, triage.Refuse("cure.no.tenure", triage.Name(b.at.Node.Addr))
	}
	return seal, nil
}

func (b *build) distinctSent() int {
	b.sent = slices.Compact(b.sent)
	return len(b.sent)
}

// held is the server's count: of a bitmap's bits, or of a BF.* filter's items.
func (b *build) held(ctx context.Context) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, keyspace.ReadLimit)
	defer cancel()
	client := b.at.Node.Client()
	if b.bitmap != nil {
		n, err := client.BitCount(ctx, b.at.Key, &redis.BitCount{Start: recipes.BloomHeaderLen, End: -1}).Result()
		return int(n), b.at.Node.Explain(err)
	}
	info, err := client.Do(ctx, "bf.info", b.at.Key).Slice()
	for i := 1; i < len(info); i += 2 {
		if n, ok := info[i].(int64); ok && info[i-1] == "Number of items inserted" {
			return int(n), nil
		}
	}
	return 0, b.at.Node.Explain(err)
}

// check asks the building key about ids, with the script that applications use.
func (b *build) check(ctx context.Context, ids []string) (keyspace.Answers, error) {
	calls := make([]keyspace.Call, len(ids))
	for i, id := range ids {
		calls[i] = checkScript.On(b.at, id)
	}
	return b.fleet.Write(ctx, calls...)
}

// checkScript (id) answers absent or done as the applications' check answers 0 or 1.
var checkScript = keyspace.NewScript(filterCost, "local ARGV = {ARGV[2]}\n"+recipes.BloomCheckLua)

func (b *build) swap(ctx context.Context) error { return b.run(ctx, swapScript) }

// catchUp adds to the live filter the ids that the first pass did not see.
func (b *build) catchUp(ctx context.Context, ids []string) error {
	var calls []keyspace.Call
	for _, id := range ids {
		var seen bool
		// In a deletable filter, an id that passes by chance would be refused once the ids that share its counters are removed.
		if b.bitmap != nil && !b.deletable {
			seen = b.size.Has(b.bitmap, []byte(id))
		} else {
			_, seen = slices.BinarySearch(b.sent, xxhash.Sum64String(id))
		}
		if !seen {
			calls = append(calls, addScript.On(b.live, id))
		}
	}
	answers, err := b.fleet.Write(ctx, calls...)
	if err == nil && answers.Count(keyspace.Absent) > 0 {
		return triage.Refuse("cure.no.filter-gone", triage.Pattern(b.live.Key))
	}
	return err
}

// allowRemoves comes last: until the second pass has ended, the filter may lack an id that a writer is about to remove.
// If the live key is gone or is another build's by now, there is nothing to allow.
func (b *build) allowRemoves(ctx context.Context) error {
	_, err := b.fleet.WriteOne(ctx, allowRemovesScript.On(b.live, b.mark))
	return err
}

func (b *build) discard(ctx context.Context) {
	ctx, cancel := cure.CleanupContext(ctx)
	defer cancel()
	_ = b.run(ctx, discardScript) // It expires by itself.
}
