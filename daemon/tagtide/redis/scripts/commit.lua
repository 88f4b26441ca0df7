-- Publishes one label or one dead letter for each entry that is still pending, then acknowledges
-- what it published. Sending it twice, or from two workers, publishes once.
-- ARGV[2] holds the labels as JSON columns. Each dead letter follows as its number of values,
-- then those values, since they need not be text. Returns how many of each it published.
local input, labels, dead, group = KEYS[1], KEYS[2], KEYS[3], ARGV[1]
local model, sources, ids, names, scores, others, copied = unpack(cjson.decode(ARGV[2]))

-- Acknowledges nothing, but fails before anything is published if XACK is denied. And a script
-- that has begun to write may go on when the server is at maxmemory, so a full server can drain.
redis.call('XACK', input, group, '0-0')

local held = {}
if #sources > 0 then
  held = redis.call('XPENDING', input, group, sources[1], sources[#sources], #sources)
end

local function is_pending(source)
  return #redis.call('XPENDING', input, group, source, source, 1) > 0
end

local published, count, failure = {}, 0, nil

-- A script never rolls back, so an error must not skip the acknowledgement below.
local function publish(stream, source, ...)
  local reply = redis.pcall('XADD', stream, '*', 'source', source, ...)
  if type(reply) == 'table' and reply.err then
    failure = {err = reply.err .. ' (XADD to ' .. stream .. ')'}
  else
    count = count + 1
    published[count] = source
  end
end

local none, more = {}, {}
for i, source in ipairs(sources) do
  if failure then break end
  if (held[i] and held[i][1] == source) or is_pending(source) then
    local n = 0
    for c = 1, #others do
      local value = others[c][2][i]
      if value ~= '' then more[n + 1], more[n + 2], n = others[c][1], value, n + 2 end
    end
    local own = copied[source] or none
    for c = 1, #own do more[n + 1], more[n + 2], n = own[c][1], own[c][2], n + 2 end

    if ids[i] == '' then
      publish(labels, source, 'label', names[i], 'score', scores[i], 'model', model,
        unpack(more, 1, n))
    else
      publish(labels, source, 'id', ids[i], 'label', names[i], 'score', scores[i], 'model', model,
        unpack(more, 1, n))
    end
  end
end

local labelled, at = count, 3
while at <= #ARGV and not failure do
  local last, source = at + tonumber(ARGV[at]), ARGV[at + 1]
  if is_pending(source) then publish(dead, source, unpack(ARGV, at + 2, last)) end
  at = last + 1
end

if count > 0 then redis.call('XACK', input, group, unpack(published)) end
return failure or {labelled, count - labelled}
