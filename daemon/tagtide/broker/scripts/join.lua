-- Creates the group if it is missing. Returns 0, and does not, if that would label entries again.
local input, labels, group, start, seen = KEYS[1], KEYS[2], ARGV[1], ARGV[2], ARGV[3]

-- A script that has begun to write may go on when the server is at maxmemory.
redis.call('XACK', input, group, '0-0')

local found = redis.pcall('XPENDING', input, group, '-', '+', 1)
if not found.err then return 1 end
if not string.find(tostring(found.err), 'NOGROUP') then return found end

if seen ~= '' and redis.call('TYPE', labels).ok == 'stream'
    and #redis.call('XRANGE', input, '-', seen, 'COUNT', 1) > 0 then
  return 0
end
redis.call('XGROUP', 'CREATE', input, group, start, 'MKSTREAM')
return 1
