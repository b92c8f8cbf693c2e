-- string.buffer and its serialization format.
local buffer = require("string.buffer")
local function try(f) print((select(2, pcall(f)):gsub("^.-%.lua:", ""))) end
local function hex(s) return (s:gsub(".", function(c) return ("%02x"):format(c:byte()) end)) end

local b = buffer.new(4)
local named = setmetatable({}, { __tostring = function() return "named" end })
b:put("a", 1.5, named, buffer.new():put("other")):putf(" %d %s", 7, buffer.new():put("text"))
print(#b, tostring(b), getmetatable(b), type(b))
print(b:skip(1):get(3, 0, 5))
print(b:get(), #b, b:get(1) == "")
local source = ("borrowed "):rep(9)
print(b:set(source):skip(72):put("and added"):tostring(), source == ("borrowed "):rep(9))
print(b:set(source):reset():put("x"):tostring(), source:sub(1, 1), #b:free())
print(load(b:put("return 3"))())
b:reset()
for i = 1, 3000 do
  b:put(i, ","):skip(2)
  if i % 500 == 0 then collectgarbage() end
end
print(#b, b:get(20))
try(function() b:put(b) end)
try(function() b:put({}) end)
try(function() b:skip(-1) end)
try(function() b:get("1") end)
try(function() b:set(1) end)
try(function() b.put({}) end)
try(function() buffer.new(1, 2) end)

for _, v in ipairs({ true, false, 1, "", "text", {}, { 1, nil, "x" }, { [0] = true }, { k = {} }, { true, k = false } }) do
  print(hex(buffer.encode(v)))
end
for _, n in ipairs({ 191, 192, 8127, 8128 }) do
  local encoded = buffer.encode(("x"):rep(n))
  print(hex(encoded:sub(1, 5)), #buffer.decode(encoded))
  local map = { "item" }
  for i = 1, n + 32 do map[-i] = i end
  encoded = buffer.encode(map)
  print(hex(encoded:match("^.-item"):sub(1, 12)), #encoded, buffer.decode(encoded)[-n])
end
print(buffer.decode("\6\255\255\255\255"), buffer.decode("\7" .. ("\255"):rep(8)), buffer.decode("\3"))
local copy = buffer.decode(buffer.encode({ 1, { 2, deep = { [2.5] = "v" } }, [true] = 0 }))
print(copy[1], copy[2][1], copy[2].deep[2.5], copy[true])
print(b:reset():encode(nil):encode("two"):decode(), b:decode(), #b)

local class = {}
local options = { dict = { "name", false, "size", "name" }, metatable = { {}, class } }
local encoded = buffer.new(options):encode(setmetatable({ size = { name = "size" } }, class)):get()
copy = buffer.new(0, options):set(encoded):decode()
print(hex(encoded), getmetatable(copy) == class, copy.size.name)

local cycle = {}
cycle[1] = cycle
try(function() buffer.encode(cycle) end)
try(function() buffer.encode({ print }) end)
try(function() buffer.decode(encoded) end)
try(function() buffer.decode("\1\1") end)
try(function() buffer.decode("\19") end)
try(function() buffer.decode("\37abc") end)
try(function() buffer.new({ dict = { 1 } }) end)
