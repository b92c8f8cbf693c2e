-- Times cjson and lpeg. It prints the least CPU time of each job, in milliseconds.
local cjson, lpeg = require "cjson", require "lpeg"
local P, R, S, V, C, Cf, Cg, Cs, Ct = lpeg.P, lpeg.R, lpeg.S, lpeg.V, lpeg.C, lpeg.Cf, lpeg.Cg, lpeg.Cs, lpeg.Ct

local function time(name, count, f, ...)
  local least = math.huge
  for _ = 1, 15 do
    local start = os.clock()
    for _ = 1, count do assert(f(...)) end
    least = math.min(least, os.clock() - start)
  end
  print(("%-12s %.2f"):format(name, least * 1000))
end

local users, rows = {}, {}
for i = 1, 500 do
  users[i] = {
    id = i, name = "user" .. i, email = "user" .. i .. "@example.com", active = i % 2 == 0, score = i * 1.5,
    tags = {"a", "bb", "ccc"}, address = {street = "Some Street " .. i, city = "Town", zip = 10000 + i},
  }
  rows[i] = i .. ",name" .. i .. ',"quoted ""x"" y",3.25,last\n'
end
time("encode", 10, cjson.encode, users)
time("decode", 15, cjson.decode, cjson.encode(users))
time("decode-tiny", 20000, cjson.decode, '{"a":1,"b":[1,2]}')

local field = '"' * Cs(((1 - P '"') + P '""' / '"') ^ 0) * '"' + C((1 - S ',\n"') ^ 0)
time("csv", 20, lpeg.match, Ct((Ct(field * ("," * field) ^ 0) * "\n") ^ 0), table.concat(rows))

local function chain(operand, operator, apply) return Cf(V(operand) * Cg(operator * V(operand)) ^ 0, apply) end
time("calculator", 60, lpeg.match, P {
  "sum",
  sum = chain("product", "+", function(a, b) return a + b end),
  product = chain("factor", "*", function(a, b) return a * b end),
  factor = R "09" ^ 1 / tonumber + "(" * V "sum" * ")",
}, ("(1+2)*3+"):rep(200) .. "1")
time("match-tiny", 100000, lpeg.match, C(R "az" ^ 1), "hello world")
