-- CPUs differ in how they convert a float that fits no integer, and in whether they fuse x*y+z. Neither may show.
local ffi, bit = require "ffi", require "bit"

local function settled(f, x)
  local first = tostring(f(x))
  for _ = 1, 100 do assert(tostring(f(x)) == first) end
  return first
end

local uses = {
  function(x) return ffi.cast("int64_t", x) end,
  function(x) return ffi.cast("uint64_t", x) end,
  function(x) return ffi.new("int32_t[1]", x)[0] end,
  function(x) return ("%d %x"):format(x, x) end,
  function(x) return bit.tobit(x) end,
  function(x) return ({ [0] = "zero", "one" })[x] end,
  function(x) return ("abc"):byte(x) or "none" end,
  function(x)
    if x ~= x then return false end
    local t = { "one" }
    t[x] = true
    return next(t, 1) == x
  end,
}

for _, x in ipairs { 2^31, -2^31 - 1, 2^32, 2^63, -2^63, 2^64, 2^65, -2^64, 1 / 0, -1 / 0, 0 / 0 } do
  local row = {}
  for i, use in ipairs(uses) do row[i] = settled(use, x) end
  print(x, table.concat(row, " "))
end

print(settled(function(x) return x * x - 1 - 2^-29 end, 1 + 2^-30))
print(settled(function(x) return ("%.17g"):format(x % 0.1) end, 1e10 + 0.3))
