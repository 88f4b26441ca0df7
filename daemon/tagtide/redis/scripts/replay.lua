-- Moves one dead letter back to its stream, unless another command has already done so.
local origin, dead, id = KEYS[1], KEYS[2], ARGV[1]

if #redis.call('XRANGE', dead, id, id) == 0 then return 0 end
-- Deletes nothing, but fails before the entry is sent if XDEL is denied.
redis.call('XDEL', dead, '0-0')
redis.call('XADD', origin, '*', unpack(ARGV, 2))
return redis.call('XDEL', dead, id)
