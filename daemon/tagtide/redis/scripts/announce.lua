-- Records one daemon's heartbeat under the server's time, and forgets daemons that have gone silent.
-- ARGV[4], if any, is how the heartbeat words its settings. When the other daemons all word theirs
-- differently, nothing is recorded, and the heartbeat of one of them is returned.
local daemons, name, heartbeat, lifetime = KEYS[1], ARGV[1], ARGV[2], tonumber(ARGV[3])

-- A script that has begun to write may go on when the server is at maxmemory.
redis.call('HDEL', daemons, name)

local now, others = tonumber(redis.call('TIME')[1]), redis.call('HGETALL', daemons)
local rival, has_peer = false, not ARGV[4]
for i = 1, #others, 2 do
  local other = others[i + 1]
  if math.abs(now - (tonumber(string.match(other, '^%d+')) or 0)) > lifetime then
    redis.call('HDEL', daemons, others[i])
  elseif not has_peer and string.find(other, '"settings":{"', 1, true) then
    rival, has_peer = other, string.find(other, ARGV[4], 1, true)
  end
end
if rival and not has_peer then return rival end
redis.call('HSET', daemons, name, string.format('%d %s', now, heartbeat))
