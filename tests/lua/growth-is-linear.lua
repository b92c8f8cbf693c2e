-- Ten times the work keeps about ten times the memory, or no more at all where things come and go. The sizes are
-- such that quadratic time would run into the tests' patience.
local function liveKB()
  collectgarbage()
  collectgarbage()
  return collectgarbage "count"
end

local function keptBy(work, n)
  local before = liveKB()
  local result = work(n)
  return liveKB() - before, result
end

local function check(name, factor, n, work)
  local slackKB = 256
  print(name, keptBy(work, 10 * n) <= factor * math.max(keptBy(work, n), 0) + slackKB)
end

local grows, holds = 25, 2 -- Storage doubles, so ten times the items may take twenty times the room.

check("source", grows, 5000, function(n) return assert(load(("a = a + 1 "):rep(n))) end)

check("keys", grows, 2e4, function(n)
  local t = {}
  for i = n, 1, -1 do t[i], t["k" .. i] = i, i end
  return t
end)

check("append", grows, 1e5, function(n)
  local s = ""
  for i = 1, n do s = s .. i end
  return s
end)

check("coroutines", grows, 1e4, function(n)
  local all = {}
  for i = 1, n do
    all[i] = coroutine.wrap(function() coroutine.yield() end)
    all[i]()
  end
  return all
end)

check("shapes", grows, 1000, function(n)
  local all = {}
  for i = 1, n do all[i] = load("return {field" .. i .. " = 1}")() end
  return all
end)

check("queue", holds, 5e4, function(n)
  local queue = {}
  for i = 1, n do queue[i], queue[i - 1000] = i, nil end
  return queue
end)

check("passing keys", holds, 2e4, function(n)
  local t = {}
  for i = 1, n do t["k" .. i], t["k" .. i - 1000] = i, nil end
  return t
end)

check("passing keys beside an array", grows, 1e5, function(n)
  local t = {}
  for i = 1, n do t[i] = i end
  for i = 1, n / 4 do
    t[i + 0.5], t[4 * n + i] = true, true
    t[i + 0.5], t[4 * n + i] = nil, nil
  end
  return t
end)

check("dropped chunks", holds, 200, function(n)
  for i = 1, n do assert(load("local sum = 0 for i = 1, 200 do sum = sum + " .. i .. " end return sum")() == 200 * i) end
end)
