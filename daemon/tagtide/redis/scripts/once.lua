-- Adds an entry unless the record has its key, and notes when the key was last seen.
-- Returns 1 if it added the entry.
local stream, record, key = KEYS[1], KEYS[2], ARGV[1]
local now = redis.call('TIME')[1]

-- Release 0.1.0's feeder kept a set. A script never rolls back, so try the permission first.
if redis.call('TYPE', record).ok == 'set' then
  local refusal = redis.pcall('HSET', record, key, now)
  if not string.find(refusal.err, 'WRONGTYPE') then return refusal end
  local keys = redis.call('SMEMBERS', record)
  redis.call('DEL', record)
  for _, each in ipairs(keys) do redis.call('HSET', record, each, now) end
end

-- Publish before recording: a refused XADD must leave no record.
local seen = redis.call('HGET', record, key)
if not seen then redis.call('XADD', stream, '*', unpack(ARGV, 2)) end
redis.call('HSET', record, key, now)
return seen and 0 or 1
