local key = KEYS[1]
if redis.call('TYPE', key).ok ~= 'string' then return 0 end
local k, m = string.match(redis.call('GETRANGE', key, 0, 31), '^CTBF1 0 (%d%d) (%d+) C2')
if not k or tonumber(m) == 0 then return 0 end
local h, lowered, permanent = redis.sha1hex(ARGV[1]), {}, true
local x, y = tonumber('0x' .. h:sub(1, 12)) % m, tonumber('0x' .. h:sub(13, 24)) % m
for i = 1, tonumber(k) do
  local at, unit = 32 + math.ceil(m / 8) + math.floor(x / 2), 16 ^ (x % 2)
  local pair = lowered[at] or redis.call('GETRANGE', key, at, at):byte() or 0
  local count = math.floor(pair / unit) % 16
  if count == 0 then return 0 end
  if count < 15 then lowered[at] = pair - unit end
  permanent = permanent and redis.call('GETBIT', key, 256 + x) == 1
  x, y = (x + y) % m, (y + i) % m
end
if permanent then return 0 end
for at, pair in pairs(lowered) do redis.call('SETRANGE', key, at, string.char(pair)) end
return 1