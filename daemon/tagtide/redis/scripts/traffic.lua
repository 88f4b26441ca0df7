-- Adds sums to the window that is filling. Once it is full it becomes the recent window, and the
-- one that it replaces joins the earlier traffic, which is halved whenever it grows too old.
-- Only the live model's sums count, and a new one starts afresh: its figures are not its elder's.
local standing, filling, recent, earlier = unpack(KEYS)
local window, memory, model = tonumber(ARGV[1]), tonumber(ARGV[2]), ARGV[3]

local live, counted = unpack(redis.call('HMGET', standing, 'live', 'traffic'))
if live ~= model then return end
if counted and counted ~= model then redis.call('DEL', filling, recent, earlier) end
redis.call('HSET', standing, 'traffic', model)

local function add(key, sums, first)
  for at = first, #sums, 2 do redis.call('HINCRBYFLOAT', key, sums[at], sums[at + 1]) end
end

local function documents(key) return tonumber(redis.call('HGET', key, 'documents')) or 0 end

add(filling, ARGV, 4)
if documents(filling) < window then return end

if documents(earlier) > memory then
  local sums = redis.call('HGETALL', earlier)
  for at = 1, #sums, 2 do redis.call('HSET', earlier, sums[at], sums[at + 1] / 2) end
end
add(earlier, redis.call('HGETALL', recent), 1)
redis.call('DEL', recent)
add(recent, redis.call('HGETALL', filling), 1)
redis.call('DEL', filling)
