-- Compiled traversals meet each entry once, however the entries lie.
local function visit(t, clear)
  local count, sum = 0, 0
  for key, value in pairs(t) do
    assert(t[key] == value)
    count, sum = count + 1, sum + value
    if value % clear == 0 then t[key] = nil end
  end
  return count, sum
end
local keys = { function() return {} end, function(i) return "key" .. i end, function(i) return i % 3 == 0 and i / 3 or i + 0.5 end }
for _, key in ipairs(keys) do
  local total = 0
  for size = 0, 300 do
    local t = size % 2 == 0 and {} or { field = 1 }
    for i = 1, size do t[key(i)] = i end
    for _, clear in ipairs { 2, 3, 5, 7, 1, 1 } do
      local count, sum = visit(t, clear)
      total = total + count * 1000 + sum
    end
  end
  print(total)
end
