-- A hook fires in a loop that was compiled before it was set.
local function spin(n)
  local sum = 0
  for i = 1, n do sum = sum + i end
  return sum
end
spin(1e5)
local lines = 0
debug.sethook(function(_, line) lines = lines + (line == 4 and 1 or 0) end, "l")
local sum = spin(1000)
debug.sethook()
print(sum, lines)
