-- Parses generated source files, some of them broken, then checks their names and prints them again.
local common = require "common"
local parse = require "language"

local random, words = common.random(11), common.words
local operators = { "+", "-", "*", "/", "%", "<", "<=", "==", "!=", "&&", "||", "++" }
local block

local function name() return words[random(#words)] .. random(4) end

local function expression(depth)
  local choice = random(depth > 0 and 12 or 4)
  if choice <= 2 then return name() end
  if choice == 3 then return tostring(random(5000)) end
  if choice == 4 then return '"' .. name() .. ' text"' end
  local a, b = expression(depth - 1), expression(depth - 2)
  if choice <= 7 then return ("%s %s %s"):format(a, operators[random(#operators)], b) end
  if choice == 8 then return ("%s.%s(%s, %s)"):format(name(), name(), a, b) end
  if choice == 9 then return ("[%s, null][!(%s)]"):format(a, b) end
  if choice == 10 then return ("({%s: %s, size: -(%s)})"):format(name(), a, b) end
  if choice == 11 then return ("fn(%s, %s) %s"):format(name(), name(), block(depth - 2)) end
  return "(" .. a .. ")"
end

local function statement(depth)
  local choice, value = random(depth > 0 and 9 or 5), expression(depth)
  if choice <= 2 then return ("let %s = %s;"):format(name(), value) end
  if choice == 3 then return ("%s.%s = %s; # %s"):format(name(), name(), value, name()) end
  if choice == 4 then return ("%s(%s);"):format(name(), value) end
  if choice == 5 then return ("return %s;"):format(value) end
  if choice == 6 then return ("while %s %s"):format(value, block(depth - 1)) end
  if choice == 7 then return ("for %s in %s %s"):format(name(), value, block(depth - 1)) end
  return ("if %s %s else %s"):format(value, block(depth - 1), block(depth - 2))
end

function block(depth)
  local lines = {}
  for i = 1, random(4) do lines[i] = statement(depth) end
  return "{\n  " .. table.concat(lines, "\n  ") .. "\n}"
end

local Printer = common.class()

function Printer:put(...)
  for i = 1, select("#", ...) do
    local part = select(i, ...)
    if type(part) == "table" then self[part.kind](self, part) else self.parts[#self.parts + 1] = part end
  end
end

function Printer:list(open, items, close)
  self:put(open)
  for i, item in ipairs(items) do self:put(i > 1 and ", " or "", item) end
  self:put(close)
end

function Printer:block(node, names)
  self.scope = { parent = self.scope, names = {}, depth = self.scope.depth + 1 }
  for _, declared in ipairs(names or {}) do self.scope.names[declared] = true end
  self:put "{"
  for _, child in ipairs(node) do self:put("\n", ("  "):rep(self.scope.depth), child) end
  self:put "}"
  self.scope = self.scope.parent
end

function Printer:name(node)
  local scope = self.scope
  while scope and not scope.names[node.name] do scope = scope.parent end
  if not scope then self.undefined = self.undefined + node.line end
  self:put(node.name)
end

function Printer:let(node)
  self:put("let ", node.name, " = ", node.value, ";")
  self.scope.names[node.name] = true
end

function Printer:fn(node)
  self:list("fn(", node.parameters, ") ")
  self:block(node.body, node.parameters)
end

function Printer:call(node)
  self:put(node.callee)
  self:list("(", node.arguments, ")")
end

function Printer:literal(node) self:put(type(node.value) == "string" and '"' .. node.value .. '"' or tostring(node.value)) end
function Printer:array(node) self:list("[", node.items, "]") end
function Printer:object(node) self:list("{", node.fields, "}") end
function Printer:field(node) self:put(node.name, ": ", node.value) end
function Printer:unary(node) self:put(node.operator, node.operand) end
function Printer:binary(node) self:put("(", node.left, " ", node.operator, " ", node.right, ")") end
function Printer:index(node) self:put(node.object, "[", node.key, "]") end
function Printer:effect(node) self:put(node.value, ";") end
function Printer:assign(node) self:put(node.target, " = ", node.value, ";") end
Printer["return"] = function(self, node) self:put("return ", node.value, ";") end
Printer["if"] = function(self, node) self:put("if ", node.condition, " ", node.yes, " else ", node.no) end
Printer["while"] = function(self, node) self:put("while ", node.condition, " ", node.body) end
Printer["for"] = function(self, node)
  self:put("for ", node.name, " in ", node.items, " ")
  self:block(node.body, { node.name })
end

local files = {}
for i = 1, 24 do
  local statements = {}
  for j = 1, 30 do statements[j] = statement(4) end
  files[i] = table.concat(statements, "\n") .. (i % 8 == 0 and "\nlet = ;" or "")
end

common.run(30, function()
  local sum = 0
  for _, source in ipairs(files) do
    local ok, result = pcall(parse, source)
    if ok then
      local printer = setmetatable({ parts = {}, undefined = 0, scope = { names = {}, depth = 0 } }, Printer)
      printer:put(result)
      sum = common.mixtext(sum + printer.undefined, table.concat(printer.parts))
    else
      sum = common.mixtext(sum + result.line, result.message)
    end
  end
  return sum
end)
