-- Compiled buffer methods, beside a string that holds the same bytes.
local buffer = require "string.buffer"
local parts = { "", "a", ("b"):rep(15), ("c"):rep(16), ("d"):rep(17), ("e"):rep(41), ("f"):rep(700), 7, -1.2345678901234e-308, 0.25 }
local b, model, taken = buffer.new(), "", 0
for i = 1, 6000 do
  local first, second, n = parts[i % #parts + 1], parts[i % 7 + 1], i * 37 % 300
  b:put(first):put("<", second, i):put()
  model = model .. first .. "<" .. second .. i
  if i % 3 == 0 then
    local text = b:skip(i % 5):get(n)
    assert(text == model:sub(i % 5 + 1, i % 5 + n))
    model, taken = model:sub(i % 5 + n + 1), taken + #text
  end
  assert(#b == #model and b:tostring() == model)
  if i % 41 == 0 then
    b, model = b:reset(), ""
  elseif i % 53 == 0 then
    b:set(parts[6])
    model = parts[6]
  elseif i % 59 == 0 then
    b, model = buffer.new(), ""
  end
end
print(taken, parts[6] == ("e"):rep(41))

-- A pointer sees what was put after it was taken.
local sum = 0
for i = 1, 500 do
  local bytes = b:reset():reserve(64)
  bytes[0] = 0
  b:put(i % 2 == 0 and "A" or "B")
  sum = sum + bytes[0]
end
print(sum)

-- What is no buffer, or no size, is refused in a compiled loop too.
for _, method in ipairs { b.put, b.reset, b.skip, b.get } do
  local refused = 0
  for i = 1, 900 do
    local object = i > 500 and i % 4 == 0 and io.stdout or b
    refused = refused + (pcall(method, object, i > 500 and i % 4 == 1 and -1 or 1) and 0 or 1)
  end
  print(refused)
end
