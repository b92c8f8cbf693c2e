-- Digests of what random patterns and formats give. To compare with another implementation case by case,
-- run with a seed and a number of cases: that prints each of them.
local seed, cases = ...
seed, cases = tonumber(seed), tonumber(cases)
math.randomseed(seed or 1)

local digest = 0
local function note(...)
  local parts = { ... }
  for i = 1, select("#", ...) do parts[i] = ("%q"):format(tostring(parts[i])) end
  local line = table.concat(parts, " ")
  if seed then return print(line) end
  for i = 1, #line do digest = (digest * 31 + line:byte(i)) % 1000000007 end
end

local function pick(list) return list[math.random(#list)] end

local function join(list, most)
  local parts = {}
  for i = 1, math.random(0, most) do parts[i] = pick(list) end
  return table.concat(parts)
end

local pieces = {
  "a", "b", "ab", " ", ".", ".", "[ab]", "[^a]", "[a-c%d]", "%s", "%S", "%w", "%z", "%.", "*", "*", "+", "-", "-", "?",
  "(", ")", "(.-)", "(%a+)", "([^ ]*)", "()", "%1", "%2", "%bab", "%b()", "%f[%a]", "%f[^a]", "^", "$", "%", "[", "]",
}
local letters = { "a", "a", "b", "b", "c", " ", "1", ".", "(", ")", "\0", "^", "]", "-" }

local function allMatches(subject, pattern)
  local found = {}
  for first, second in subject:gmatch(pattern) do found[#found + 1] = first .. "/" .. tostring(second) end
  return table.concat(found, ",")
end

local function patternCase()
  local pattern, subject, start = join(pieces, 6), join(letters, 12), math.random(-4, 4)
  note(pattern, subject, start, pcall(string.find, subject, pattern, start))
  note(pcall(string.match, subject, pattern))
  note(pcall(string.gsub, subject, pattern, pick({ "", "x", "<%0>", "%1%2", { a = 1, b = false }, type })))
  note((select(2, pcall(allMatches, subject, pattern)):gsub("^.-%.lua:%d+:", "")))
end

local function number()
  local kind = math.random(5)
  if kind == 1 then return pick({ 0, -0, 0.5, 1, 9.5, 99.995, 1 / 0, -1 / 0, 0 / 0, 5e-324, 2 ^ 53, 2 ^ 63, 1e15, 1e-5 }) end
  if kind == 2 then return math.random(-1000, 1000) / 8 end
  if kind == 3 then return math.random(-1e6, 1e6) end
  return math.ldexp(math.random() - 0.5, kind == 4 and math.random(-20, 66) or math.random(-1000, 1000))
end

local function formatCase()
  local spec = "%" .. join({ "-", "+", " ", "#", "0" }, 2) .. pick({ "", "", 1, 8, 25 })
    .. pick({ "", "", ".", ".1", ".2", ".5", ".14", ".17", ".30" })
    .. pick({ "d", "i", "u", "o", "x", "X", "e", "E", "f", "f", "F", "g", "g", "G", "a", "A", "s", "q", "l", "%" })
  local value = number()
  if math.abs(value) < 2 ^ -400 then spec = spec:gsub("[fF]", "e") end -- LuaJIT prints garbage for %f of these.
  note(spec, ("%a"):format(value), pcall(string.format, spec, value))
end

for _, case in ipairs({ patternCase, formatCase }) do
  for i = 1, cases or 4000 do
    case()
    if i % 1000 == 0 then print(i, digest) end
  end
end
