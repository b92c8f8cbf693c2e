-- What the benchmark programs share. Everything here gives the same results in Lua 5.1 to 5.4.
local common = {}

-- Returns a function that gives the same sequence of integers from 1 to its argument in every run.
function common.random(seed)
  return function(limit)
    seed = seed * 48271 % 2147483647
    return seed % limit + 1
  end
end

-- Mixes an integer into a checksum.
function common.mix(sum, value)
  return (sum * 31 + value) % 1000000007
end

-- Mixes a string's length and a sample of its bytes into a checksum.
function common.mixtext(sum, text)
  for i = 1, #text, 1 + math.floor(#text / 64) do sum = common.mix(sum, text:byte(i)) end
  return common.mix(sum, #text)
end

-- Calls round with 1, 2, ... and prints a checksum of the integers that it returns.
-- The program's first argument overrides the number of rounds.
function common.run(rounds, round)
  local sum = 0
  for i = 1, tonumber(arg[1]) or rounds do sum = common.mix(sum, round(i)) end
  print(string.format("%d", sum))
end

function common.class(parent)
  local class = setmetatable({}, { __index = parent })
  class.__index = class
  return class
end

common.words = {
  "amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heath", "inlet", "jetty", "knoll", "ledge", "marsh",
}

-- A binary heap that gives the item of the lowest priority first.
local Queue = common.class()

function common.queue()
  return setmetatable({ size = 0, items = {}, priorities = {} }, Queue)
end

function Queue:push(item, priority)
  local items, priorities, at = self.items, self.priorities, self.size + 1
  self.size = at
  while at > 1 do
    local parent = math.floor(at / 2)
    if priorities[parent] <= priority then break end
    items[at], priorities[at], at = items[parent], priorities[parent], parent
  end
  items[at], priorities[at] = item, priority
end

function Queue:pop()
  local items, priorities, size = self.items, self.priorities, self.size
  local first, lowest, item, priority, at = items[1], priorities[1], items[size], priorities[size], 1
  while 2 * at < size do
    local child = 2 * at
    if child + 1 < size and priorities[child + 1] < priorities[child] then child = child + 1 end
    if priorities[child] >= priority then break end
    items[at], priorities[at], at = items[child], priorities[child], child
  end
  items[at], priorities[at] = item, priority
  items[size], priorities[size], self.size = nil, nil, size - 1
  return first, lowest
end

return common
