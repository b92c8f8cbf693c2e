-- A lexer and parser for a small language with C's look, for the parser and evaluator benchmarks.
local common = require "common"

local function set(text)
  local members = {}
  for word in text:gmatch "%S+" do members[word] = true end
  return members
end

local keywords = set "let fn if else while for in return break true false null"
local digraphs = set "== != <= >= && || ++"
local binding = {
  ["||"] = 1, ["&&"] = 2, ["=="] = 3, ["!="] = 3, ["<"] = 4, [">"] = 4, ["<="] = 4, [">="] = 4,
  ["++"] = 5, ["+"] = 6, ["-"] = 6, ["*"] = 7, ["/"] = 7, ["%"] = 7,
}
local constants = { ["true"] = true, ["false"] = false }

local Parser = common.class()

local function isdigit(c) return c and c >= 48 and c <= 57 end
local function isletter(c) return c and (c >= 97 and c <= 122 or c >= 65 and c <= 90 or c == 95) end

function Parser:skipspace()
  local text, at = self.text, self.at
  while true do
    local c = text:byte(at)
    if c == 10 then
      self.line, at = self.line + 1, at + 1
    elseif c == 32 then
      at = at + 1
    elseif c == 35 then
      at = text:find("\n", at, true) or #text + 1
    else
      return at, c
    end
  end
end

function Parser:advance()
  local text, previous = self.text, self.value
  local start, c = self:skipspace()
  local at = start + 1
  if not c then
    self.token = "eof"
  elseif isletter(c) then
    while isletter(text:byte(at)) or isdigit(text:byte(at)) do at = at + 1 end
    self.value = text:sub(start, at - 1)
    self.token = keywords[self.value] and self.value or "name"
  elseif isdigit(c) then
    while isdigit(text:byte(at)) do at = at + 1 end
    self.token, self.value = "literal", tonumber(text:sub(start, at - 1))
  elseif c == 34 then
    at = (text:find('"', at, true) or self:fail "unfinished string") + 1
    self.token, self.value = "literal", text:sub(start + 1, at - 2)
  elseif digraphs[text:sub(start, at)] then
    self.token, at = text:sub(start, at), at + 1
  else
    self.token = string.char(c)
  end
  self.at = at
  return previous
end

function Parser:fail(message) error({ line = self.line, message = message }) end

function Parser:accept(token)
  if self.token ~= token then return false end
  self:advance()
  return true
end

function Parser:expect(token)
  if self.token ~= token then self:fail(("expected %s, found %s"):format(token, self.token)) end
  return self:advance()
end

function Parser:list(closing, item)
  local items = {}
  while not self:accept(closing) do
    items[#items + 1] = item(self)
    if self.token ~= closing then self:expect "," end
  end
  return items
end

function Parser:name() return self:expect "name" end

function Parser:field()
  local name = self:name()
  self:expect ":"
  return { kind = "field", name = name, value = self:expression() }
end

function Parser:primary()
  local token = self.token
  if token == "name" then return { kind = "name", name = self:advance(), line = self.line } end
  if token == "literal" then return { kind = "literal", value = self:advance() } end
  self:advance()
  if token == "true" or token == "false" or token == "null" then
    return { kind = "literal", value = constants[token] }
  elseif token == "(" then
    local inner = self:expression()
    self:expect ")"
    return inner
  elseif token == "[" then
    return { kind = "array", items = self:list("]", self.expression) }
  elseif token == "{" then
    return { kind = "object", fields = self:list("}", self.field) }
  elseif token == "fn" then
    self:expect "("
    return { kind = "fn", parameters = self:list(")", self.name), body = self:block() }
  elseif token == "-" or token == "!" then
    return { kind = "unary", operator = token, operand = self:postfix() }
  end
  self:fail("unexpected " .. token)
end

function Parser:postfix()
  local node = self:primary()
  while true do
    if self:accept "(" then
      node = { kind = "call", callee = node, arguments = self:list(")", self.expression) }
    elseif self:accept "[" then
      node = { kind = "index", object = node, key = self:expression() }
      self:expect "]"
    elseif self:accept "." then
      node = { kind = "index", object = node, key = { kind = "literal", value = self:name() } }
    else
      return node
    end
  end
end

function Parser:expression(floor)
  local left = self:postfix()
  while (binding[self.token] or 0) > (floor or 0) do
    local operator = self.token
    self:advance()
    left = { kind = "binary", operator = operator, left = left, right = self:expression(binding[operator]) }
  end
  return left
end

function Parser:statements(closing)
  local block = { kind = "block" }
  while not self:accept(closing) do block[#block + 1] = self:statement() end
  return block
end

function Parser:block()
  self:expect "{"
  return self:statements "}"
end

function Parser:statement()
  local node
  if self:accept "if" then
    node = { kind = "if", condition = self:expression(), yes = self:block() }
    if self:accept "else" then node.no = self.token == "if" and self:statement() or self:block() end
    return node
  elseif self:accept "while" then
    return { kind = "while", condition = self:expression(), body = self:block() }
  elseif self:accept "for" then
    node = { kind = "for", name = self:name() }
    self:expect "in"
    node.items = self:expression()
    node.body = self:block()
    return node
  elseif self:accept "let" then
    node = { kind = "let", name = self:name() }
    self:expect "="
    node.value = self:expression()
  elseif self:accept "return" then
    node = { kind = "return", value = self:expression() }
  elseif self:accept "break" then
    node = { kind = "break" }
  else
    node = { kind = "effect", value = self:expression() }
    if self:accept "=" then node = { kind = "assign", target = node.value, value = self:expression() } end
  end
  self:expect ";"
  return node
end

return function(text)
  local parser = setmetatable({ text = text, at = 1, line = 1 }, Parser)
  parser:advance()
  return parser:statements "eof"
end
