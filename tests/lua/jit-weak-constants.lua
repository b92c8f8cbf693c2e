-- A table that becomes weak after traces have watched it loses a userdata when that is finalized.
local cache = { keep = print, item = newproxy(true) }
local resurrected
getmetatable(cache.item).__gc = function(u) resurrected = u end
local function count()
  local n = 0
  for _ = 1, 1000 do
    if cache.keep and cache.item then n = n + 1 end
  end
  return n
end
local mode = {}
setmetatable(cache, mode)
print(count(), count())
mode.__mode = "v"
collectgarbage()
print(type(resurrected), cache.item, count())
