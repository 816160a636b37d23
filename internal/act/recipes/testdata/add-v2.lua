local h, added = redis.sha1hex(ARGV[1]), 0
for _, key in ipairs(KEYS) do
  local kind = redis.call('TYPE', key).ok
  if kind == 'string' then
    local header = redis.call('GETRANGE', key, 0, 31)
    local k, m = string.match(header, '^CTBF1 [01] (%d%d) (%d+) ')
    if k and tonumber(m) > 0 then
      local x, y = tonumber('0x' .. h:sub(1, 12)) % m, tonumber('0x' .. h:sub(13, 24)) % m
      for i = 1, tonumber(k) do
        if string.find(header, ' C2') then
          local at, unit = 32 + math.ceil(m / 8) + math.floor(x / 2), 16 ^ (x % 2)
          local pair = redis.call('GETRANGE', key, at, at):byte() or 0
          if math.floor(pair / unit) % 16 < 15 then redis.call('SETRANGE', key, at, string.char(pair + unit)) end
        else
          redis.call('SETBIT', key, 256 + x, 1)
        end
        x, y = (x + y) % m, (y + i) % m
      end
      added = added + 1
    end
  elseif kind == 'MBbloom--' or kind == 'bloomfltr' then
    local r = redis.call('BF.INSERT', key, 'NOCREATE', 'ITEMS', ARGV[1])
    if type(r[1]) == 'table' then return r[1] end
    added = added + 1
  end
end
return added