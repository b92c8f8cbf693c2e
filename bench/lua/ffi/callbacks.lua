-- Sorts records with C's qsort and a comparison in Lua.
local common, ffi = require "common", require "ffi"
ffi.cdef [[
typedef struct { int32_t key, serial; } record;
typedef int (*comparison)(const record *, const record *);
void qsort(record *, size_t, size_t, comparison);
]]

local count, random = 2000, common.random(3)
local records = ffi.new("record[?]", count)
local compare = ffi.cast("comparison", function(a, b) return a.key ~= b.key and a.key - b.key or a.serial - b.serial end)

common.run(60, function()
  for i = 0, count - 1 do records[i].key, records[i].serial = random(1000), i end
  ffi.C.qsort(records, count, ffi.sizeof "record", compare)
  return records[count / 2].serial
end)
