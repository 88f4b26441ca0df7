-- This consumer's own pending entries, or else those that another has left idle.
-- One that was trimmed away comes back with no fields, and stays pending until its dead letter is
-- committed. XAUTOCLAIM would drop it silently.
local input, group, consumer = KEYS[1], ARGV[1], ARGV[2]
local count, bytes, idle = ARGV[3], tonumber(ARGV[4]), ARGV[5]

local pending = redis.call('XPENDING', input, group, '-', '+', count, consumer)
if #pending == 0 then
  pending = redis.call('XPENDING', input, group, 'IDLE', idle, '-', '+', count)
end

local entries = {}
for _, held in ipairs(pending) do
  local id = held[1]
  local entry = redis.call('XRANGE', input, id, id)[1]
  if entry then
    redis.call('XCLAIM', input, group, consumer, 0, id, 'JUSTID')
    for _, part in ipairs(entry[2]) do bytes = bytes - #part end
  end
  entries[#entries + 1] = entry or {id, {}}
  if bytes <= 0 then break end
end
return entries
