-- One stream's size, and how far each group has come, at one moment. No entry's fields are returned.
-- Counts the entries that the group ARGV[1] has yet to read, up to a count and a size.
local stream, ours, count, bytes = KEYS[1], ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])

local function named(facts)
  local values = {}
  for i = 1, #facts, 2 do values[facts[i]] = facts[i + 1] end
  return values
end

local function count_after(id)
  local counted = 0
  while counted < count and bytes > 0 do
    local entries = redis.call('XRANGE', stream, '(' .. id, '+', 'COUNT', 8)
    counted = counted + #entries
    if #entries < 8 then return counted, 1 end
    for _, entry in ipairs(entries) do
      for _, part in ipairs(entry[2]) do bytes = bytes - #part end
    end
    id = entries[#entries][1]
  end
  return counted, 0
end

if redis.call('TYPE', stream).ok == 'none' then return {0, 0, '', {}, 0, 1} end

local info = named(redis.call('XINFO', 'STREAM', stream))
local first = info['first-entry'] and info['first-entry'][1] or ''
local groups, unread, exact = {}, info.length, 1

for i, facts in ipairs(redis.call('XINFO', 'GROUPS', stream)) do
  local group = named(facts)
  local delivered = group['last-delivered-id']
  local oldest = redis.call('XPENDING', stream, group.name, '-', '+', 1)[1]
    or redis.call('XRANGE', stream, '(' .. delivered, '+', 'COUNT', 1)[1]
  groups[i] = {group.name, group.pending, oldest and oldest[1] or '', delivered}

  if group.name == ours and #redis.call('XRANGE', stream, '-', delivered, 'COUNT', 1) > 0 then
    unread, exact = count_after(delivered)
    -- The server's own figure is missing on 6.2 and after XDEL, and can be too high after a trim.
    if exact == 0 and group.lag and group.lag >= unread and group.lag < info.length then
      unread, exact = group.lag, 1
    end
  end
end

return {info.length, info['entries-added'] or info.length, first, groups, unread, exact}
