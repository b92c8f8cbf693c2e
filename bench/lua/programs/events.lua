-- An event loop on coroutines with timers, bounded channels and futures, simulating a server and its clients.
local common = require "common"

local Loop, Channel, Future = common.class(), common.class(), common.class()

function Loop:schedule(task, delay, ...)
  self.events = self.events + 1
  self.queue:push({ task = task, ... }, (self.now + delay) * 1000000 + self.events)
end

function Loop:spawn(body, ...) self:schedule(coroutine.create(body), 0, ...) end

function Loop:sleep(delay)
  self:schedule(coroutine.running(), delay)
  return coroutine.yield()
end

function Loop:run()
  while self.queue.size > 0 do
    local event, priority = self.queue:pop()
    self.now = math.floor(priority / 1000000)
    assert(coroutine.resume(event.task, event[1], event[2]))
  end
end

local function wait(waiters)
  waiters[#waiters + 1] = coroutine.running()
  return coroutine.yield()
end

function Channel:wake(waiters)
  if waiters[1] then self.loop:schedule(table.remove(waiters, 1), 0) end
end

function Channel:send(item)
  while self.last - self.first >= self.capacity do wait(self.senders) end
  self.last = self.last + 1
  self[self.last] = item
  self:wake(self.receivers)
end

function Channel:receive()
  while self.first == self.last do wait(self.receivers) end
  self.first = self.first + 1
  local item = self[self.first]
  self[self.first] = nil
  self:wake(self.senders)
  return item
end

function Future:settle(ok, value)
  if self.settled then return end
  self.settled, self.ok, self.value = true, ok, value
  for _, task in ipairs(self.waiters) do self.loop:schedule(task, 0) end
end

function Future:await()
  if not self.settled then wait(self.waiters) end
  if not self.ok then error(self.value, 0) end
  return self.value
end

local handlers = {}

function handlers.get(store, request) return store[request.key] or error("missing", 0) end

function handlers.put(store, request)
  store[request.key] = request.value
  return 1
end

function handlers.add(store, request, loop)
  loop:sleep(2)
  store[request.key] = (store[request.key] or 0) + request.value
  return store[request.key]
end

function handlers.scan(store, _, loop)
  local count = 0
  for _ in pairs(store) do count = count + 1 end
  loop:sleep(count % 9)
  return count
end

local verbs = { "get", "get", "get", "put", "add", "add", "scan" }

common.run(60, function(round)
  local random, store, sum = common.random(round), {}, 0
  local loop = setmetatable({ now = 0, events = 0, queue = common.queue() }, Loop)
  local requests = setmetatable({ loop = loop, capacity = 8, first = 0, last = 0, senders = {}, receivers = {} }, Channel)

  local function worker()
    while true do
      local request = requests:receive()
      local handler = handlers[request.verb]
      -- Lua 5.1 cannot yield across pcall, so only the handler that fails is protected.
      if request.verb == "get" then
        request.reply:settle(pcall(handler, store, request))
      else
        request.reply:settle(true, handler(store, request, loop))
      end
    end
  end

  local function expire(reply, delay)
    loop:sleep(delay)
    reply:settle(false, "timeout")
  end

  local function client(id)
    for _ = 1, 60 do
      local reply = setmetatable({ loop = loop, waiters = {} }, Future)
      local key = common.words[random(#common.words)] .. random(3)
      loop:spawn(expire, reply, 6 + random(12))
      requests:send { verb = verbs[random(#verbs)], key = key, value = id, reply = reply }
      if not reply.settled then wait(reply.waiters) end
      local ok, value = pcall(reply.await, reply)
      sum = ok and common.mix(sum, value) or common.mixtext(sum, value)
      loop:sleep(random(20))
    end
  end

  for _ = 1, 6 do loop:spawn(worker) end
  for id = 1, 60 do loop:spawn(client, id) end
  loop:run()
  return sum + loop.now
end)
