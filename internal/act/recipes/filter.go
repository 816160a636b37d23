package recipes

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// BloomCheckLua asks the filter KEYS[1] about the id ARGV[1]. It answers 0 for "certainly absent", 1 for "perhaps present",
// 2 for "no usable filter" and 3 for "not added, but perhaps a new row". Refuse a request only on 0.
const BloomCheckLua = `local key, id = KEYS[1], ARGV[1]
local number = id:find('^%d+$') and tonumber(id)
-- Names this run of the server as a primary. It is empty on a replica, and without the right to INFO.
local function tenure()
  local replication, server = redis.pcall('INFO', 'replication'), redis.pcall('INFO', 'server')
  if type(replication) ~= 'string' or type(server) ~= 'string' or not replication:find('role:master', 1, true) then return '' end
  local run = server:match('run_id:(%x+)')
    or server:match('process_id:(%d+)') .. '-' .. math.floor(server:match('server_time_usec:(%d+)') / 1e6) - server:match('uptime_in_seconds:(%d+)')
  return redis.sha1hex(run .. (replication:match('master_replid2:(%x+)') or ''))
end
local kind = redis.call('TYPE', key).ok
if kind == 'none' then return 2 end
if kind ~= 'string' then
  local function marked(mark)
    local r = redis.call('BF.MEXISTS', key, '__cachetriage:1:' .. mark, '__cachetriage:2:' .. mark, '__cachetriage:3:' .. mark)
    return r[1] + r[2] + r[3] == 3
  end
  local r = redis.pcall('BF.MEXISTS', key, '__cachetriage:ready:1__', id)
  if r[1] ~= 1 then return 2 end
  if r[2] == 1 then return 1 end
  if marked('tied') and not marked(tenure()) then return 2 end
  return number and marked(string.format('%.1e', number)) and 3 or 0
end
local header = redis.call('GETRANGE', key, 0, 31)
local ready, k, m = string.match(header, '^CTBF1 ([01]) (%d%d) (%d+) ')
local counting = string.find(header, ' C[12]')
if not k or tonumber(m) == 0 or not (ready == '1' or counting) then return 2 end
local h, counters = redis.sha1hex(id), 32 + math.ceil(m / 8)
local x, y = tonumber('0x' .. h:sub(1, 12)) % m, tonumber('0x' .. h:sub(13, 24)) % m
for i = 1, tonumber(k) do
  local at, unit = counters + math.floor(x / 2), 16 ^ (x % 2)
  local counted = counting and math.floor((redis.call('GETRANGE', key, at, at):byte() or 0) / unit) % 16 > 0
  if not counted and redis.call('GETBIT', key, 256 + x) == 0 then
    local seal = counters + (counting and math.ceil(m / 2) or 0)
    local tie, from, to = string.match(redis.call('GETRANGE', key, seal, -1) or '', '^(%x*) +(%d+) (%d+)$')
    if not tie then return 0 end
    if tie ~= '' and tie ~= tenure() then return 2 end
    return number and number >= tonumber(from) and number < tonumber(to) and 3 or 0
  end
  x, y = (x + y) % m, (y + i) % m
end
return 1`

// BloomAddLua adds the id ARGV[1] to the live filter KEYS[1] and to the one being built, KEYS[2].
// It creates neither, deletes one that cannot take the id, and answers how many filters took the id.
const BloomAddLua = `local id, added = ARGV[1], 0
local number = id:find('^%d+$') and tonumber(id)
-- The ids that pass as new reach this far, once this one exists.
local reach = number and math.floor(number + math.max(number / 4, 1000)) + 1
local function addToString(key, header)
  local k, m = string.match(header, '^CTBF1 [01] (%d%d) (%d+) ')
  if not k or tonumber(m) == 0 then return end
  local h, counters = redis.sha1hex(id), 32 + math.ceil(m / 8)
  local x, y = tonumber('0x' .. h:sub(1, 12)) % m, tonumber('0x' .. h:sub(13, 24)) % m
  for i = 1, tonumber(k) do
    if string.find(header, ' C2') then
      local at, unit = counters + math.floor(x / 2), 16 ^ (x % 2)
      local pair = redis.call('GETRANGE', key, at, at):byte() or 0
      if math.floor(pair / unit) % 16 < 15 then redis.call('SETRANGE', key, at, string.char(pair + unit)) end
    else
      redis.call('SETBIT', key, 256 + x, 1)
    end
    x, y = (x + y) % m, (y + i) % m
  end
  added = added + 1
  local at = counters + (string.find(header, ' C%d') and math.ceil(m / 2) or 0) + 62
  local to = number and tonumber(redis.call('GETRANGE', key, at, at + 19))
  if to and number < to and to < reach and reach < 1e20 then redis.pcall('SETRANGE', key, at, string.format('%020.0f', reach)) end
end
local function addToBF(key)
  local function insert(...)
    for _, r in ipairs(redis.call('BF.INSERT', key, 'NOCREATE', 'ITEMS', ...)) do assert(type(r) ~= 'table') end
  end
  local function marks(n)
    local mark = string.format('%.1e', n)
    return '__cachetriage:1:' .. mark, '__cachetriage:2:' .. mark, '__cachetriage:3:' .. mark
  end
  local function marked(n) return table.concat(redis.call('BF.MEXISTS', key, marks(n))) == '111' end
  insert(id)
  added = added + 1
  if not number or not marked(number) then return end
  local n = reach
  while n > number and not marked(n) do
    local mark = marks(n)
    insert(marks(n))
    repeat n = n / 1.01 until marks(n) ~= mark
  end
end
for _, key in ipairs(KEYS) do
  local kind = redis.call('TYPE', key).ok
  local header = kind == 'string' and redis.call('GETRANGE', key, 0, 31)
  local add = header and addToString or (kind == 'MBbloom--' or kind == 'bloomfltr') and addToBF
  -- A filter that lacks the id would refuse its row. Deleting works on a full server too.
  if add and not pcall(add, key, header) and redis.pcall('UNLINK', key) ~= 1 then redis.call('DEL', key) end
end
return added`

