-- The string module, on the cases that random ones seldom reach.
local function show(...) print(select("#", ...), ...) end
local function try(f) print((select(2, pcall(f)):gsub("^.-%.lua:", ""))) end

show(("hello"):sub(-3), ("hello"):sub(0, 2), ("hello"):sub(4, 2), ("hello"):sub(-100, 100), string.sub(12345, 2, -2))
show(("abc"):byte(-2, 10))
show(("abc"):byte(0))
try(function() ("x"):rep(9000):byte(1, -1) end)
show(string.char(), string.char(104, "105"), string.len(123))
try(function() string.char(256) end)
try(function() local _ = ("x"):rep() end)
show(("ab"):rep(3, ", "), ("ab"):rep(0, ","), ("ab"):rep(1, ","), (""):rep(3, "-"), #(""):rep(1e9))
show(("abc"):rep(50000, "-"):gsub("abc%-", ""))
show(pcall(string.rep, "xx", 2 ^ 30))
local bytes = {}
for i = 0, 255 do bytes[i + 1] = i end
local all = string.char(unpack(bytes))
show(all:upper() == all:gsub("%l", string.upper), all:lower() == all:gsub("%u", string.lower))
show(("@AZ[`az{ Mixed Case"):upper(), ("@AZ[`az{ Mixed Case"):lower(), ("0123456789abcdefghi"):reverse())

show(("a.b"):find(".", 1, true))
show(("a)b"):find(")"))
show(("a\0b"):find("\0b"))
show(("abc"):find("", 10))
show(("abc"):match("()", -1))
for word in ("^a^b"):gmatch("^.") do show(word) end
show(("abc"):gsub("", "-"))
show(("abc"):gsub("%w", "%0%%%1%", 2):byte(1, -1))
show(("abc"):gsub("()b", "%1"))
show(("abc"):gsub("^.", 1.5))
show(("abc"):gsub(".", { a = 1, b = false }))
show(("abc"):gsub(".", setmetatable({}, { __index = function(_, c) return c:rep(2) end })))
show(("a b"):gsub("%w", function(c)
  collectgarbage()
  return (("<%s>"):format(c):gsub(".", function(d) return table.concat({ d, 1 }) end))
end))
try(function() ("a"):gsub("a", "%2") end)
try(function() ("a"):gsub("a", { a = {} }) end)
try(function() ("a"):gsub("a") end)
try(function() ("a"):match("(a") end)
try(function() ("a"):rep(300):match(("a?"):rep(300)) end)

-- A new pattern may take the address of a collected one.
local found = 0
for i = 1, 300 do
  found = found + (("<%d>"):format(i):match("<(" .. i .. ")>") and 1 or 0)
  if i % 10 == 0 then collectgarbage() end
end
show(found)

local named = setmetatable({}, { __tostring = function() return ("%s!"):format("inner") end })
show(("%s %5s %-5s| %s %.2s %q"):format(nil, true, 1.5, named, named, 1))
show(("%p %p"):format(1, nil), ("%p"):format(named) == tostring(setmetatable(named, nil)):sub(8))
show(("%p"):format(("x"):rep(99)) == ("%p"):format(("x"):rep(99)), loadstring("return " .. ("%q"):format(all))() == all)
try(function() string.format("%d") end)
try(function() string.format("%d", "x") end)
try(function() string.format("%y", 1) end)
try(function() string.format("100%") end)
