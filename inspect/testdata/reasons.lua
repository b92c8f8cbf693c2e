-- Each line that spends time has one thing wrong with it.
local function spend(body)
  local stop = os.clock() + 0.1
  repeat body() until os.clock() > stop
end

local values, objects, actions = {}, {}, {}
for i = 1, 900 do
  values[i] = i % 3 == 0 and "text" or {}
  objects[i] = load("return {key" .. i % 9 .. " = 1, size = 2}")()
  actions[i] = actions[i - 9] or load("return " .. i)
end

local n = 0
spend(function() for i = 1, 900 do local x = values[i] n = n + #x end end)
spend(function() for i = 1, 900 do n = n + objects[i].size end end)
spend(function() for i = 1, 900 do local action = actions[i] n = n + action() end end)
spend(function() n = n + #string.rep("abc", 1e4, "-") end)

function mode() return 1 end
for i = 1, 1000 do
  n = n + mode()
  if i == 500 then function mode() return 2 end end
end
