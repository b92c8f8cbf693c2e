-- print goes through the global tostring, whatever that is now.
print()
print(nil, true, 1e100, "a\tb", setmetatable({}, { __tostring = function() return "own" end }))
local original = tostring
function tostring(v) return "<" .. type(v) .. ">" end
print(1, "x")
function tostring() return {} end
local ok, message = pcall(print, 1)
tostring = original
print(ok, message)
debug.setmetatable(1, { __tostring = function() return "a number" end })
print(1)
