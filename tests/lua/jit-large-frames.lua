-- Inlined frames of the largest size, ending in a vararg function with the most parameters.
local function names(prefix, n)
  local list = {}
  for i = 1, n do list[i] = prefix .. i end
  return table.concat(list, ", ")
end
local function link(locals, padding)
  return assert(load(("local f = ... return function(x) local %s return (select(-1, %s(f(x)))) end"):format(
    names("a", locals), ("0, "):rep(padding))))
end
local last = assert(load(("return function(%s, ...) return p1 end"):format(names("p", 199))))()
for _, padding in ipairs { 0, 20, 40 } do
  local f = link(190, 0)(link(190, 0)(link(198, padding)(last)))
  local sum = 0
  for i = 1, 300 do sum = sum + f(i) end
  print(sum)
end
