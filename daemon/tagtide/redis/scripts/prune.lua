-- Removes consumers that hold nothing and have gone quiet, and the one that is leaving.
-- In one script, since removing a consumer that holds entries would lose them.
local input, group, quiet, leaving = KEYS[1], ARGV[1], tonumber(ARGV[2]), ARGV[3]

-- Fails with NOGROUP if the stream is gone, which XINFO words differently.
redis.call('XPENDING', input, group, '-', '+', 1)

for _, facts in ipairs(redis.call('XINFO', 'CONSUMERS', input, group)) do
  local consumer = {}
  for i = 1, #facts, 2 do consumer[facts[i]] = facts[i + 1] end
  if consumer.pending == 0 and (consumer.idle > quiet or consumer.name == leaving) then
    redis.call('XGROUP', 'DELCONSUMER', input, group, consumer.name)
  end
end
