-- A search leaves its trace with fresh captures while a collection is due, and with a table still to be made.
local function work(lines, i)
  local box = { i }
  local key, value = lines[i % #lines + 1]:match("(%a+)=(%a+)")
  if key then return #key + #value + box[1], key, value end
  return box[1]
end
local key, value = ("k"):rep(300), ("v"):rep(200)
for size = 4, 7 do
  local lines, wrong, total = {}, 0, 0
  for i = 1, size do lines[i] = "nothing" end
  jit.flush()
  for i = 1, 30000 do
    if i == 2000 then lines[1], lines[3], lines[4] = key .. "=" .. value, key .. "=" .. value, key .. "=" .. value end
    local n, k, v = work(lines, i)
    local _ = ("x"):rep(300)
    if k and (k ~= key or v ~= value) then wrong = wrong + 1 end
    total = total + n
  end
  print(wrong, total)
end
