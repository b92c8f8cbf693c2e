-- Times the loop of one feature, and tells the runner its first results and the time of an iteration.
-- With an argument, as in a quick run, the loop is timed only briefly.
local common = require "common"

local function describe(value)
  local kind = type(value)
  if kind == "number" then return string.format("%.12g", value) end
  if kind == "string" then return string.format("text:%d", common.mixtext(0, value)) end
  if kind == "table" then return "table:" .. #value end
  return kind == "boolean" and tostring(value) or kind
end

return function(loop)
  local results, described = {}, {}
  loop(8, results)
  for k = 1, 8 do described[k] = describe(results[k]) end
  local enough, count, seconds = arg[1] and 0.0001 or 0.04, 1, 0
  while seconds < enough do
    count = count * (seconds < enough / 8 and 4 or 2)
    local start = os.clock()
    loop(count, results)
    seconds = os.clock() - start
  end
  io.stderr:write("\nbench: output ", table.concat(described, " "), "\nbench: seconds ", seconds / count, "\n")
end
