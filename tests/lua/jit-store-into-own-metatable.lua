-- Recording a store into a table that is its own metatable starts to watch that table. The code must not
-- then store behind the back of the traces that assume the key.
local class = { method = false }
setmetatable(class, class)
class.method = nil

local function put(t, values)
  for i = 1, 500 do t.method = values[i] end
end

local function total()
  local sum = 0
  for _ = 1, 500 do sum = sum + (class.method or 1) end
  return sum
end

put(class, { [1000] = 2 })
print(total(), total())
put(class, { [500] = 2 })
print(total())
