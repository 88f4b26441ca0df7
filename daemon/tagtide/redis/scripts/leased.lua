-- Runs one command on KEYS[2], if the lease is still the caller's. Returns whether it was.
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
redis.call(ARGV[2], KEYS[2], unpack(ARGV, 3))
return 1
