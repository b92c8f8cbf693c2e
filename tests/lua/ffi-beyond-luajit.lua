-- What LuaJIT refuses, limits or crashes on.
local ffi = require "ffi"
ffi.cdef [[
typedef struct __attribute__((packed)) { char a:3; uint64_t b:64; int c:30; } straddling;
typedef struct { float x, y; int tag; } small;
typedef struct { double m[5]; } large;
enum wide { HUGE = 1ull << 40 };
enum __attribute__((packed)) narrow { TINY = 200 };
void qsort(void *, size_t, size_t, int (*)(const void *, const void *));
]]
local function failure(f) print((select(2, pcall(f)):gsub("^.-: ", ""))) end

local bits = ffi.new("straddling", 1, -2ULL, -5)
print(ffi.sizeof(bits), bits.a, bits.b, bits.c, ffi.C.HUGE, ffi.sizeof "enum wide", ffi.sizeof "enum narrow")

local scale = ffi.cast("large (*)(small, large)", function(s, l) return { { s.x + l.m[0], s.y, s.tag, l.m[4] } } end)
local result = scale({ 1, 2, 3 }, { { 10, 20, 30, 40, 50 } })
print(result.m[0], result.m[1], result.m[2], result.m[3], result.m[4])

local callbacks, sum = {}, 0
for i = 1, 5000 do callbacks[i] = ffi.cast("int (*)(int)", function(n) return n + i end) end
for _, callback in ipairs(callbacks) do sum = sum + callback(1) end
print(sum)

local pair, comparisons = ffi.new "int[2]", 0
local function compare() comparisons = comparisons + 1 return 0 end
for _ = 1, 5000 do ffi.C.qsort(pair, 2, 4, compare) end
print(comparisons)

for _ = 1, 70000 do ffi.typeof "struct {}" end
print(ffi.new("struct { int last; }", 8).last)

local recurse
recurse = ffi.cast("void (*)(void)", function() recurse() end)
print((select(2, pcall(recurse)):match "stack overflow"), callbacks[1](1))

failure(function() return ffi.cast("small *", nil).tag end)
failure(function() ffi.cast("int *", nil)[1] = 0 end)
failure(function() ffi.string(nil) end)
failure(function() ffi.cast("void (*)(void)", nil)() end)
failure(function() ffi.fill(pair, -1) end)
failure(function() ffi.new("int[?]", 2, { 1, 2, 3 }) end)
print(ffi.string(ffi.new("char[?]", 3, "abcdef"), 3))
