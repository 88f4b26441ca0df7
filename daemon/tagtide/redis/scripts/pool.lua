-- Adds the documents that the pool lacks, then drops random ones until it is within its bounds.
-- A document's chance of staying so falls with each newcomer, which favours the recent.
local state, pool, forgotten = KEYS[1], KEYS[2], KEYS[3]
local most_documents, most_bytes = tonumber(ARGV[1]), tonumber(ARGV[2])

local size, added = redis.call('HLEN', pool), 0
local bytes = size > 0 and tonumber(redis.call('HGET', state, 'pool_bytes')) or 0
local any_forgotten = redis.call('EXISTS', forgotten) == 1
for at = 3, #ARGV, 2 do
  local wanted = not any_forgotten or redis.call('HEXISTS', forgotten, ARGV[at]) == 0
  if wanted and redis.call('HSETNX', pool, ARGV[at], ARGV[at + 1]) == 1 then
    added, bytes = added + 1, bytes + #ARGV[at + 1]
  end
end
size = size + added

while size > 0 and (size > most_documents or bytes > most_bytes) do
  local excess = math.max(size - most_documents, math.ceil(size * (1 - most_bytes / bytes)))
  for _, key in ipairs(redis.call('HRANDFIELD', pool, excess)) do
    size, bytes = size - 1, bytes - redis.call('HSTRLEN', pool, key)
    redis.call('HDEL', pool, key)
  end
end

redis.call('HSET', state, 'pool_bytes', string.format('%.0f', math.max(bytes, 0)))
redis.call('HINCRBY', state, 'pool_added', added)
