-- A small table of integer keys has LuaJIT's length, in whatever order it was filled.
math.randomseed(1)
for _ = 1, 20 do
  local lengths = {}
  for n = 1, 40 do
    local t = {}
    for _ = 1, math.random(12) do t[math.random(12)] = true end
    lengths[n] = #t
  end
  print(table.concat(lengths, " "))
end
