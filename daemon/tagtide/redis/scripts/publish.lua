-- Makes a version the live one, records its round and drops the versions that follow in ARGV, all
-- at once. Returns 0 if the lease is lost, and -1 if a rollback came during the round.
local lease, state, versions = KEYS[1], KEYS[2], KEYS[3]
local token, replaced, version, record, round = unpack(ARGV, 1, 5)

if redis.call('GET', lease) ~= token then return 0 end
local live, held = unpack(redis.call('HMGET', state, 'live', 'held'))
if held or (live or '') ~= replaced then return -1 end

redis.call('HSET', versions, version, record)
redis.call('HSET', state, 'live', version, 'last_round', round)
for at = 6, #ARGV do redis.call('HDEL', versions, ARGV[at]) end
return 1