// BloomRemoveLua takes the id ARGV[1] out of the live filter KEYS[1], if that was built with --deletable.
// It answers 1 if it did, and 0 if not.
const BloomRemoveLua = `local key = KEYS[1]
if redis.call('TYPE', key).ok ~= 'string' then return 0 end
local k, m = string.match(redis.call('GETRANGE', key, 0, 31), '^CTBF1 0 (%d%d) (%d+) C2')
if not k or tonumber(m) == 0 then return 0 end
local h, lowered, permanent, counted = redis.sha1hex(ARGV[1]), {}, true, true
local x, y = tonumber('0x' .. h:sub(1, 12)) % m, tonumber('0x' .. h:sub(13, 24)) % m
for i = 1, tonumber(k) do
  local at, unit = 32 + math.ceil(m / 8) + math.floor(x / 2), 16 ^ (x % 2)
  local pair = lowered[at] or redis.call('GETRANGE', key, at, at):byte() or 0
  local count, set = math.floor(pair / unit) % 16, redis.call('GETBIT', key, 256 + x) == 1
  if count == 0 and not set then
    -- The id is not in the filter. The next such id might lower a real one's counters, so take no more removes.
    redis.call('SETRANGE', key, 23, '1')
    return 0
  end
  if count > 0 and count < 15 then lowered[at] = pair - unit end
  permanent, counted = permanent and set, counted and count > 0
  x, y = (x + y) % m, (y + i) % m
end
if permanent or not counted then return 0 end
for at, pair in pairs(lowered) do redis.call('SETRANGE', key, at, string.char(pair)) end
return 1`

var (
	bloomCheck  = redis.NewScript(BloomCheckLua)
	bloomAdd    = redis.NewScript(BloomAddLua)
	bloomRemove = redis.NewScript(BloomRemoveLua)
)

// Filter reads and feeds the bloom filter that `cachetriage fix bloom` builds.
// Ids are hashed as bytes, so spell each one way: "7", never "007".
type Filter struct {
	Redis         redis.UniversalClient
	Key, Building string

	askAgainAt atomic.Int64 // Unix nanoseconds
	lostAdds   atomic.Int64 // since the filter was last taken away
}

// The check's answers, beside 1 for "perhaps present".
const filterAbsent, filterUnusable, filterNew = 0, 2, 3

// Guard refuses ids that the filter rules out. It goes inside Cache.Read, where only misses pay for it.
func (f *Filter) Guard(next Load) Load {
	return func(ctx context.Context, id string) ([]byte, error) {
		answer := f.check(ctx, id)
		if answer == filterAbsent {
			return nil, ErrNotFound
		}
		row, err := next(ctx, id)
		if answer == filterNew && err == nil {
			// Its writer did not add it. Adding it lets the ids after it pass too.
			_ = f.Add(ctx, id)
		}
		return row, err
	}
}

// MayExist is false only when a complete filter says that the id was never added.
func (f *Filter) MayExist(ctx context.Context, id string) bool {
	return f.check(ctx, id) != filterAbsent
}

func (f *Filter) check(ctx context.Context, id string) int {
	if f.lostAdds.Load() > 0 || time.Now().UnixNano() < f.askAgainAt.Load() {
		return filterUnusable
	}
	answer, err := bloomCheck.Run(ctx, f.Redis, []string{f.Key}, id).Int()
	if err != nil || answer == filterUnusable {
		// Asking for an absent filter is a miss itself: do it once a second, not once a request.
		f.askAgainAt.Store(time.Now().Add(time.Second).UnixNano())
		return filterUnusable
	}
	return answer
}

// Add records a new row: call it after the INSERT commits. An error needs no retry. The filter is
// then taken away as soon as Redis answers, and every id passes until the next build.
func (f *Filter) Add(ctx context.Context, id string) error {
	ctx = context.WithoutCancel(ctx) // The row exists, even if its request has ended.
	err := bloomAdd.Run(ctx, f.Redis, []string{f.Key, f.Building}, id).Err()
	if err != nil && f.lostAdds.Add(1) == 1 {
		go f.takeAway(ctx)
	}
	return err
}

func (f *Filter) takeAway(ctx context.Context) {
	for {
		lost := f.lostAdds.Load()
		err := f.Redis.Del(ctx, f.Key, f.Building).Err()
		if errors.Is(err, redis.ErrClosed) || err == nil && f.lostAdds.CompareAndSwap(lost, 0) {
			return
		}
		time.Sleep(200 * time.Millisecond)
	}
}

// Remove forgets a deleted row, in a filter that was built with --deletable. Call it once, after a DELETE that
// removed the row has committed. A filter that is asked to remove an id that it lacks takes no more removes.
func (f *Filter) Remove(ctx context.Context, id string) error {
	return bloomRemove.Run(ctx, f.Redis, []string{f.Key}, id).Err()
}
