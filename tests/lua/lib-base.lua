-- The base functions: results, and the texts of their errors.
local function show(...) print(select("#", ...), ...) end
local function try(f) print((select(2, pcall(f)):gsub("^.-%.lua:", ""))) end

show(assert(1, nil, 3))
try(function() assert(false) end)
try(function() assert(nil, "reason") end)
try(function() assert() end)
show(select(2, pcall(assert, false, true)))
try(function() error(12) end)
try(function() error("bare", 0) end)
show(pcall(error))

show(type(nil), type(print), type(newproxy()), type(2), type(coroutine.create(print)))
show(next({}))
show(next({ 7 }))
try(function() next({}, "absent") end)
try(function() pairs(nil) end)
try(function() ipairs() end)
show(ipairs({})({ 1, 2 }, 1))
show(ipairs({})({ 1, 2 }, 2))
show(pairs({}) == next)

local locked = setmetatable({}, { __metatable = "mine", __index = function() return 1 end })
show(getmetatable(locked), rawget(locked, "x"), rawset(locked, "x", 2) == locked, locked.x)
try(function() setmetatable(locked, nil) end)
try(function() setmetatable({}) end)
try(function() rawset({}, nil, 1) end)
show(rawequal(("x"):rep(50), ("x"):rep(50)), rawequal(0, -0), rawequal({}, {}))

show(unpack({ 1, 2, 3 }, 2))
show(unpack({ [0] = "z" }, -1, 1))
show(unpack({}, 2 ^ 31 - 1, 2 ^ 31 - 1))
try(function() unpack({}, 1, 1e6) end)
show(select(-2, "a", "b", "c"))
show(select(5, "a"))
try(function() select(-3, "a") end)

show(tonumber("0x10"), tonumber(" 1e1 "), tonumber("1 2"), tonumber({}), tonumber("z", 36), tonumber("8", 8))
show(tonumber(" -0xff ", 16), tonumber("+11", 2), tonumber("", 2), tonumber("1_0", 2), tonumber(11, 2))
show(tonumber(("f"):rep(20), 16), tonumber(("f"):rep(20) .. "g", 16), tonumber("-+1", 2), tonumber("0x", 16))
try(function() tonumber("1", 37) end)
try(function() tonumber() end)
show(tostring(nil), tostring(true), tostring(-0.5), tostring({}):match("^table: 0x%x+$") ~= nil)
show(tostring(setmetatable({}, { __tostring = function() return 1, 2 end })))

local function getX() return x end
show(setfenv(getX, { x = "own" })(), getfenv(getX).x, getfenv(0) == _G, getfenv(print) == _G, getfenv() == _G)
try(function() setfenv(print, {}) end)
try(function() getfenv(100) end)

local function reader(...)
  local pieces, i = { ... }, 0
  return function() i = i + 1; return pieces[i] end
end
show(load(reader("return ", 4, "2"))())
show(load("return x", "name", "t", { x = 5 })())
show(load("return 1", "name", "b"))
show(loadstring("x = "))
show(load(reader("x = ")))
show(load(reader("if x t", "hen end ret", "urn 1 .", ". 2"))())
show(load(function() return "x = = " end))
show(load(reader("\27", string.dump(function() return "dumped" end):sub(2)))())
show(pcall(load, function() error("broken", 0) end))
show(load(string.dump(function(a) return a * 2 end, "s"))(21))
try(function() string.dump(print) end)

local proxy = newproxy(true)
show(getmetatable(newproxy(proxy)) == getmetatable(proxy), getmetatable(newproxy(false)))
try(function() newproxy({}) end)
show(collectgarbage("stop"), collectgarbage("isrunning"), collectgarbage("restart"), collectgarbage("isrunning"))
show(collectgarbage("setpause", 150), collectgarbage("setpause", 200), collectgarbage())
try(function() collectgarbage("sweep") end)

local outer
outer = coroutine.create(function()
  show(coroutine.status(outer), coroutine.running() == outer, coroutine.isyieldable())
  show(coroutine.wrap(function() return coroutine.status(outer) end)())
  coroutine.yield()
end)
for _ = 1, 2 do
  coroutine.resume(outer)
  show(coroutine.status(outer))
end
show(coroutine.running(), coroutine.isyieldable())
try(function() coroutine.status(1) end)
try(function() coroutine.wrap() end)
try(function() coroutine.yield() end)
try(function() setmetatable({}, { __index = string }):rep(2) end)
