-- Removes some of the entries that are old enough, and that every group has read and acknowledged.
-- In one script, so that no group is created or moved back between looking and trimming.
-- ARGV[2] names a group that must exist, if any, and ARGV[3] how far a reader with no group has
-- come, if there is one. KEYS[2], for revisions, is their index. Returns how many went.
local stream, age, missing, read, most = KEYS[1], tonumber(ARGV[1]), ARGV[2], ARGV[3], ARGV[4]

if redis.call('XLEN', stream) == 0 then return 0 end
local groups = redis.call('XINFO', 'GROUPS', stream)
-- With no group, only an age gives readers their chance.
if #groups == 0 and age == 0 and read == '' then return 0 end

-- Each half of an ID has 64 bits, more than a Lua number holds, so they are compared as text.
local function sortable(id)
  return (string.gsub(id, '%d+', function(half) return string.rep('0', 20 - #half) .. half end))
end

local now = redis.call('TIME')
local keep_from = string.format('%.0f-0', math.max(0, now[1] * 1000 + now[2] / 1000 - age))

local function keep(id)
  if sortable(id) < sortable(keep_from) then keep_from = id end
end

if read ~= '' then keep(read) end
for _, facts in ipairs(groups) do
  local group = {}
  for i = 1, #facts, 2 do group[facts[i]] = facts[i + 1] end
  if group.name == missing then missing = '' end
  keep(group['last-delivered-id'])
  if group.pending > 0 then keep(redis.call('XPENDING', stream, group.name, '-', '+', 1)[1][1]) end
end
if missing ~= '' then return 0 end

local indexed = KEYS[2] and redis.call('XRANGE', stream, '-', keep_from, 'COUNT', most)

-- Whole nodes only: an exact trim after XDEL can leave Redis 8.8.0 unable to load its snapshot.
local removed = redis.call('XTRIM', stream, 'MINID', '~', keep_from, 'LIMIT', most)

for i = 1, indexed and removed or 0 do
  local id, source = indexed[i][1], indexed[i][2][2]
  if string.match(redis.call('HGET', KEYS[2], source) or '', '^%S*') == id then
    redis.call('HDEL', KEYS[2], source)
  end
end
return removed
