-- A tree-walking evaluator with scopes, closures and early exits, running a mixed script.
local common = require "common"
local parse = require "language"

local script = parse [[
let range = fn(n) { let out = []; while len(out) < n { push(out, len(out)); } return out; };
let map = fn(items, f) { let out = []; for x in items { push(out, f(x)); } return out; };
let fold = fn(items, sum, f) { for x in items { sum = f(sum, x); } return sum; };
let sort = fn(items) {
  if len(items) < 2 { return items; }
  let low = []; let high = []; let first = true;
  for x in items {
    if first { first = false; } else if x < items[0] { push(low, x); } else { push(high, x); }
  }
  let out = sort(low);
  push(out, items[0]);
  for x in sort(high) { push(out, x); }
  return out;
};
let paths = fn(w, h) { if w == 0 || h == 0 { return 1; } return paths(w - 1, h) + paths(w, h - 1); };
let isprime = fn(n) {
  let d = 2;
  while d * d <= n { if n % d == 0 { break; } d = d + 1; }
  return n > 1 && !(d * d <= n);
};
let account = fn(owner) {
  let self = {owner: owner, balance: 0, log: ""};
  self.add = fn(amount) {
    if self.balance + amount >= 0 { self.balance = self.balance + amount; } else { self.log = self.log ++ "!"; }
  };
  return self;
};
let numbers = map(range(300), fn(i) { return (i * 7919 + seed) % 1009; });
let accounts = map(range(9), fn(i) { return account("user" ++ i); });
let primes = 0;
for n in numbers {
  if isprime(n) { primes = primes + 1; }
  if n % 3 != 0 { accounts[n % 9].add(n / 2); } else { accounts[n / 9 % 9].add(-n); }
}
let total = fold(accounts, 0, fn(sum, a) { return sum + a.balance + len(a.owner ++ a.log); });
return fold(sort(numbers), total + primes + paths(6, 6), fn(sum, n) { return (sum * 3 + n) % 1000003; });
]]

local rules = {}

local function evaluate(node, scope) return rules[node.kind](node, scope) end

local function owner(scope, name)
  while scope.values[name] == nil do scope = scope.parent or error("undefined " .. name) end
  return scope.values
end

local function slot(key) return type(key) == "number" and key + 1 or key end

function rules.literal(node) return node.value end
function rules.name(node, scope) return owner(scope, node.name)[node.name] end
function rules.index(node, scope) return evaluate(node.object, scope)[slot(evaluate(node.key, scope))] end
function rules.fn(node, scope) return { definition = node, scope = scope } end

function rules.array(node, scope)
  local items = {}
  for i, item in ipairs(node.items) do items[i] = evaluate(item, scope) end
  return items
end

function rules.object(node, scope)
  local object = {}
  for _, field in ipairs(node.fields) do object[field.name] = evaluate(field.value, scope) end
  return object
end

function rules.unary(node, scope)
  local value = evaluate(node.operand, scope)
  if node.operator == "-" then return -value end
  return not value
end

function rules.binary(node, scope)
  local operator, a = node.operator, evaluate(node.left, scope)
  if operator == "&&" then return a and evaluate(node.right, scope) end
  if operator == "||" then return a or evaluate(node.right, scope) end
  local b = evaluate(node.right, scope)
  if operator == "+" then return a + b
  elseif operator == "-" then return a - b
  elseif operator == "*" then return a * b
  elseif operator == "/" then return math.floor(a / b)
  elseif operator == "%" then return a % b
  elseif operator == "<" then return a < b
  elseif operator == ">" then return a > b
  elseif operator == "<=" then return a <= b
  elseif operator == ">=" then return a >= b
  elseif operator == "==" then return a == b
  elseif operator == "!=" then return a ~= b
  end
  return a .. b
end

function rules.call(node, scope)
  local callee, arguments = evaluate(node.callee, scope), node.arguments
  if type(callee) == "function" then
    return callee(evaluate(arguments[1], scope), arguments[2] and evaluate(arguments[2], scope))
  end
  local values = {}
  for i, name in ipairs(callee.definition.parameters) do values[name] = evaluate(arguments[i], scope) end
  local _, result = rules.block(callee.definition.body, callee.scope, values)
  return result
end

-- A statement returns nothing, or "break", or "return" and a value.
function rules.block(node, parent, values)
  local scope = { parent = parent, values = values or {} }
  for i = 1, #node do
    local signal, value = evaluate(node[i], scope)
    if signal then return signal, value end
  end
end

function rules.let(node, scope) scope.values[node.name] = evaluate(node.value, scope) end
function rules.effect(node, scope) evaluate(node.value, scope) end

function rules.assign(node, scope)
  local target, value = node.target, evaluate(node.value, scope)
  if target.kind == "name" then
    owner(scope, target.name)[target.name] = value
  else
    evaluate(target.object, scope)[slot(evaluate(target.key, scope))] = value
  end
end

rules["return"] = function(node, scope) return "return", evaluate(node.value, scope) end
rules["break"] = function() return "break" end

rules["if"] = function(node, scope)
  local branch = evaluate(node.condition, scope) and node.yes or node.no
  if branch then return evaluate(branch, scope) end
end

rules["while"] = function(node, scope)
  while evaluate(node.condition, scope) do
    local signal, value = evaluate(node.body, scope)
    if signal == "break" then break elseif signal then return signal, value end
  end
end

rules["for"] = function(node, scope)
  for _, item in ipairs(evaluate(node.items, scope)) do
    local signal, value = rules.block(node.body, scope, { [node.name] = item })
    if signal == "break" then break elseif signal then return signal, value end
  end
end

common.run(100, function(round)
  local globals = { seed = round, push = table.insert, len = function(value) return #value end }
  return (select(2, rules.block(script, nil, globals)))
end)
