-- The table module, with the order in which sort leaves equal items.
local function try(f) print((select(2, pcall(f)):gsub("^.-%.lua:", ""))) end
local function show(t, first, last) print(unpack(t, first, last)) end

local t = {}
for i = 1, 5 do table.insert(t, 1, i) end
table.insert(t, 3, "mid")
table.insert(t, "end")
show(t)
table.insert(t, -1, "low")
show(t, -1, 8)
print(table.remove(t), table.remove(t, 2), select("#", table.remove(t, 99)), select("#", table.remove({})))
try(function() table.insert(t) end)
try(function() table.insert(t, 1, 2, 3) end)
try(function() table.remove() end)

show(table.move({ 1, 2, 3, 4 }, 1, 4, 3))
show(table.move({ 1, 2, 3, 4 }, 2, 4, 1))
show(table.move({ 1, 2, 3 }, 1, 3, -1, {}), -1, 1)
try(function() table.move({}, 1, 2) end)

print(table.concat({}), table.concat({ "a" }, ","), table.concat({ "a", "bc", "" }, ", "), table.concat({ 1, "b", 2.5 }, 0))
print(table.concat({ [0] = "z", "a", [-1] = "y" }, "", -1), #table.concat({ ("x"):rep(100), "y" }, "--"))
try(function() table.concat({ 1, {} }) end)
try(function() table.concat({ 1 }, "", 1, 2) end)
print(table.getn({ 1, 2 }), table.maxn({ 1, [7.5] = 1, x = 1 }), table.maxn({ [-1] = 1 }))
print(table.foreachi({ 5, 6, 7 }, function(i, v) return v == 6 and i or nil end), table.foreach({ k = 1 }, tostring))

print(table.new, require("table.new") == table.new, #table.new(10, 10), #table.new(-1, 0))
local cleared = { 1, 2, a = 3, [true] = 4 }
require("table.clear")(cleared)
print(next(cleared))
try(function() table.new(-2, 0) end)

local function sorted(items, order)
  table.sort(items, order)
  return items
end
show(sorted({ 3, -1.5, 1 / 0, 0, -1 / 0, 2, -7 }))
show(sorted({ 0, -0, 1, 0, -0, -1, -0 }))
show(sorted({ "b", "a\0", "", "a", "\255", "B" }))
try(function() sorted({ 1, "a", 2 }) end)
try(function() sorted({ 1, 2, 3, 4, 5 }, function() return true end) end)
try(function() sorted({}, 1) end)

math.randomseed(1)
for _, n in ipairs({ 2, 3, 4, 9, 40 }) do
  local keys, positions, comparisons = {}, {}, 0
  for i = 1, n do keys[i], positions[i] = math.random(4), i end
  table.sort(positions, function(a, b)
    comparisons = comparisons + 1
    return keys[a] < keys[b]
  end)
  print(comparisons, table.concat(positions, " "))
end

-- Items that move within an old table must survive the next collections.
local old = {}
for i = 1, 5000 do old[i] = "" end
collectgarbage()
for round = 1, 200 do
  table.insert(old, 1, { round })
  for _ = 1, 1000 do t = { t[1] } end
end
local sum = 0
for i = 1, 200 do sum = sum + old[i][1] end
print(sum)
