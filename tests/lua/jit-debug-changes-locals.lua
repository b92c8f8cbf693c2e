-- The debug library may give a variable another type while it is being recorded.
local total = 0
for i = 1, 500 do
  local v = i + 0.5
  debug.setlocal(1, i < 400 and 6 or 60, "text")
  total = total + (type(v) == "string" and #v or v)
end
print(total)

local shared = 0
local function peek() return shared end
for i = 1, 500 do
  shared = i + 0.5
  debug.setupvalue(peek, i < 400 and 1 or 2, { 3 })
  total = total + (type(shared) == "table" and shared[1] or shared)
end
print(total)

-- It may change a loop's limit and step, even where the source has constants.
local function set(name, value)
  for i = 1, 20 do
    if debug.getlocal(2, i) == name then debug.setlocal(2, i, value) end
  end
end
for _, case in ipairs { { "1, 300", "limit", 200 }, { "-1, 300", "limit", 200 }, { "1, 300", "step", 2 }, { "1, 4", "limit", 3 } } do
  local walk = assert(loadstring(([[
    local set, round = ...
    local n = 0
    for i = %s do
      n = n + 1
      if round > 200 and i == 2 then set("(for %s)", %d) end
    end
    return n]]):format(unpack(case))))
  total = 0
  for round = 1, 600 do total = total + walk(set, round) end
  print(total)
end
