-- The callbacks of table.foreach and table.foreachi may yield. Neither sees metamethods.
local sparse = setmetatable({5, nil, 7, 8}, {__index = function() return "inherited" end})
for i, v in coroutine.wrap(function() table.foreachi(sparse, coroutine.yield) end) do print(i, v) end
for k, v in coroutine.wrap(function() table.foreach({key = "value"}, coroutine.yield) end) do print(k, v) end

local list, sum = {}, 0
for i = 1, 300 do list[i] = i end
print(select("#", table.foreach(list, function(k, v) sum = sum + k * v end, "extra")), sum)
print(table.foreachi(list, function(i) if i == 250 then return false, "dropped" end end))
print(pcall(table.foreach, list, function() error("blamed on the loop", 2) end))
print(pcall(function() table.foreachi(list) end))
