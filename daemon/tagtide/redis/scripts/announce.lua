-- Records one daemon's heartbeat under the server's time, and forgets daemons that have gone silent.
local daemons, name, heartbeat, lifetime = KEYS[1], ARGV[1], ARGV[2], tonumber(ARGV[3])

-- A script that has begun to write may go on when the server is at maxmemory.
redis.call('HDEL', daemons, name)

local now, others = tonumber(redis.call('TIME')[1]), redis.call('HGETALL', daemons)
for i = 1, #others, 2 do
  local at = tonumber(string.match(others[i + 1], '^%d+')) or 0
  if math.abs(now - at) > lifetime then redis.call('HDEL', daemons, others[i]) end
end
redis.call('HSET', daemons, name, string.format('%d %s', now, heartbeat))
