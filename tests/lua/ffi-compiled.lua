-- Runs each operation on cdata over a matrix of types and values, interpreted and then in a hot loop.
local ffi = require "ffi"
ffi.cdef [[
typedef enum { RED, GREEN = 5, BLUE = -2 } color;
typedef struct { int8_t a; uint16_t b; float c; double d; int64_t e; bool f; color g; void *h; } mixed;
typedef struct __attribute__((packed)) {
  uint8_t a : 3; int b : 7; unsigned c : 20; int64_t d : 41; bool e : 1; uint64_t f : 64; unsigned g : 32;
} bits;
typedef union { double d; uint64_t u; float f; uint32_t w[2]; int8_t b[8]; } pun;
typedef struct { int n; double items[?]; } tail;
typedef struct __attribute__((aligned(64))) { int x, y; } spaced;
typedef struct { int quot, rem; } div_t;
typedef struct { long quot, rem; } ldiv_t;
div_t div(int, int); ldiv_t ldiv(long, long);
int abs(int); long labs(long); int8_t narrow(int) asm("abs"); bool truth(int) asm("toascii");
float fabsf(float); float ldexpf(float, int); double ldexp(double, int); double nan(const char *);
complex conj(complex); complex float conjf(complex float); double cabs(complex);
int snprintf(char *, size_t, const char *, ...); size_t strlen(const char *); long strtol(const char *, char **, int);
void *memchr(const void *, int, size_t); int close(int);
extern int opterr;
]]

local numbers = { 0, 1, -1, 2, 7, -129, 255, 65536, 2^31, -2^31, 2^32 + 3, 2.75, -0.5, 2^53, 2^63, -2^63, 1.5e19, 1e300, 0/0 }
local words = { 0LL, 1LL, -1LL, 3ULL, 10ULL, 64LL, -7LL, 0x7fffffffffffffffLL, 0x8000000000000000ULL, -0x8000000000000000LL,
  0xfffffffffffffff3ULL, 0xfff9000000000001ULL, ffi.new("int", -5), ffi.new("uint32_t", 2^32 - 1), ffi.new("color", 5), ffi.new("double", 2.5) }
local scalars = { "int8_t", "uint8_t", "int16_t", "uint16_t", "int32_t", "uint32_t", "int64_t", "uint64_t", "float", "double", "bool",
  "color", "volatile int16_t", "volatile float" }
