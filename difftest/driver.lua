-- Runs the programs in the file arg[1], or on stdin, and prints the values that each passed to emit.
-- A line "-- program N" starts each program, and a line "-- done" ends each trace.

local function scalar(value)
  local kind = type(value)
  if kind == "number" then return string.format("%.17g", value) end
  if kind == "string" then return (string.format("%q", value):gsub("\n", "n")) end
  if kind == "boolean" then return tostring(value) end
  return kind
end

local function brief(value)
  if type(value) ~= "table" then return scalar(value) end
  return "{" .. scalar(rawget(value, 1)) .. " " .. scalar(rawget(value, "x")) .. "}"
end

-- A table shows its identity, and its final contents where it first appears.
local function report(values, count)
  local identities, tables = {}, 0
  for index = 1, count do
    local value = values[index]
    if type(value) ~= "table" then
      values[index] = scalar(value)
    elseif identities[value] then
      values[index] = identities[value]
    else
      local entries = {}
      for key, field in next, value do entries[#entries + 1] = brief(key) .. "=" .. brief(field) end
      table.sort(entries)
      tables = tables + 1
      identities[value] = "table " .. tables
      values[index] = identities[value] .. " {" .. table.concat(entries, ", ") .. "}"
    end
  end
  io.write(table.concat(values, "\n", 1, count), "\n-- done\n")
  io.flush()
end

local function copy(source)
  local result = {}
  for key, value in pairs(source) do result[key] = value end
  return result
end

local function run(source)
  local values, count = {}, 0
  local globals = copy(_G)
  globals._G, globals.math = globals, copy(math)
  function globals.emit(value)
    count = count + 1
    values[count] = value
  end
  function globals.emitall(...)
    globals.emit(select("#", ...))
    for index = 1, select("#", ...) do globals.emit((select(index, ...))) end
  end
  local _, message = pcall(setfenv(assert(loadstring(source, "=program")), globals))
  globals.emit(message)
  report(values, count)
end

-- The driver stays interpreted, so that a fault in the JIT shows in a program.
for _, helper in ipairs { scalar, brief, report, copy, run } do jit.off(helper) end
jit.off(true)

local text = (arg[1] and assert(io.open(arg[1])) or io.stdin):read "*a"
local marker = "-- program "
local start = text:find(marker, 1, true)
while start do
  local following = text:find(marker, start + 1, true)
  run(text:sub(start, following and following - 1))
  start = following
end
