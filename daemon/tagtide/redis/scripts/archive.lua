-- A page of the kept input, each entry beside what has been published for it. It walks KEYS[3]:
-- the tags, or the input itself for entries whose tags are gone. Sources before `since` are left out.
-- Returns where it stopped, how many it walked over, the entries, and for each: the tag's `label`,
-- its `labels`, and the record of its latest revision.
local input, revised, walked = KEYS[1], KEYS[2], KEYS[3]
local after, last, since = ARGV[1], ARGV[2], tonumber(ARGV[3])
local count, bytes, step = tonumber(ARGV[4]), tonumber(ARGV[5]), 8

local any_revised = redis.call('HLEN', revised) > 0
local entries, names, several, latest, ahead, seen = {}, {}, {}, {}, {}, 0

local function take(source, tag)
  if (tonumber(string.match(source, '^(%d+)%-%d+$')) or -1) < since then return end
  if not ahead[source] then
    ahead = {}
    for _, entry in ipairs(redis.call('XRANGE', input, source, '+', 'COUNT', step)) do
      ahead[entry[1]] = entry
    end
    if not ahead[source] then return end
  end
  local n, fields = #entries + 1, ahead[source][2]
  entries[n], names[n], several[n] = ahead[source], false, ''
  for i = 1, #fields do bytes = bytes - #fields[i] end
  for i = 3, #tag, 2 do
    if tag[i] == 'label' then names[n] = tag[i + 1] end
    if tag[i] == 'labels' then several[n] = tag[i + 1] end
  end
  latest[n] = any_revised and redis.call('HGET', revised, source)
end

while seen < count and bytes > 0 and after ~= last do
  local most = math.min(count - seen, walked == input and step or 128)
  local page = redis.call('XRANGE', walked, '(' .. after, last, 'COUNT', most)
  if #page == 0 then break end
  for _, entry in ipairs(page) do
    if walked == input then take(entry[1], {}) else take(entry[2][2], entry[2]) end
    after, seen = entry[1], seen + 1
    if bytes <= 0 then break end
  end
end
return {after, seen, entries, names, several, latest}
