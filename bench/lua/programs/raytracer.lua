-- Traces rays through spheres over a floor, with short-lived vectors and operator metamethods.
local common = require "common"

local Vector, Sphere, Floor = common.class(), common.class(), common.class()

local function vector(x, y, z) return setmetatable({ x = x, y = y, z = z }, Vector) end

function Vector.__add(a, b) return vector(a.x + b.x, a.y + b.y, a.z + b.z) end
function Vector.__sub(a, b) return vector(a.x - b.x, a.y - b.y, a.z - b.z) end
function Vector.__mul(a, k) return vector(a.x * k, a.y * k, a.z * k) end
function Vector:dot(other) return self.x * other.x + self.y * other.y + self.z * other.z end
function Vector:unit() return self * (1 / math.sqrt(self:dot(self))) end

function Sphere:distance(origin, direction)
  local offset = self.centre - origin
  local along = offset:dot(direction)
  local square = self.radius * self.radius - offset:dot(offset) + along * along
  if square > 0 then return along - math.sqrt(square) end
end

function Sphere:surface(point) return (point - self.centre):unit(), self.colour end

function Floor.distance(_, origin, direction)
  if direction.y < 0 then return -origin.y / direction.y end
end

function Floor.surface(_, point)
  local shade = (math.floor(point.x) + math.floor(point.z)) % 2 == 0 and 0.9 or 0.2
  return vector(0, 1, 0), vector(shade, shade, shade)
end

local random, light = common.random(2), vector(-1, 2, -1):unit()
local scene = { setmetatable({ mirror = 0.2 }, Floor) }
for i = 1, 7 do
  local radius, colour = 0.3 + random(6) / 10, vector(random(9) / 9, random(9) / 9, random(9) / 9)
  scene[i + 1] = setmetatable({ centre = vector(i - 4, radius, random(5)), radius = radius, colour = colour }, Sphere)
  if i % 2 == 0 then scene[i + 1].mirror = 0.6 end
end

local function nearest(origin, direction)
  local found, least = nil, math.huge
  for _, shape in ipairs(scene) do
    local distance = shape:distance(origin, direction)
    if distance and distance > 1e-6 and distance < least then found, least = shape, distance end
  end
  return found, least
end

local function trace(origin, direction, depth)
  local shape, distance = nearest(origin, direction)
  if not shape then return vector(0.4, 0.6, 1) * (1 - direction.y) end
  local point = origin + direction * distance
  local normal, colour = shape:surface(point)
  colour = colour * (0.1 + (nearest(point, light) and 0 or math.max(normal:dot(light), 0)))
  if not shape.mirror or depth == 0 then return colour end
  local reflected = trace(point, direction - normal * (2 * normal:dot(direction)), depth - 1)
  return colour * (1 - shape.mirror) + reflected * shape.mirror
end

common.run(30, function(round)
  local eye, sum = vector(round / 50, 1.5, -4), 0
  for y = -48, 47 do
    for x = -64, 63 do
      local colour = trace(eye, vector(x + 0.5, -y - 10.5, 100):unit(), 3)
      sum = sum + colour.x + colour.y + colour.z
    end
  end
  return math.floor(sum)
end)
