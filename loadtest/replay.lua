-- For wrk: replays a file with one product id to a line. A negative id is a price edit, and 0 a purchase of product 1.
-- Arguments: the file, and "once" to end as soon as every line has been answered.
local requests, position, answered = {}, 0, 0

function init(args)
  local known = {}
  for line in io.lines(args[1]) do
    local id = tonumber(line)
    if id == 0 then
      requests[#requests + 1] = wrk.format('POST', '/products/1/purchases', { ['Content-Type'] = 'application/json' }, '{"quantity":1}')
    elseif id < 0 then
      local body = string.format('{"priceCents":%d}', 999 + #requests)
      requests[#requests + 1] = wrk.format('PATCH', '/products/' .. -id, { ['Content-Type'] = 'application/json' }, body)
    else
      known[id] = known[id] or wrk.format('GET', '/products/' .. id)
      requests[#requests + 1] = known[id]
    end
  end
  -- Defining `response` makes wrk hand every body to Lua, so measurements go without it.
  if args[2] == 'once' then
    response = function()
      answered = answered + 1
      if answered > #requests then os.exit(0) end
    end
  end
end

function request()
  position = position % #requests + 1
  return requests[position]
end

function done(summary, latency)
  local e = summary.errors
  io.write(string.format('{"requests":%d,"seconds":%f,"p99Ms":%f,"errors":%d}\n', summary.requests,
    summary.duration / 1e6, latency:percentile(99) / 1e3, e.connect + e.read + e.write + e.status + e.timeout))
end
