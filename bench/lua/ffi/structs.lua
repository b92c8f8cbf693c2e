-- Bounces particles, held in an array of structs, around a box.
local common, ffi = require "common", require "ffi"
ffi.cdef "typedef struct { struct { double x, y; } at, speed; int32_t bounces; uint8_t kind; } particle;"

local count, random = 2000, common.random(1)
local particles = ffi.new("particle[?]", count)
for i = 0, count - 1 do particles[i] = { { random(100), random(100) }, { random(9) / 4, random(9) / 8 }, 0, i % 3 } end

common.run(400, function()
  for _ = 1, 20 do
    for i = 0, count - 1 do
      local p = particles[i]
      local at, speed = p.at, p.speed
      at.x, at.y = at.x + speed.x, at.y + speed.y
      if at.x < 0 or at.x > 100 then speed.x, p.bounces = -speed.x, p.bounces + p.kind end
      if at.y < 0 or at.y > 100 then speed.y, p.bounces = -speed.y, p.bounces + 1 end
    end
  end
  return particles[random(count) - 1].bounces
end)
