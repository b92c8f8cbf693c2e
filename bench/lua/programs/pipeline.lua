-- Queries over records, as lazy pipelines of closures with varargs and multiple results.
local common = require "common"
local unpack = table.unpack or unpack

local Stream = common.class()

local function stream(pull) return setmetatable({ pull = pull }, Stream) end

local function range(first, last)
  return stream(function()
    if first <= last then
      first = first + 1
      return first - 1
    end
  end)
end

function Stream:map(f)
  local pull = self.pull
  local function apply(first, ...)
    if first ~= nil then return f(first, ...) end
  end
  return stream(function() return apply(pull()) end)
end

local function each(list) return range(1, #list):map(function(i) return list[i] end) end

function Stream:filter(keep)
  local pull = self.pull
  local function test(first, ...)
    if first == nil or keep(first, ...) then return first, ... end
    return test(pull())
  end
  return stream(function() return test(pull()) end)
end

function Stream:flatmap(f)
  local outer, inner = self:map(f).pull, nil
  return stream(function()
    while true do
      local value = inner and inner.pull()
      if value ~= nil then return value end
      inner = outer()
      if not inner then return end
    end
  end)
end

function Stream:zip(other)
  return self:map(function(value) return value, other.pull() end)
end

function Stream:take(count)
  return range(1, count):map(function() return self.pull() end)
end

function Stream:reduce(result, f)
  for a, b in self.pull do result = f(result, a, b) end
  return result
end

function Stream:groups(keyof)
  local byKey = {}
  return each(self:reduce({}, function(groups, value)
    local key = keyof(value)
    if not byKey[key] then
      byKey[key] = { key = key }
      groups[#groups + 1] = byKey[key]
    end
    table.insert(byKey[key], value)
    return groups
  end))
end

function Stream:sorted(keyof)
  local list = self:reduce({}, function(items, value) items[#items + 1] = value return items end)
  table.sort(list, function(a, b) return keyof(a) < keyof(b) end)
  return each(list)
end

local function compose(f, g, ...)
  if not g then return f end
  return compose(function(...) return g(f(...)) end, ...)
end

local function partial(f, ...)
  local bound = { ... }
  return function(last) return f(last, unpack(bound)) end
end

local function field(name) return function(record) return record[name] end end
local function between(value, low, high) return value >= low and value <= high end
local function add(a, b) return a + b end
local function cost(line) return line.price * line.quantity end
local function total(order) return each(order.lines):map(cost):reduce(0, add) end

local random, orders = common.random(5), {}
for id = 1, 2000 do
  local lines = {}
  for i = 1, random(5) do lines[i] = { item = common.words[random(13)], price = random(90), quantity = random(6) } end
  orders[id] = { id = id, customer = "customer" .. random(120), day = random(365), lines = lines }
end

common.run(80, function(round)
  local recent = compose(field "day", partial(between, round % 100, round % 100 + 200))
  local best = each(orders):filter(recent):groups(field "customer")
    :map(function(group) return { rank = each(group):map(total):reduce(0, add) * -10000 - group[1].id } end)
    :sorted(field "rank"):take(20):map(compose(field "rank", math.abs)):reduce(0, common.mix)
  local items = each(orders):flatmap(compose(field "lines", each)):filter(compose(cost, partial(between, 50, 400)))
    :groups(field "item"):reduce(0, function(sum, group) return common.mixtext(sum + #group, group.key) end)
  local rises = each(orders):map(total):zip(range(round, math.huge))
    :filter(function(value, index) return value % 7 < index % 7 end):reduce(0, function(sum, a, b) return sum + a * b end)
  return best + items + rises
end)
