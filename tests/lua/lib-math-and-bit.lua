-- The math and bit modules, and the sequence of math.random.
local function try(f) print((select(2, pcall(f)):gsub("^.-%.lua:", ""))) end
local nan = 0 / 0

print(math.random(), math.random(10), math.random(-5, 5))
math.randomseed(42)
print(math.random(), math.random(1e15), math.random(2.5, 7))
math.randomseed(-math.exp(1) / math.pi)
print(math.random())
math.randomseed()
print(math.random() < 1)

print(math.floor(-0.5), math.ceil(-0.5), math.abs(-0), math.sqrt("16"), math.floor(2 ^ 60))
print(math.modf(-3.25))
print(math.modf(-3))
print(math.modf(math.huge))
print(math.frexp(12))
print(math.ldexp(1, 2.7), math.ldexp(1, 1e10), math.ldexp(1, -1074), math.fmod(-7, 3), math.fmod(1, 0))
print(math.min(3, 1, 2), math.max(3, "4"), math.min(nan, 1), math.max(1, nan), math.min(0, -0))
print(math.log(8, 2), math.log(1), math.log10(1e15), math.pow(10, 22), math.exp(0), math.atan2(0, -1))
print(math.sin(0), math.cos(0), math.tan(0), math.asin(1), math.acos(1), math.atan(1), math.sinh(0), math.cosh(0), math.tanh(99))
print(("%a %a"):format(math.deg(1), math.rad(1)))
try(function() math.max() end)
try(function() math.floor({}) end)

print(bit.tobit(2 ^ 32 + 5), bit.tobit(0xffffffff), bit.tobit(2.5), bit.bnot(0), bit.bswap(0x01020380))
print(bit.band(0xff, 0x3c, "15"), bit.bor(1, 2, 4), bit.bxor(1, 3, 7), bit.band(-1))
print(bit.lshift(1, 31), bit.lshift(1, 33), bit.rshift(-1, 28), bit.arshift(-256, 4), bit.rol(0x80000001, 1), bit.ror(1, -1))
print(bit.tohex(-1), bit.tohex(0xabc, -2), bit.tohex(1, 0), bit.tohex(-1, 12), #bit.tohex(1, 1000))
try(function() bit.band() end)
try(function() bit.lshift(1) end)

-- A seed takes effect at once, however many numbers were drawn before it.
local drawn = 0
for i = 1, 2000 do
  if i % 77 == 1 then math.randomseed(i) end
  drawn = drawn + math.random(1000)
end
print(drawn)
