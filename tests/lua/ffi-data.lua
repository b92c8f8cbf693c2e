-- Conversions, initializers, indexing and operators, with their errors.
local ffi = require "ffi"
ffi.cdef [[
typedef enum colour { RED, GREEN = 5, BLUE } colour;
typedef struct point { int x, y; static const int ORIGIN = 7; } point;
typedef union either { int i; double d; } either;
typedef struct shape { colour c; point at; union { short s; struct { char lo, hi; }; }; const int id; char name[4]; } shape;
typedef struct flags { unsigned a:3; int b:5; bool c:1; unsigned :0; unsigned d:31; } flags;
typedef struct list { int n; double items[?]; } list;
typedef float v4 __attribute__((vector_size(16)));
struct opaque;
]]

local function show(source)
  local chunk = assert(loadstring("local ffi, new, cast = ... " .. (source:find "return" and "" or "return ") .. source, "=case"))
  local function report(ok, ...)
    local words = {}
    for i = 1, select("#", ...) do words[i] = tostring((select(i, ...))):gsub("0x%x%x%x%x%x%x%x%x%x+", "ADDRESS") end
    print(source .. (ok and "  -->  " or "  !!  ") .. table.concat(words, ", "))
  end
  report(pcall(chunk, ffi, ffi.new, ffi.cast))
end

function items(array, n)
  local t = {}
  for i = 0, n - 1 do t[i + 1] = tostring(array[i]) end
  return table.concat(t, " ")
end

for source in ([[
1LL, -1ULL, 12.5i, new("complex float", 1, -2), new("complex", 1/0, 0/0)
tonumber(new("int8_t", 200)), tonumber(new("uint32_t", -1)), new("uint64_t", -1), new("uint64_t", 2^63), new("int64_t", -2.9)
tonumber(new("float", 0.1)), tonumber(-1ULL), tonumber(3i), tonumber(new("bool", 0.5)), tonumber(new("void *"))
new("colour", "BLUE"), new("colour", 5) == "GREEN", new("colour") == "PINK", new("colour") < "BLUE", new("colour", 6) + 1
cast("int *", 16), cast("uintptr_t", cast("char *", 16) + 3), cast("void *", nil), cast("int *", nil) == nil
cast("int *", 64) - cast("const int *", 16), 2 + cast("short *", 16), cast("int *", 8) <= cast("int *", 8)
7LL / 2, -7LL % 3, 7ULL / -1, 1LL / 0, 1ULL % 0, 2LL ^ 62, 2LL ^ -1, (-1LL) ^ -3, 0LL ^ -1, -(1ULL), -2^63 / -1LL
1LL == 1, 1LL < 1.5, -1LL < 1ULL, 1LL == "1", 1LL == {}, new("point") == new("point"), ffi.typeof("int") == ffi.typeof("int32_t")
bit.band(-1LL, 2^40), bit.bor(1, 2ULL, 4LL), bit.lshift(1LL, 65), bit.arshift(-8ULL, 1), bit.rol(1ULL, -1), bit.bswap(1LL)
bit.tobit(0x1ffffffffLL), bit.lshift(1, 4LL), bit.tohex(-2LL), bit.tohex(255ULL, -4), bit.bnot(0ULL)
1LL << 40, ~0ULL >> 60, 6LL & 3, 1 << 4LL, -8LL ~>> 1, 5 ~ 1ULL
("%d %x %5u %s"):format(-1LL, -1LL, 7ULL, 3LL)
items(new("int[3]", 7), 3), items(new("int[3]", 1, 2), 3), items(new("int[3]", {7}), 3), items(new("int[3]", {[0] = 1, 2}), 3)
items(new("int[?]", 2, 9), 2), items(new("char[4]", "abcdef"), 4), items(new("v4", 2), 4), items(new("v4", 1, 2), 4)
local s = new("shape", {"BLUE", {1, 2}, 258}) return s.c, s.at.y, s.lo, s.hi, s.at, s.name
local s = new("shape", {at = {y = 4}, hi = 1, name = "ab", other = 1}) return s.at.x, s.at.y, s.s, ffi.string(s.name)
local a = new("point", 1, 2) local b = new("point", a) a.x = 5 return b.x, cast("point *", a).x, a.ORIGIN, ffi.typeof(a).ORIGIN
new("either", {d = 2}).d, new("either", {3, 4}).i, (2i).im, (2i)[3], new("point[2]", {{1}, {2, 3}})[1LL].y
local f = new("flags", 9, -3, true, -1) f.b = f.b + 19 return f.a, f.b, f.c, f.d, ffi.offsetof("flags", "b")
local l = new("list", 3, 1, {4, 5}) return l.items[1], ffi.sizeof(l), ffi.sizeof("list", 1), ffi.sizeof("struct opaque")
tonumber(cast("uintptr_t", new("char __attribute__((aligned(256))) [3]")) % 256), ffi.alignof("v4"), ffi.offsetof("shape", "hi")
ffi.istype("point", new("const point")), ffi.istype("point", new("point *")), ffi.istype("int", 1), ffi.istype("int *", new("void *"))
ffi.typeof("$ *[$]", ffi.typeof("point"), 2), ffi.typeof(new("shape").at), ffi.offsetof(ffi.typeof("struct { int $, $; }", "a", "b"), "b")
local b = new("char[8]") ffi.fill(b, 7, 65) ffi.copy(b + 1, "xy") return ffi.string(b), #ffi.string(b, 8), ffi.string(b + 4, 2)
local b = require("string.buffer") return unpack(b.decode(b.encode { -5LL, 6ULL, 2i }))
local b = require("string.buffer").new() local p = b:reserve(3) ffi.copy(p, "abc", 3) b:commit(2LL):putcdata(b:ref()) return b, ffi.string(b, 3)
require("string.buffer").new():set(new("char[4]", "wxyz"), 3):skip(1):get()
ffi.C.BLUE, getmetatable(1LL), type(1LL), ffi.abi("64bit"), ffi.abi("win")
local _ = new("int", "x") return
local _ = new("int *", 1) return
local _ = new("char *", "x") return
local _ = new("int *", new("const int[1]")) return
local _ = new("colour", "PINK") return
local _ = new("point", 1, 2, 3) return
local _ = new("int[2]", {1, 2, 3}) return
local _ = new("int", 1, 2) return
local _ = new("struct opaque") return
local _ = ffi.new("int[?]", -1) return
local _ = ffi.new("struct unknown") return
local _ = ffi.new(1) return
local _ = ffi.cast("point", 1) return
local _ = ffi.cast("double", new("int *")) return
local _ = ffi.string({}) return
local _ = ffi.typeof("$", true) return
new("point").z
new("point *")[true]
new("void *")[0]
(1LL).x
new("shape").id = 1 return
new("const point").x = 1 return
local z = 1i z.re = 1 return
new("point").x = {} return
new("point") + 1
new("int *") - new("char *")
new("void *") + 1
1LL < "2"
new("colour") < "PINK"
#new("int[2]")
1LL .. "x"
local _ = new("point")() return
ffi.C.undeclared
ffi.C.BLUE = 1 return
local _ = require("string.buffer").encode(new("point")) return
]]):gmatch "[^\n]+" do show(source) end
