-- Metatypes and finalizers.
local ffi = require "ffi"
ffi.cdef [[
typedef struct vec { double x, y; } vec;
typedef struct counted { int id; } counted;
typedef struct handle handle;
]]

local vec, stored = nil, {}
vec = ffi.metatype("vec", {
  __new = function(ct, x, y) return ffi.new(ct, x or -1, y or -1) end,
  __add = function(a, b) return type(a) == "number" and vec(a + b.x, a + b.y) or vec(a.x + b.x, a.y + b.y) end,
  __unm = function(a) return vec(-a.x, -a.y) end,
  __eq = function(a, b) return ffi.istype(vec, b) and a.x == b.x end,
  __lt = function(a, b) return coroutine.yield(a.x < b.x) end,
  __len = function() return 2 end,
  __concat = function(a, b) return tostring(a) .. "|" .. tostring(b) end,
  __call = function(a, ...) return a.x, ... end,
  __tostring = function(a) return ("(%g, %g)"):format(a.x, a.y) end,
  __index = { norm = function(a) return math.sqrt(a.x ^ 2 + a.y ^ 2) end },
  __newindex = stored,
  __ipairs = function(a) return ipairs { a.x, a.y } end,
})
local v = vec(3, 4)
print(vec(), v + v, 1 + v, -v, v == vec(3, 0), v == nil, #v, "a" .. v, v(5, 6))
print(v:norm(), ffi.cast("vec *", v):norm(), ffi.new("vec[1]", v)[0]:norm(), vec.norm(v))
v.extra = 1
print(stored.extra, pcall(function() return v.missing end))
for i, part in ipairs(v) do print(i, part) end
print(pcall(pairs, v))
print(pcall(ffi.metatype, "vec", {}))
local resume = coroutine.wrap(function() return v < vec(9, 9) end)
print("yield in a metamethod", resume(), resume(false))

-- A type may get its metatype before its body, and both are seen by code that has already run.
ffi.metatype("handle", { __index = function(_, key) return "method " .. key end })
local cell = ffi.new("int[2]", 42, 43)
local handle = ffi.cast("handle *", cell)
local function probe() return handle.value, pcall(function() return (handle + 1).value end) end
print(probe())
ffi.cdef "struct handle { int value; };"
print(probe())

local finalized = {}
local function collect(label)
  collectgarbage()
  collectgarbage()
  table.sort(finalized)
  print(label, table.concat(finalized, " "))
  finalized = {}
end
local counted = ffi.metatype("counted", { __gc = function(c) finalized[#finalized + 1] = c.id end })
local function make()
  counted(1)
  ffi.gc(counted(2), nil)
  ffi.gc(counted(3), function(c) finalized[#finalized + 1] = -c.id end)
  ffi.gc(ffi.new("int[1]", 4), function(a) finalized[#finalized + 1] = a[0] end)
  ffi.gc(ffi.gc(ffi.new("int[1]", 5), error), nil)
end
make()
collect "finalized"
collect "only once"

local count = 0
local function countOne() count = count + 1 end
for _ = 1, 2000 do ffi.gc(ffi.new("char[?]", 100000), countOne) end
print("large objects drive the collector", count > 1000)
last = ffi.gc(ffi.new("int[1]", 6), function(a) print("at exit", a[0]) end)
