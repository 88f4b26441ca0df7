-- Bisects the tags for the place of a source's. They are in nearly the order of their sources.
-- Returns nothing if the source is still waiting to be tagged, or there is no tag at all.
local input, labels, group, wanted = KEYS[1], KEYS[2], ARGV[1], ARGV[2]

local function halves(id)
  local time, number = string.match(id, '^(%d+)%-(%d+)$')
  return tonumber(time) or 0, tonumber(number) or 0
end

local wanted_time, wanted_number = halves(wanted)
local function is_later(id)
  local time, number = halves(id)
  return time > wanted_time or (time == wanted_time and number > wanted_number)
end

local last = redis.call('XREVRANGE', labels, '+', '-', 'COUNT', 1)[1]
if not last then return false end
if redis.call('TYPE', input).ok == 'stream' then
  for _, facts in ipairs(redis.call('XINFO', 'GROUPS', input)) do
    local named = {}
    for i = 1, #facts, 2 do named[facts[i]] = facts[i + 1] end
    if named.name == group then
      local delivered = named['last-delivered-id']
      if delivered ~= wanted and not is_later(delivered) then return false end
      if redis.call('XPENDING', input, group, wanted, wanted, 1)[1] then return false end
    end
  end
end

-- The greatest number whose ID is followed by the tag of a source that is not later.
local function bisect(low, high, pattern)
  while low < high do
    local middle = math.ceil((low + high) / 2)
    local tag = redis.call('XRANGE', labels, string.format(pattern, middle), '+', 'COUNT', 1)[1]
    if tag and not is_later(tag[2][2]) then low = middle else high = middle - 1 end
  end
  return string.format(pattern, low)
end

local first = halves(redis.call('XRANGE', labels, '-', '+', 'COUNT', 1)[1][1])
local time = bisect(first, math.min(halves(last[1]), 2 ^ 52), '%.0f')
return bisect(0, 2 ^ 16, time .. '-%.0f')
