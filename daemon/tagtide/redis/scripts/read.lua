-- New entries, up to a count and about a size. XREADGROUP alone cannot bound the size.
-- Nor can a pipeline of small reads, which spares the server half its work on articles: it takes
-- a whole batch's count into the output buffer, however large the entries have become.
-- Returns whether a bound was reached, and the entries.
local input, group, consumer = KEYS[1], ARGV[1], ARGV[2]
local count, bytes, step = tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5])

local entries, taken = {}, 0
while taken < count and bytes > 0 do
  local wanted = math.min(step, count - taken)
  local reply = redis.call('XREADGROUP', 'GROUP', group, consumer, 'COUNT', wanted, 'STREAMS', input, '>')
  if not reply or not reply[1] then return {0, entries} end
  for _, entry in ipairs(reply[1][2]) do
    local fields = entry[2]
    for i = 1, #fields do bytes = bytes - #fields[i] end
    taken = taken + 1
    entries[taken] = entry
  end
end
return {1, entries}
