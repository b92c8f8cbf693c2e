-- A server in miniature: connections are coroutines, sessions expire, responses are cached, and handlers are
-- compiled and dropped. Every reply is checked against a value that is computed another way.
--
-- Without arguments it serves a fixed number of requests. `soak-server.lua SECONDS [SEED]` runs for that long, and
-- prints its memory and speed twenty times.
local buffer = require "string.buffer"
local seconds = tonumber(arg[1])
math.randomseed(tonumber(arg[2]) or 1)
local random = math.random

local function newQueue() return {first = 1, last = 0} end

local function push(queue, v)
  queue.last = queue.last + 1
  queue[queue.last] = v
end

local function pop(queue)
  local v = queue[queue.first]
  queue[queue.first], queue.first = nil, queue.first + 1
  return v
end

local Cache = {}
Cache.__index = Cache

function Cache.new(room)
  local ring = {}
  ring.older, ring.newer = ring, ring
  return setmetatable({room = room, entries = {}, ring = ring}, Cache)
end

local function unlink(entry) entry.older.newer, entry.newer.older = entry.newer, entry.older end

-- fetch returns the value under a key, and evicts the least recently used entry if it has to make one.
function Cache:fetch(key, make)
  local entry, ring = self.entries[key], self.ring
  if entry then
    unlink(entry)
  else
    if self.room == 0 then
      self.entries[ring.newer.key] = nil
      unlink(ring.newer)
    else
      self.room = self.room - 1
    end
    entry = {key = key, value = make(key)}
    self.entries[key] = entry
  end
  entry.older, entry.newer = ring.older, ring
  ring.older.newer, ring.older = entry, entry
  return entry.value
end

local pages, sessions = Cache.new(2000), Cache.new(seconds and 50000 or 500)
local owners = setmetatable({}, {__mode = "k"})
local handlers, deployed, opened, closed = {}, 0, 0, 0

local function deploy(slot)
  deployed = deployed + 1
  local factor = random(100)
  local source = ([[
    local Sum = {}
    Sum.__index = Sum
    function Sum:add(x) self.FIELD = self.FIELD + x * FACTOR end
    return function(n)
      local sum = setmetatable({FIELD = 0}, Sum)
      for i = 1, n do sum:add(i) end
      return sum.FIELD
    end]]):gsub("%u%u+", {FIELD = "total" .. deployed, FACTOR = factor})
  handlers[slot] = {run = assert(load(source, "=handler" .. deployed, "t", {setmetatable = setmetatable})), factor = factor}
  handlers[slot].run = handlers[slot].run()
end
for slot = 1, 20 do deploy(slot) end

local function render(key)
  local page = "<ul>"
  for i = 1, tonumber(key:match "%d+") % 40 do page = page .. ("<li>%s:%d</li>"):format(key, i) end
  return page .. "</ul>"
end

local routes = {}

function routes.page(n)
  local _, items = pages:fetch("page" .. n % 5000, render):gsub("<li>", "")
  assert(items == n % 5000 % 40)
  return items
end

function routes.compute(n)
  local handler, count = handlers[n % #handlers + 1], n % 200
  assert(handler.run(count) == handler.factor * count * (count + 1) / 2)
  return count
end

function routes.store(n, session)
  local record = {id = n, ["tag" .. n % 1000] = true, scores = {}}
  for i = 1, n % 20 do record.scores[i] = random(1000) end
  table.sort(record.scores, function(a, b) return a > b end)
  session.saved = buffer.encode(record)
  coroutine.yield()
  local copy = buffer.decode(session.saved)
  assert(copy["tag" .. copy.id % 1000] and #copy.scores == copy.id % 20)
  return #copy.scores
end

function routes.fail(n) error({status = 400 + n % 100}) end

local paths = {"page", "page", "page", "compute", "compute", "store", "store", "fail"}
local served, checksum = 0, 0

local function newSession(name) return {name = name, visits = 0} end
local function onClose() closed = closed + 1 end

local function connection()
  local socket = newproxy(true)
  getmetatable(socket).__gc, opened = onClose, opened + 1
  owners[socket] = sessions:fetch(("user-%08x"):format(random(1e6)), newSession)
  for _ = 1, random(10) do
    local request = ("GET /%s?n=%d HTTP/1.1"):format(paths[random(#paths)], random(1e6))
    coroutine.yield()
    local path, n = request:match "^GET /(%a+)%?n=(%d+)"
    local ok, reply = pcall(routes[path], tonumber(n), owners[socket])
    assert(ok or reply.status == 400 + n % 100, reply)
    owners[socket].visits = owners[socket].visits + 1
    served, checksum = served + 1, (checksum * 31 + (ok and reply or reply.status)) % 1000003
    if served % 500 == 0 then deploy(random(#handlers)) end
  end
end

local ready = newQueue()
for _ = 1, 500 do push(ready, coroutine.create(connection)) end

local function serve(requests)
  local goal = served + requests
  while served < goal do
    local thread = pop(ready)
    assert(coroutine.resume(thread))
    local hungUp = coroutine.status(thread) == "dead" or random(100) == 1
    push(ready, hungUp and coroutine.create(connection) or thread)
  end
end

local function residentMB()
  local file = assert(io.open("/proc/self/status"))
  local kilobytes = file:read("*a"):match "VmRSS:%s*(%d+)"
  file:close()
  return kilobytes / 1024
end

if seconds then
  local start = os.time()
  print("seconds", "heap MB", "resident MB", "handlers", "requests a CPU second")
  for part = 1, 20 do
    local before, clock = served, os.clock()
    repeat serve(1000) until os.time() - start >= seconds * part / 20
    print(("%d\t%.1f\t%.1f\t%d\t%.0f"):format(os.time() - start, collectgarbage "count" / 1024, residentMB(), deployed,
      (served - before) / (os.clock() - clock)))
    io.flush()
  end
end

local function liveKB()
  collectgarbage()
  collectgarbage()
  return collectgarbage "count"
end

serve(20000)
local settled = liveKB()
serve(40000)
print("memory holds", liveKB() < settled * 1.3)
ready = nil
liveKB()
print("sockets left", opened - closed, next(owners))
print("served", served, checksum)
