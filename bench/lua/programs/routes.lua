-- Finds shortest routes in a road network of objects, with tables keyed by object.
local common = require "common"

local Road = common.class()
local Motorway, Ferry = common.class(Road), common.class(Road)

function Road:speed() return self.paved and 2 or 1 end
function Road:minutes() return math.ceil(self.length / self:speed()) end
function Motorway:speed() return self.lanes + 2 end
function Ferry:minutes(now) return -now % self.interval + Road.minutes(self) end

local random, width, towns = common.random(13), 70, {}

local function connect(a, b)
  local kind = random(10)
  for from, to in pairs { [a] = b, [b] = a } do
    local road = { to = to, length = 10 + (a.id * 7 + b.id) % 50 }
    if kind == 1 then
      setmetatable(road, Ferry).interval = 30
    elseif kind <= 3 then
      setmetatable(road, Motorway).lanes = kind
    else
      setmetatable(road, Road).paved = kind > 5
    end
    table.insert(from.roads, road)
  end
end

for id = 1, width * width do
  towns[id] = { id = id, roads = {} }
  if id % width ~= 1 then connect(towns[id - 1], towns[id]) end
  if id > width then connect(towns[id - width], towns[id]) end
end

common.run(120, function()
  local start, queue, total = towns[random(#towns)], common.queue(), 0
  local arrival = { [start] = 0 }
  queue:push(start, 0)
  while queue.size > 0 do
    local town, now = queue:pop()
    if now == arrival[town] then
      total = total + now
      for _, road in ipairs(town.roads) do
        local time = now + road:minutes(now)
        if time < (arrival[road.to] or math.huge) then
          arrival[road.to] = time
          queue:push(road.to, time)
        end
      end
    end
  end
  return total
end)
