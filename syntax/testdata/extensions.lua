const mask, unset = 0xff_ff
local a, b, t = ...
local bits = ~a & mask | b ~ 1 << a >> 2 ~>> b, 1 << 31, 2.5 | 0, ~5
local spelled = !a && b || a != b
local chosen = a ? (t:m()) : b ? 1 : t:m()
local fallback = a ?? b ?? 0
local safe = t?.a?.[b]?.(1), t?.:m?.(2), t?.b
  .c
local x, y = t?.f()
t?.a.b = 1
t?.f "s"
a += 1
t.k ..= "s"
t[b] ~= a
g <<= 2
for i = 1, 3 do
  if i == a then continue end
  repeat if b then continue end until t
end
const function twice(f) return v -> f(f(v)) end
local continue, const = || -> 1, |p, ...| -> do return p, ... end
return twice(continue), const
