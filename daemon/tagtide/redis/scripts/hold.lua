-- Makes a stored version the live one, and holds it there. Returns whether it is stored.
local state, versions, version = KEYS[1], KEYS[2], ARGV[1]
if redis.call('HEXISTS', versions, version) == 0 then return 0 end
redis.call('HSET', state, 'live', version, 'held', '1')
return 1
