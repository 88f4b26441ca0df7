-- Adds sums to the window that is filling. Once it is full it becomes the recent window, and the
-- one that it replaces joins the earlier traffic, which is halved whenever it grows too old.
local filling, recent, earlier = KEYS[1], KEYS[2], KEYS[3]
local window, memory = tonumber(ARGV[1]), tonumber(ARGV[2])

local function add(key, sums, first)
  for at = first, #sums, 2 do redis.call('HINCRBYFLOAT', key, sums[at], sums[at + 1]) end
end

local function documents(key) return tonumber(redis.call('HGET', key, 'documents')) or 0 end

add(filling, ARGV, 3)
if documents(filling) < window then return end

if documents(earlier) > memory then
  local sums = redis.call('HGETALL', earlier)
  for at = 1, #sums, 2 do redis.call('HSET', earlier, sums[at], sums[at + 1] / 2) end
end
add(earlier, redis.call('HGETALL', recent), 1)
redis.call('DEL', recent)
add(recent, redis.call('HGETALL', filling), 1)
redis.call('DEL', filling)
