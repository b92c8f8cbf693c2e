-- A template engine with loops, conditions, filters and includes, which compiles pages to closures and renders them.
local common = require "common"

local sources = {
  page = [[
<html><head><title>{{ title | capitalize | escape }}</title></head>
<body>{% include menu %}
{% for group in groups %}<h2 id="{{ group.name | slug }}">{{ loop.index }}. {{ group.name | upper }}</h2>
  <table>{% for product in group.products %}{% include row %}{% end %}</table>
{% end %}<footer>{{ groups | length }} groups</footer></body></html>]],
  menu = [[<ul>{% for group in groups %}<li><a href="#{{ group.name | slug }}">{{ group.name }}</a>{% end %}</ul>]],
  row = [[
<tr class="{% if loop.odd %}odd{% else %}even{% end %}"><td>{{ product.name | capitalize | escape }}</td>
<td>{% if product.stock %}{{ product.price | money }} ({{ product.stock }}){% else %}sold out{% end %}</td>
<td>{{ product.text | trim | truncate 40 | escape }}</td><td>{{ product.maker.name | default unknown }}</td>
<td>{% for tag in product.tags %}{{ tag }}{% if loop.more %}, {% end %}{% end %}</td></tr>]],
}

local entities = { ["<"] = "&lt;", [">"] = "&gt;", ["&"] = "&amp;", ['"'] = "&quot;" }
local filters = {}

function filters.escape(text) return (text:gsub('[<>&"]', entities)) end
function filters.upper(text) return text:upper() end
function filters.slug(text) return (text:lower():gsub("%W+", "-")) end
function filters.trim(text) return text:match "^%s*(.-)%s*$" end
function filters.length(list) return #list end
function filters.default(value, fallback) return value or fallback end
function filters.money(cents) return ("$%d.%02d"):format(math.floor(cents / 100), cents % 100) end

function filters.capitalize(text)
  return (text:gsub("(%a)(%w*)", function(first, rest) return first:upper() .. rest end))
end

function filters.truncate(text, limit)
  return #text > tonumber(limit) and text:sub(1, tonumber(limit) - 3) .. "..." or text
end

local function expression(text)
  local path = {}
  for name in text:match("[^|]+"):gmatch "[%w_]+" do path[#path + 1] = name end
  local value = function(context)
    for i = 1, #path do context = context and context[path[i]] end
    return context
  end
  for name, argument in text:gmatch "|%s*(%w+)%s*(%w*)" do
    local inner, filter = value, filters[name]
    value = function(context) return filter(inner(context), argument) end
  end
  return value
end

local function tokens(source)
  return coroutine.wrap(function()
    local at = 1
    for start, mark, body, stop in source:gmatch "(){([{%%])%s*(.-)%s*[}%%]}()" do
      coroutine.yield("text", source:sub(at, start - 1))
      if mark == "{" then coroutine.yield("value", body) else coroutine.yield(body:match "(%w+)%s*(.*)") end
      at = stop
    end
    coroutine.yield("text", source:sub(at))
    coroutine.yield "end"
  end)
end

local tags = {}

local function compile(pull)
  local steps = {}
  for tag, body in pull do
    if not tags[tag] then
      return function(context, out)
        for _, step in ipairs(steps) do step(context, out) end
      end, tag
    end
    steps[#steps + 1] = tags[tag](body, pull)
  end
end

function tags.text(text) return function(_, out) out[#out + 1] = text end end
function tags.include(name) return (compile(tokens(sources[name]))) end

function tags.value(text)
  local value = expression(text)
  return function(context, out) out[#out + 1] = tostring(value(context)) end
end

tags["if"] = function(text, pull)
  local condition, yes, ending = expression(text), compile(pull)
  local no = ending == "else" and compile(pull)
  return function(context, out)
    if condition(context) then yes(context, out) elseif no then no(context, out) end
  end
end

tags["for"] = function(text, pull)
  local name, source = text:match "(%w+) in (.+)"
  local list, body = expression(source), compile(pull)
  return function(context, out)
    local items, inner = list(context), setmetatable({}, { __index = context })
    for i, item in ipairs(items) do
      inner[name], inner.loop = item, { index = i, odd = i % 2 == 1, more = i < #items }
      body(inner, out)
    end
  end
end

local random, groups = common.random(9), {}

local function words(count)
  local list = {}
  for i = 1, count do list[i] = common.words[random(#common.words)] end
  return list
end

for i = 1, 8 do
  groups[i] = { name = table.concat(words(2), " & "), products = {} }
  for j = 1, 10 + random(20) do
    groups[i].products[j] = {
      name = table.concat(words(random(3)), " "), price = random(20000), stock = random(4) > 1 and random(50) or nil,
      text = "  <b>" .. table.concat(words(random(9)), " ") .. "</b> ", tags = words(random(4)),
      maker = random(2) == 1 and { name = words(1)[1] } or nil,
    }
  end
end

common.run(600, function(round)
  local out = {}
  tags.include "page"({ title = "catalogue <no. " .. round .. ">", groups = groups }, out)
  return common.mixtext(0, table.concat(out))
end)
