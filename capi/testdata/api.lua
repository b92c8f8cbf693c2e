-- Runs the tests of the module check, and those that need Lua around them. It prints the failures, and then "done".
-- With the argument "luajit" it leaves out what LuaJIT does not promise, and with "embedded" what needs the process.
local where = ...
local check = require "check"
local tests, strict = check.tests, {}

local function equal(want, ...)
  local got = {}
  for i = 1, select("#", ...) do got[i] = tostring((select(i, ...))) end
  got = table.concat(got, " "):gsub("api.lua:%d+: ", "@")
  if got ~= want then error(("got %q, want %q"):format(got, want), 2) end
end

function tests.loading()
  local path = package.searchpath("check", package.cpath)
  equal("opened check.nested", require "check.nested")
  equal("opened x", package.loadlib(path, "luaopen_check_nested")("x"))
  equal("true", package.loadlib(path, "*"))
  equal("init", select(3, package.loadlib(path, "absent")))
  equal("open", select(3, package.loadlib("./absent.so", "f")))
  assert(select(2, pcall(require, "check.absent")):find("no module 'check.absent' in file", 1, true))
  equal("from bytecode", require "check.linked")
  assert(tostring(check.call):match "^function: 0x%x+$")
end

function tests.arguments()
  local function try(...) return pcall(function(...) return (check.arguments(...)) end, ...) end
  local bad = "false @bad argument #%d to 'arguments' (%s)"
  equal(bad:format(2, "value expected"), try())
  equal(bad:format(1, "invalid option 'x'"), try "x")
  equal(bad:format(2, "table expected, got nil"), try("table", nil))
  equal(bad:format(2, "number expected, got no value"), try "integer")
  equal(bad:format(2, "number expected, got string"), try("number", "x"))
  equal(bad:format(2, "string expected, got table"), try("string", {}))
  equal(bad:format(2, "thing expected, got userdata"), try("thing", io.stdin))
  equal(bad:format(2, "shape expected, got boolean"), try("type", true))
  equal(bad:format(3, "the last"), try("last", 1, 2))
  equal("false @stack overflow (too many)", try "stack")
  equal("false @number 7", try "error")
  equal("true -3", try("integer", "-3.9"))
  equal("true 1.5", try("string", 1.5))
  equal("true 4 -1 0.5", try "defaults")
  equal("true 2 3 4.5", try("defaults", 10, 3, 4.5))
end

function tests.yielding()
  local co = coroutine.wrap(function()
    for i = 1, 300 do equal("true " .. i .. " more", pcall(check.yield_last, "dropped", i)) end
    equal("false true", select(2, check.running()))
    equal("false false", select(2, check.call(check.running)))
    return pcall(check.call, check.yield_last, 1)
  end)
  equal("1", co())
  for i = 1, 299 do equal(tostring(i + 1), co(i, "more")) end
  equal("false attempt to yield across C-call boundary", co(300, "more"))
  co = coroutine.create(check.yield_last)
  equal("true 2", coroutine.resume(co, 1, 2))
  equal("true 3", coroutine.resume(co, 3))
  equal("dead", coroutine.status(co))
end

function tests.other_threads()
  local main, idle, started = check.running(), check.thread(), check.thread(coroutine.yield)
  equal("dead suspended", coroutine.status(idle), coroutine.status(started))
  equal("true 1", coroutine.resume(started, 1))
  local function deep(n)
    if n == 0 then collectgarbage() return 0 end
    return 1 + deep(n - 1)
  end
  equal("0 5000", check.call_on(idle, deep, 5000))
  equal("2 bad", check.call_on(idle, error, "bad"))
  equal("0 true", check.call_on(idle, function() return coroutine.running() == idle end))
  equal("0 3", check.call_on(idle, coroutine.wrap(deep), 3))
  equal("0 5000", coroutine.wrap(function() return check.call_on(main, deep, 5000) end)())
end

function tests.hot_loop()
  local sum, t = 0, {n = 0}
  local function bump() t.n = t.n + 1 end
  for i = 1, 20000 do
    sum = sum + check.arguments("integer", i + 0.5) + t.n
    if i % 100 == 0 then check.call(bump) end
  end
  equal("202000000", sum)
end

function strict.runaway_recursion()
  local function recur() return (check.call(recur)) end
  equal("false @stack overflow in C", pcall(recur))
  equal("1", check.call(math.abs, -1))
end

function strict.misuse()
  local function try(n) return pcall(function() return (check.misuse(n)) end) end
  equal("false @misuse of the C API: not enough values on the stack", try(1))
  equal("false @misuse of the C API: table expected", try(2))
  equal("false @misuse of the C API: invalid index", try(3))
  equal("false @misuse of the C API: not enough values on the stack", try(4))
  equal("false @a C function returned 9 values, but had 1 on its stack", try(5))
end

-- With GOGC=5 this needs Go's collector.
local garbage = "local sum = 0 for i = 1, 2000 do sum = sum + loadstring('return 1 -- ' .. i)() end return sum + "

function strict.with_threads()
  equal("2000.5 2000.5 2000.5", check.in_threads(garbage))
  if where ~= "embedded" then equal("nil exit 7", check.in_child(function() return 7 end)) end
end

if where ~= "embedded" then
  function strict.signals()
    for _, with_sigaction in ipairs {true, false} do
      local ok, message = pcall(function() check.alarm_soon(with_sigaction) while true do end end)
      equal("false alarm true", ok, message:sub(-5), check.alarm_soon(nil))
    end
  end

  function strict.unprotected_error()
    equal("nil exit 7", check.in_child(function() check.unprotected(true) end))
  end

  function tests.children()
    equal("nil exit 3", check.in_child "exit 3")
    equal("nil exit 5", check.in_child(loadstring(garbage .. "-1995")))
    -- C's exit writes what Lua has buffered.
    local path = os.tmpname()
    check.in_child(function() unclosed = io.open(path, "w") unclosed:write "kept" end)
    equal("kept", io.open(path):read "*a")
    os.remove(path)
  end
end

for name, test in pairs(where ~= "luajit" and strict or {}) do tests[name] = test end
local names = {}
for name in pairs(tests) do names[#names + 1] = name end
table.sort(names, function(a, b) return a ~= "with_threads" and (b == "with_threads" or a < b) end)
for _, name in ipairs(names) do
  local ok, message = pcall(tests[name])
  if not ok then print(name, message) end
end
print "done"
