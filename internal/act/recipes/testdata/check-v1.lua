local kind = redis.call('TYPE', KEYS[1]).ok
if kind == 'none' then return 2 end
if kind ~= 'string' then
  local r = redis.pcall('BF.MEXISTS', KEYS[1], '__cachetriage:ready:1__', ARGV[1])
  if r[1] ~= 1 then return 2 end
  return r[2]
end
local k, m = string.match(redis.call('GETRANGE', KEYS[1], 0, 31), '^CTBF1 1 (%d%d) (%d+) ')
if not k or tonumber(m) == 0 then return 2 end
local h = redis.sha1hex(ARGV[1])
local x, y = tonumber('0x' .. h:sub(1, 12)) % m, tonumber('0x' .. h:sub(13, 24)) % m
for i = 1, tonumber(k) do
  if redis.call('GETBIT', KEYS[1], 256 + x) == 0 then return 0 end
  x, y = (x + y) % m, (y + i) % m
end
return 1
