-- A hook makes the interpreter go step by step, without its shortcuts. Both ways must agree.
local plain, guarded = setmetatable({x = 1, 10, 20}, {}), setmetatable({}, {__metatable = "hidden"})
local values = {
  0, -1 / math.huge, 1, -1, 2, 3, 0.5, -0.5, 2.5, -2.5, 33, 255, 256, 2^31, -2^31, 2^52, -2^53, 1e300, math.huge, 0 / 0,
  "", "#", "x", "7", "abc", ("long"):rep(20), true, false, plain, guarded, print,
}
local subjects = {
  type, assert, select, tonumber, tostring, getmetatable, rawget, rawequal,
  math.abs, math.floor, math.ceil, math.sqrt, math.min, math.max,
  bit.tobit, bit.bnot, bit.bswap, bit.band, bit.bor, bit.bxor, bit.lshift, bit.rshift, bit.arshift, bit.rol, bit.ror,
  string.len, string.byte, string.sub, string.char,
}

local function show(...)
  local parts = {select("#", ...)}
  for i = 1, parts[1] do
    local v = select(i, ...)
    parts[i + 1] = v ~= v and "nan" or tostring(v)
  end
  return table.concat(parts, " ")
end

local function first(f, ...) return (f(...)) end

local function outcomes()
  local list = {}
  local function try(...)
    list[#list + 1] = show(pcall(...))
    list[#list + 1] = show(pcall(first, ...))
  end
  for _, f in ipairs(subjects) do
    try(f)
    for i, a in ipairs(values) do
      try(f, a)
      for j = i % 3 + 1, #values, 3 do
        try(f, a, values[j])
        try(f, a, values[j], values[j])
      end
    end
  end
  local stack = {}
  for i = 1, 40 do
    table.insert(stack, i % 7 ~= 0 and i or nil)
    list[#list + 1] = show(#stack, stack[#stack], (table.insert(stack, i)))
  end
  return list
end

local free = outcomes()
debug.sethook(function() end, "", 1e9)
local stepped = outcomes()
debug.sethook()
for i = 1, #stepped do
  if free[i] ~= stepped[i] then print(i, free[i], stepped[i]) end
end
print(#free, #stepped)

for _, a in ipairs {0, 6, 7, -6, -7, 0.5, -0.5, 2^60} do
  print(a % 3, a % -3, a % 0.25)
end
print(os.date("!%Y-%m-%d %H:%M:%S", 1e9), os.date("!%Y", -4e10), os.date("!%Y", 3e11))
