local a, b, c = ...
local sum, folded = a + 1 - (2 * b) / c % 3 ^ a, 2 ^ 10 + 7 % -3 - 1 / 4
local unfolded = 0 / 0, -0, 0 * -1
local text = a .. "b" .. 3 .. (b .. c) .. [==[
long ]] string]==] .. "\a\65\x41\u{20ac}\z
    tail\
"
local logic = a and b or not c, a < b, a >= 1 and "x" ~= b, (nil or false) == c, not (a and nil)
g, a[b], a.c, b = #a, -b, a[1][256][-1].k, 70000
a, a.x = b, c
print(a:method(...), (c()), c "s", c { 1 }, 0x1p-2, 0b101, 1e309, 1LL, -2ULL, 3i)
local chained = module
  .first
  .second(a,
    b)
  :third()
return { 1, 2, nil, 4, k = "v", [10] = true, [a] = b, late = c, [0.5] = false, c(...) }, { a, b }, {}, ...
