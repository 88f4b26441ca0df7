-- Sets one field of a hash, even on a full server, where a daemon must still start and drain it.
-- A script that has begun to write may go on when the server is at maxmemory.
redis.call('HDEL', KEYS[1], ARGV[1])
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
