-- Functions, frames, locals and upvalues as the debug library shows them.
local function show(t)
  local fields = {}
  for key, value in pairs(t) do
    fields[#fields + 1] = key .. "=" .. (type(value) == "function" and "f" or tostring(value))
  end
  table.sort(fields)
  print(table.concat(fields, " "))
end

local first, second = 1, 2
local function sample(a, b, ...)
  local c = first + second
  show(debug.getinfo(1))
  for i = -3, 3 do print(i, debug.getlocal(1, i)) end
  print(debug.setlocal(1, 3, "new"), c, debug.setlocal(1, -1, "extra"), ..., debug.setlocal(1, 99, 0))
end
sample("a", "b", "c", "d")
show(debug.getinfo(1, "Sl"))
show(debug.getinfo(io.write, "Slnf"))
show(debug.getinfo(sample, "L").activelines)
print(debug.getinfo(99), debug.getinfo(0, "n").name, pcall(debug.getinfo, 1, "?"))
print(pcall(debug.getinfo, {}))
print(pcall(debug.getlocal, 99, 1))
print(debug.getlocal(sample, 2), debug.getlocal(sample, 3), debug.getlocal(sample, 0), debug.getlocal(print, 1))

local function one() return first end
local function two() return second end
print(debug.getupvalue(one, 1))
print(select("#", debug.getupvalue(one, 2)), debug.setupvalue(one, 1, 10), first)
print(debug.upvalueid(one, 1) == debug.upvalueid(sample, 1), debug.upvalueid(one, 1) == debug.upvalueid(two, 1))
local sum = 0
for i = 1, 300 do
  if i == 200 then debug.upvaluejoin(one, 1, two, 1) end
  sum = sum + one()
end
print(sum, pcall(debug.upvaluejoin, one, 2, two, 1))
print(pcall(debug.upvaluejoin, one, 1, print, 1))

local thread = coroutine.create(function(x) local y = x * 2 coroutine.yield() error("y is " .. y) end)
print(debug.traceback(thread), debug.getinfo(thread, 1))
coroutine.resume(thread, 4)
print(debug.getinfo(thread, 1, "l").currentline, debug.getlocal(thread, 1, 2))
debug.setlocal(thread, 1, 2, 9)
print(debug.traceback(thread, "suspended"))
print(debug.traceback(thread, select(2, coroutine.resume(thread))))
print(debug.traceback(false), debug.traceback(nil), debug.traceback(12, 99))

print(debug.setmetatable(1, { __index = math }), (2.5):floor(), debug.setmetatable(1, nil), debug.getmetatable(1))
print(pcall(debug.setmetatable, {}))
local env, proxy = {}, newproxy()
print(debug.setfenv(proxy, env) == proxy, debug.getfenv(proxy) == env, debug.getfenv(1), pcall(debug.setfenv, {}, env))
print(debug.getregistry()._LOADED == package.loaded, debug.getregistry()["FILE*"] == getmetatable(io.stdout))

local guarded, seen = setmetatable({}, { __metatable = "hidden" }), 0
for _ = 1, 500 do
  if getmetatable(guarded) == "hidden" and debug.getmetatable(guarded).__metatable == "hidden" then seen = seen + 1 end
end
print(seen)
