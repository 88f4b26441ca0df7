-- Drops the keys, among a sample of the record, that were last seen over ARGV[1] seconds ago.
-- Returns 1 if they were so many that another sample is worth taking.
local record, sample_size = KEYS[1], 1000
if redis.call('TYPE', record).ok ~= 'hash' then return 0 end

local oldest = redis.call('TIME')[1] - ARGV[1]
local sample, dropped = redis.call('HRANDFIELD', record, sample_size, 'WITHVALUES'), 0
for i = 1, #sample, 2 do
  if tonumber(sample[i + 1]) < oldest then
    dropped = dropped + redis.call('HDEL', record, sample[i])
  end
end
return dropped > sample_size / 20 and 1 or 0
