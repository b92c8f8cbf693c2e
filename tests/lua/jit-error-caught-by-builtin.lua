-- A builtin that runs Lua code and catches its error has still run Lua code, so the trace that called it must stop.
local count = 0
local function reader()
  count = count + 1000
  error("no source")
end

local sources = {}
for i = 1, 1000 do sources[i] = i % 300 == 0 and reader or "return" end
jit.off(reader)
for _, source in ipairs(sources) do
  count = count + 1
  load(source)
  count = count + 1
end
print(count)

-- Errors that a pcall or xpcall catches straight from compiled code close upvalues and end all frames in between.
local getters, total = {}, 0
local function fail(i, ...)
  local kept = i
  getters[i % 7 + 1] = function() return kept end
  if i % 3 == 0 then error({ i }) end
  assert(i % 3 == 1, "two")
  return ...
end
local proxy = setmetatable({}, { __index = function(_, i) return (fail(i, 1)) end })
for i = 1, 3000 do
  local ok, result, extra = pcall(function() return proxy[i] + 1 end)
  local _, handled = xpcall(fail, function(e) return type(e) end, i, "none")
  total = total + (ok and result or type(result) == "table" and result[1] or #result:match "two$") + #handled
  total = total + getters[i % 7 + 1]() + select("#", pcall(error)) + (extra or 0)
end
print(total)
