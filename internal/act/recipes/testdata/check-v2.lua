local kind = redis.call('TYPE', KEYS[1]).ok
if kind == 'none' then return 2 end
if kind ~= 'string' then
  local r = redis.pcall('BF.MEXISTS', KEYS[1], '__cachetriage:ready:1__', ARGV[1])
  if r[1] ~= 1 then return 2 end
  return r[2]
end
local header = redis.call('GETRANGE', KEYS[1], 0, 31)
local ready, k, m = string.match(header, '^CTBF1 ([01]) (%d%d) (%d+) ')
local counting = string.find(header, ' C[12]')
if not k or tonumber(m) == 0 or not (ready == '1' or counting) then return 2 end
local h = redis.sha1hex(ARGV[1])
local x, y = tonumber('0x' .. h:sub(1, 12)) % m, tonumber('0x' .. h:sub(13, 24)) % m
for i = 1, tonumber(k) do
  local at, unit = 32 + math.ceil(m / 8) + math.floor(x / 2), 16 ^ (x % 2)
  local counted = counting and math.floor((redis.call('GETRANGE', KEYS[1], at, at):byte() or 0) / unit) % 16 > 0
  if not counted and redis.call('GETBIT', KEYS[1], 256 + x) == 0 then return 0 end
  x, y = (x + y) % m, (y + i) % m
end
return 1