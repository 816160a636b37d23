local h, added = redis.sha1hex(ARGV[1]), 0
for _, key in ipairs(KEYS) do
  local kind = redis.call('TYPE', key).ok
  if kind == 'string' then
    local k, m = string.match(redis.call('GETRANGE', key, 0, 31), '^CTBF1 [01] (%d%d) (%d+) ')
    if k and tonumber(m) > 0 then
      local x, y = tonumber('0x' .. h:sub(1, 12)) % m, tonumber('0x' .. h:sub(13, 24)) % m
      for i = 1, tonumber(k) do
        redis.call('SETBIT', key, 256 + x, 1)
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
