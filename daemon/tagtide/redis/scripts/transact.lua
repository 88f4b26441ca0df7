-- Runs commands, if each guard still reads as expected. Returns whether they did.
-- ARGV[1] is the guards, as JSON: a key's number, a field ('' for a string), and the value ('' for
-- none). Each command follows as its number of arguments, its name, its key's number, and those.
for _, guard in ipairs(cjson.decode(ARGV[1])) do
  local key, field, expected = KEYS[guard[1]], guard[2], guard[3]
  local found
  if field == '' then found = redis.call('GET', key) else found = redis.call('HGET', key, field) end
  if (found or '') ~= expected then return 0 end
end

local at = 2
while at <= #ARGV do
  local last = at + 2 + tonumber(ARGV[at])
  redis.call(ARGV[at + 1], KEYS[tonumber(ARGV[at + 2])], unpack(ARGV, at + 3, last))
  at = last + 1
end
return 1