local both = { unpack(words) }
for _, n in ipairs(numbers) do both[#both + 1] = n end

local function show(ok, ...)
  local parts = { ... }
  for i = 1, select("#", ...) do
    local v = parts[i]
    parts[i] = type(v) == "number" and string.format("%.17g", v) or tostring(v)
  end
  return (ok and "" or "error ") .. table.concat(parts, " ")
end

local cases = 0

-- Each pair of values is tried often enough to get a trace, and every other one then meets that trace's guards.
local function check(body, xs, ys)
  local source = "local ffi = ... local C = ffi.C return function(x, y) " .. body .. " end"
  local plain, compiled = assert(loadstring(source, "=case"))(ffi), assert(loadstring(source, "=case"))(ffi)
  jit.off(plain, true)
  jit.flush()
  for _, x in ipairs(xs) do
    for _, y in ipairs(ys or { false }) do
      local expected = show(pcall(plain, x, y))
      for _ = 1, 4 do
        local actual = show(pcall(compiled, x, y))
        if actual ~= expected then print(body, x, y, "gives", actual, "instead of", expected) return end
      end
    end
  end
  cases = cases + 1
end

-- One class at a time, so that no instruction gives up guessing.
local function checkEach(body, xs, ys)
  local classes = {}
  for _, x in ipairs(xs) do
    local class = type(x) == "cdata" and tostring(ffi.typeof(x)) or type(x)
    if not classes[class] then classes[class] = {} classes[#classes + 1] = classes[class] end
    table.insert(classes[class], x)
  end
  for _, class in ipairs(classes) do check(body, class, ys) end
end

jit.off(show) jit.off(check) jit.off(checkEach)
jit.opt.start("hotloop=1", "hotexit=1")

local function run()
  for _, t in ipairs(scalars) do
    checkEach(("local a = ffi.new('%s[3]') a[1] = x return a[0], a[1], a[2]"):format(t), both)
    checkEach(("y[1] = x return y[1], tonumber(y[1])"), both, { ffi.new(t .. "[2]") })
    checkEach(("return tonumber(ffi.cast('%s', x)), tonumber(ffi.new('%s', x))"):format(t, t), both)
  end
  for op in ("+ - * / % ^ < <= == & | ~ << >> ~>>"):gmatch "%S+" do
    checkEach("return x " .. op .. " y", words, { 0LL, 3LL, -1LL, -5LL, 0x4000000000000001LL })
    checkEach("return x " .. op .. " y", both, { 0ULL, 7ULL, 0x4000000000000001ULL, -3ULL })
    checkEach(("return x %s 8, x %s 10, x %s -3, x %s y"):format(op, op, op, op), words, { 1, 2.5, -4, 2^63 })
  end
  for name in ("tobit bnot bswap band bor bxor lshift rshift arshift rol ror"):gmatch "%S+" do
    checkEach(("return bit.%s(x, y), bit.%s(y, x)"):format(name, name), words, { 3, 70.5, -1, 33LL, 5ULL })
  end
  checkEach("return -x, ~x", words)
  for field in ("abcdefg"):gmatch "." do
    checkEach(("ffi.fill(y, 22, 0xa5) y.%s = x return y.a, y.b, y.c, y.d, y.e, y.f, y.g"):format(field), both, { ffi.new "bits" })
  end
  checkEach("local p = ffi.new('pun') p.u = x return p.d, p.f, p.w[1], p.b[7], type(p.d)", words)
  checkEach("y.u = x local t = { y.d, y.f } return t[1], t[2], type(t[1])", words, { ffi.new "pun" })
  checkEach("y.u = x local t, sum = {}, 0 for i = 1, 9 do t[i] = sum sum = -(sum + y.d) if i == 7 then t.f = y.f end end return sum, t[3], t[8], t.f", words, { ffi.new "pun" })
  check("local p = ffi.new('pun') p.u = 0xfffb000000000010ULL local t = { p.d } return t[1], -p.d", { 1 })
  check("local m = ffi.new('mixed', x, x, x, x, x, x, 'BLUE') local n = ffi.new('mixed', m) return n.a, n.b, n.c, n.d, n.e, n.f, n.g == 'BLUE', n.h == nil", numbers)
  check("local a = ffi.new('int16_t[?]', x, y) return ffi.sizeof(a), ffi.sizeof('int16_t[?]', x), x > 0 and a[x - 1]", { 1, 0, 5, 900, -1, 2^40 }, { 3, -9 })
  check("local t = ffi.new('tail', x, y) t.items[x - 1] = y return t.n, t.items[x - 1], ffi.sizeof(t)", { 1, 5, 40 }, { 3, -9 })
  check("local s = ffi.new('spaced', x) s.y = s.x + 1 return s.y, ffi.cast('uintptr_t', ffi.cast('void *', s)) % 64", { 1, 2 })
  check("local a = ffi.new('int[40]', x) local p = a + 20 return p[y], (p + y) - a, p - y < p, p + y == a + 23", { 4, -4 }, { 3, -3, 0, 2.5, 3LL })
  check("local z = ffi.new('complex', x, y) local a = ffi.new('complex float[1]') a[0] = z return a[0], z.im, z[0], C.conj(z), C.conjf(z), C.cabs(z)", { 3, -0.1 }, { 4 })
  check("local b = ffi.new('char[300]') ffi.fill(b, y, 65) ffi.copy(b + 2, x) ffi.copy(b + 1, b, 11) return ffi.string(b), ffi.string(b, y)",
    { "", "short", ("long "):rep(20), (("long "):rep(20) .. "er"):sub(1, 90) }, { 0, 3, 200, -1 })
  check("return x[0], ffi.string(x)", { ffi.cast("const char *", "text"), ffi.cast("const char *", nil) })
  check("return ffi.istype('mixed', x), ffi.istype('int64_t', x), x == nil, x == y", { ffi.new "mixed", ffi.typeof "mixed", 1LL, 1, "s" }, { 1, "s" })
  check("return ffi.typeof(x), ffi.sizeof(x), ffi.alignof(x), ffi.offsetof('mixed', 'd'), ffi.abi 'le'", { "mixed", 1LL, "int[3]", "void" })
  checkEach("return C.abs(x), C.labs(x), C.narrow(x), C.truth(x), C.fabsf(x), C.ldexpf(x, 2), C.ldexp(x, -1)", both)
  check("local d, l = C.div(x, y), C.ldiv(x, y) return d.quot, d.rem, l.quot, l.rem", { 17, -100 }, { 5, -3 })
  check("local t = { C.nan(x) } return t[1], type(t[1])", { "", "0x7ffffffffffff" })
  check("local b = ffi.new('char[200]') C.snprintf(b, 200, '%g %s %lld %d %d %d %d %d %d %g', x, y, 5LL, ffi.new('int', 1), ffi.new('int8_t', -2), true, ffi.new('int', 4), ffi.new('int', 5), ffi.new('int', 6), ffi.new('float', 0.5)) return ffi.string(b), C.strlen(y)", { 1, 2.5 }, { "a", ("b"):rep(70) })
  check("ffi.errno(0) local e = ffi.new('char *[1]') local n = C.strtol(x, e, 10) return n, ffi.errno(), e[0][0], C.close(-1), ffi.errno()", { "12x", ("9"):rep(30) })
  local newBuffer = "local b = require('string.buffer').new() "
  checkEach(newBuffer .. "local p, room = b:put('a'):reserve(x) ffi.fill(p, 2, 66) return room, b:commit(y):tostring()",
    { 0, 2, 100, -1, 2^40, 2.5, 40LL, -1LL, ffi.new("int", 2), "2" }, { 0, 2, 2ULL, 500, -1 })
  checkEach(newBuffer .. "local _, none = b:ref() local p, n = b:putcdata(y, x):skip(1):ref() return none, n, ffi.string(p, n)",
    { 0, 3, 50, -1, 2^31, 4ULL }, { ffi.new("char[50]", "bytes"), ffi.cast("char *", nil), "text" })
  check(newBuffer .. "b:set(x) for _ = 1, 8 do b:putcdata(b:ref()) end return #b, y.skip(b, 3):get(5), pcall(y.ref, io.stdout)",
    { "ab", "" }, { require("string.buffer").new() })
  check("C.opterr = x return C.opterr, C.GREEN", { 0, 1 })
end

run()
print(cases)
ffi.cast("void (*)(void)", print) -- From here on C may call back.
scalars, words, both = {}, { 2LL }, { 2LL, -300, 0.5 }
run()
print(cases)
