-- Creates the group if it is missing, and returns 1. If a new group would label entries again, it
-- creates nothing, and returns the source of the last label.
local input, labels, group, start = KEYS[1], KEYS[2], ARGV[1], ARGV[2]

-- A script that has begun to write may go on when the server is at maxmemory.
redis.call('XACK', input, group, '0-0')

local found = redis.pcall('XPENDING', input, group, '-', '+', 1)
if not found.err then return false end
if not string.find(tostring(found.err), 'NOGROUP') then return found end

local last = redis.call('XREVRANGE', labels, '+', '-', 'COUNT', 1)[1]
local source = last and string.match(last[2][2], '^%d+%-%d+$')
if source and #redis.call('XRANGE', input, '-', source, 'COUNT', 1) > 0 then return source end

redis.call('XGROUP', 'CREATE', input, group, start, 'MKSTREAM')
return 1
