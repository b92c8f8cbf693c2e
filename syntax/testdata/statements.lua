local count, limit = 0
local function counter(step, ...)
  if step == nil then return end
  count, limit = count + step, "none"
  return function() return counter(count), step end
end
function object.field:method(x) return self.other(x, counter()) end
for i = 10, 1, -1 do
  local captured = i
  if i > 5 then break elseif i == 2 then goto next else list[i] = function() return captured end end
  ::next::
end
for k, v in pairs(list) do print(k, v) end
for a, b, c in iterate() do while a do a = a[b] or c end end
repeat
  local done = counter(function() return count end)
  local keep = function() return done end
until keep()
do
  ::again::
  local fresh = {}
  list[fresh] = function() return fresh end
  if more() then goto again end
end
while true do end
