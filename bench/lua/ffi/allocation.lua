-- Makes vectors with a metatype, of which some outlive their loop, and buffers of varying size.
local common, ffi = require "common", require "ffi"

local vector
vector = ffi.metatype("struct { double x, y, z; }", {
  __add = function(a, b) return vector(a.x + b.x, a.y + b.y, a.z + b.z) end,
  __mul = function(a, k) return vector(a.x * k, a.y * k, a.z * k) end,
  __index = { dot = function(a, b) return a.x * b.x + a.y * b.y + a.z * b.z end },
})
local buffer, trail, buffers = ffi.typeof "int32_t[?]", {}, {}

common.run(400, function(round)
  local at, step, sum = vector(round, 0, 0), vector(1, 2, 3), 0
  for i = 1, 5000 do
    at = at + step * (i % 3 - 1)
    trail[i] = at
  end
  for i = 1, 1000 do
    buffers[i] = buffer(1 + i % 40, i)
    sum = sum + trail[5 * i]:dot(step) + buffers[i][i % 40]
  end
  return sum
end)
