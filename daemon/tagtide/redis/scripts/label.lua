-- Stores human labels, in order. ARGV[3] is empty, or else these are entries of the feedback
-- stream and it is the last one applied: if another process has gone past it, nothing happens.
-- Each item is its number of values, the feedback entry's ID, and then either 'label', key,
-- document, topic and spelling, or 'dead' and a dead letter's values.
-- Returns how many were new, replaced, unchanged and dead.
local state, documents, labels, log, corrections, topics, sizes, dead = unpack(KEYS)
local format, correcting, applied = ARGV[1], ARGV[2] == '1', ARGV[3]

if applied ~= '' and (redis.call('HGET', state, 'feedback') or '0-0') ~= applied then
  return {0, 0, 0, 0}
end
redis.call('HSETNX', state, 'format', format)
redis.call('HSETNX', state, 'created', table.concat(redis.call('TIME'), '.'))

local NEW, REPLACED, UNCHANGED, DEAD = 1, 2, 3, 4

local function store(key, document, topic, spelling)
  redis.call('HSETNX', topics, topic, spelling)
  -- The first copy stays, so that what is subtracted from a model is what was added to it.
  redis.call('HSETNX', documents, key, document)
  local label, before = redis.call('HGET', topics, topic), redis.call('HGET', labels, key)
  if correcting or (before and before ~= label) then
    redis.call('XADD', corrections, '*', 'key', key, 'label', label)
  end
  if before == label then return UNCHANGED end
  redis.call('HSET', state, 'labels', redis.call('XADD', log, '*', 'key', key, 'label', label))
  redis.call('HSET', labels, key, label)
  redis.call('HINCRBY', sizes, label, 1)
  if not before then return NEW end
  if redis.call('HINCRBY', sizes, before, -1) <= 0 then redis.call('HDEL', sizes, before) end
  return REPLACED
end

local tally, at = {0, 0, 0, 0}, 4
while at <= #ARGV do
  local last, entry, result = at + tonumber(ARGV[at]), ARGV[at + 1], DEAD
  if ARGV[at + 2] == 'label' then
    result = store(unpack(ARGV, at + 3, last))
  else
    redis.call('XADD', dead, '*', 'source', unpack(ARGV, at + 3, last))
  end
  -- After each one, since a script that fails is not rolled back.
  if applied ~= '' then redis.call('HSET', state, 'feedback', entry) end
  tally[result], at = tally[result] + 1, last + 1
end
return tally
