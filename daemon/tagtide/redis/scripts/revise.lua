-- Publishes each revision, unless its source has had another since the caller looked.
-- `revised` holds, for each source, the ID of its latest revision and then the caller's note.
-- ARGV[1] is a JSON array of: what `revised` held, the new note, then the revision's fields.
-- Returns how many it published.
local revisions, revised = KEYS[1], KEYS[2]

-- Deletes nothing. A script that has begun to write is not stopped half-way at maxmemory.
redis.call('HDEL', revised, '')

local count = 0
for _, row in ipairs(cjson.decode(ARGV[1])) do
  local source = row[4]
  if (redis.call('HGET', revised, source) or '') == row[1] then
    local id = redis.call('XADD', revisions, '*', unpack(row, 3))
    redis.call('HSET', revised, source, id .. ' ' .. row[2])
    count = count + 1
  end
end
return count
