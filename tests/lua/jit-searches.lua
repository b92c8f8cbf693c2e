-- Compiled searches, whose outcomes keep changing.
local function show(...) return select("#", ...) .. ":" .. table.concat({ tostring((...)), select(2, ...) }, ",") end
local subjects = { "key = value", "", "no pair", "a=b", ("x"):rep(20000) .. "=y", 'say "hi"' }
local patterns = { "(%w+) ?= ?(%w+)", "^()no", "=", "%d", "", ("(.?)"):rep(20), "(%w" }
local searches = {
  function(s, p) return show(s:find(p)) end,
  function(s, p, i) return show(s:find(p, i % 13 - 4)) end,
  function(s, p, i) return show(s:find(p, 1, i % 2 == 0)) end,
  function(s, p, i) return show(s:match(p, i % 3)) end,
  function(s, p) return s:match(p) end,
  function(s, p)
    local from, to, capture = s:find(p)
    return from and from + to .. tostring(capture)
  end,
  function(s) return show(s:gsub('[" ]', "\\%0")) end,
  function(s) return show(s:gsub("%s", string.byte)) end,
  function(s, p)
    local count = 0
    for first in s:sub(1, 50):gmatch(p) do count = count + #tostring(first) end
    return count
  end,
}
for _, search in ipairs(searches) do
  local digest, failures = 0, 0
  for i = 1, 1500 do
    local ok, result = pcall(search, subjects[i % #subjects + 1], patterns[i % #patterns + 1], i)
    result, failures = ok and tostring(result) or "", failures + (ok and 0 or 1)
    digest = (digest * 31 + #result + (result:byte(i % 9 + 1) or 0)) % 1000003
  end
  print(digest, failures)
end

-- Traversals of every part of a table, while fields are cleared.
local sum = 0
for i = 1, 2000 do
  local t = { 1, 2, a = 3, b = 4, c = 5 }
  t[i % 3 == 0 and "d" or i % 3 == 1 and 3 or 100.5] = 6
  if i % 5 == 0 then t.b = nil end
  for key, value in pairs(t) do
    sum = sum + value * (type(key) == "string" and key:byte() or key)
    if i % 7 == 0 then t[key] = nil end
  end
  sum = sum + (next(t) == nil and 1 or 0)
end
print(sum)
