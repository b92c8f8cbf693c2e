-- Endless recursion through any route, and nesting past any bound, is an error that leaves the state usable.
local buffer = require "string.buffer"

local function depth(n) return n == 0 and 0 or 1 + depth(n - 1) end

local function check(name, f, ...)
  local ok, message = pcall(f, ...)
  print(name, ok, (tostring(message):gsub("^.*: ", "")), depth(5000) == 5000 and ("ab"):gsub(".", string.upper))
end

for _, case in ipairs {
  {"__index", function(o) return (o.x) end},
  {"__newindex", function(o) o.x = 1 end},
  {"__call", function(o) return (o()) end},
  {"__add", function(o) return (o + 1) end},
  {"__concat", function(o) return (o .. "x") end},
  {"__eq", function(a, b) return a == b end},
  {"__lt", function(a, b) return a < b end},
  {"__tostring", function(o) return (tostring(o)) end},
  {"__tostring", function(o) return (("%s"):format(o)) end},
  {"__tostring", function(o) print(o) end},
  {"__tostring", function(o) buffer.new():put(o) end},
} do
  local meta = {[case[1]] = case[2]}
  check(case[1], case[2], setmetatable({}, meta), setmetatable({}, meta))
end

local function recurse(name, route)
  local function again() route(again) end
  check(name, again)
end

recurse("gsub", function(again) ("x"):gsub(".", again) end)
recurse("sort", function(again) table.sort({1, 2, 3}, again) end)
recurse("load", function(again) error(select(2, load(again)), 0) end)
recurse("resume", function(again) error(select(2, coroutine.resume(coroutine.create(again))), 0) end)
recurse("wrap", function(again) coroutine.wrap(again)() end)
recurse("wrap in gsub", function(again) ("x"):gsub(".", coroutine.wrap(again)) end)
recurse("pcall", function(again) error(select(2, pcall(again)), 0) end)
recurse("handler", function(again) error(select(2, xpcall(error, again)), 0) end)
recurse("require", function(again)
  package.preload.again, package.loaded.again = again, nil
  require "again"
end)

local circle = {}
circle.__index, circle.__newindex = circle, circle
setmetatable(circle, circle)
check("index chain", function() return circle.x end)
check("newindex chain", function() circle.x = 1 end)
check("encode", buffer.encode, circle)
check("decode", buffer.decode, ("\12\2"):rep(1e5))

for _, opener in ipairs {"(", "{", "- ", "a..", "a^", "function() return ", "a[", "f("} do
  check("source " .. opener, function() assert(load("return " .. opener:rep(1e4))) end)
end
check("blocks", function() assert(load(("do "):rep(1e4))) end)

check("pattern", string.match, ("a"):rep(1e4), ("a?"):rep(1e4))
check("captures", string.match, "", ("()"):rep(33))
check("string", string.rep, "x", 2 ^ 30, "yy")
check("table", require "table.new", 2 ^ 28, 0)
check("unpack", unpack, {}, 1, 1e6)
check("byte", string.byte, ("x"):rep(1e6), 1, -1)
