-- Numeric for loops of both kinds, at their bounds, and changing kind.
local function walk(from, to, by)
  local count, sum, last = 0, 0, nil
  for i = from, to, by do count, sum, last = count + 1, sum + i % 7, i end
  return count, sum, last
end
local edge = 2 ^ 30
local ranges = {
  { 1, 300, 1 }, { 300, 1, -1 }, { 0, -1, 1 }, { -150, 150, 1 }, { 150, -150, -2 }, { 1, 299.5, 1 }, { 0.5, 300, 1 },
  { edge - 300, edge - 1, 1 }, { edge - 300, edge + 300, 1 }, { edge + 300, edge - 300, -1 }, { 0, edge - 1, 2 ^ 29 },
  { edge - 1, 0, -2 ^ 29 }, { 2 ^ 31 - 300, 2 ^ 31 + 300, 3 }, { -2 ^ 31, 0, -1 }, { 5, -2 ^ 31, 1 }, { "1", "300", "2" },
}
for _, range in ipairs(ranges) do
  for _ = 1, 150 do walk(unpack(range)) end
  print(walk(unpack(range)))
end

local zero = 0
for _ = 1, 300 do
  for i = -zero, 0 do assert(1 / i < 0) end
end

-- Longer than the stretch between two polls, and past the ends of the arrays.
local short, long, total = {}, {}, 0
for i = 1, 1000 do short[i] = i end
for i = 1, 1500000 do long[i] = i end
for i = 2, 1500002 do total = total + (long[i - 1] or 0) + (long[i + 1] or 0) end
print(total)
for step = 1, 3 do
  total = 0
  for i = 1, 1200, step do total = total + long[i] + (short[i + 5] or -1) end
  print(total)
end

-- The hidden variables read and change as numbers.
local function hidden()
  local rounds = 0
  for i = 1, 1000, 2 do
    rounds = rounds + 1
    if i == 601 then
      print(select(2, debug.getlocal(1, 2)), select(2, debug.getlocal(1, 3)), select(2, debug.getlocal(1, 4)))
      debug.setlocal(1, 2, 901)
    end
  end
  return rounds
end
print(hidden())

-- Remainders by powers of two.
local low, mixed = 0, 0
for i = -500, 500 do
  local word = bit.rol(i, 27) % 2 ^ 32
  low, mixed = low + word + (word + i) % 2 ^ 31, bit.bxor(mixed, (word + word + 5) % 2 ^ 32)
end
print(("%.0f"):format(low), mixed)
