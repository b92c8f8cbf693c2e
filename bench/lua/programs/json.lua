-- Encodes a document of mixed records as JSON and decodes it again.
local common = require "common"

local escapes = { ['"'] = '\\"', ["\\"] = "\\\\", ["\n"] = "\\n", ["\t"] = "\\t" }
local unescapes = { ['"'] = '"', ["\\"] = "\\", ["/"] = "/", n = "\n", t = "\t", r = "\r", b = "\b", f = "\f" }
local null = {}

local function escape(c) return escapes[c] or ("\\u%04x"):format(c:byte()) end

local function encode(value, out)
  local kind = type(value)
  if value == null then
    out[#out + 1] = "null"
  elseif kind == "string" then
    out[#out + 1] = '"' .. value:gsub('[%c"\\]', escape) .. '"'
  elseif kind == "number" then
    out[#out + 1] = ("%.14g"):format(value)
  elseif kind == "boolean" then
    out[#out + 1] = tostring(value)
  elseif value[1] ~= nil then
    for i, item in ipairs(value) do
      out[#out + 1] = i == 1 and "[" or ", "
      encode(item, out)
    end
    out[#out + 1] = "]"
  else
    local keys = {}
    for key in pairs(value) do keys[#keys + 1] = key end
    table.sort(keys)
    out[#out + 1] = "{"
    for i, key in ipairs(keys) do
      if i > 1 then out[#out + 1] = ",\n" end
      encode(key, out)
      out[#out + 1] = ": "
      encode(value[key], out)
    end
    out[#out + 1] = "}"
  end
  return out
end

local function skip(text, at)
  at = text:find("[^ \t\r\n]", at) or error "unexpected end"
  return at, text:sub(at, at)
end

local function decodestring(text, at)
  local result = ""
  while true do
    local stop = text:find('["\\]', at) or error "unfinished string"
    result = result .. text:sub(at, stop - 1)
    if text:byte(stop) == 34 then return result, stop + 1 end
    local c = text:sub(stop + 1, stop + 1)
    if c == "u" then
      result, at = result .. string.char(tonumber(text:sub(stop + 2, stop + 5), 16)), stop + 6
    else
      result, at = result .. unescapes[c], stop + 2
    end
  end
end

local words = { ["true"] = true, ["false"] = false, null = null }

local function decode(text, start)
  local at, c = skip(text, start)
  if c == '"' then return decodestring(text, at + 1) end
  if c ~= "[" and c ~= "{" then
    local word = text:match("^[%w.+-]+", at) or error("unexpected " .. c)
    if words[word] ~= nil then return words[word], at + #word end
    return tonumber(word) or error("bad value " .. word), at + #word
  end
  local result, closing = {}, c == "[" and "]" or "}"
  local following, first = skip(text, at + 1)
  if first == closing then return result, following + 1 end
  repeat
    local key = #result + 1
    if closing == "}" then
      key, at = decode(text, at + 1)
      at, c = skip(text, at)
      assert(c == ":", "expected a colon")
    end
    result[key], at = decode(text, at + 1)
    at, c = skip(text, at)
  until c ~= ","
  assert(c == closing, "expected a closing bracket")
  return result, at + 1
end

local random = common.random(3)
local function word() return common.words[random(#common.words)] end

local function record(depth)
  local result = { id = random(1000000), name = word() .. " " .. word(), active = random(2) == 1 }
  if random(2) == 1 then result.position = { random(36000) / 100 - 180, random(18000) / 100 - 90 } end
  if random(3) == 1 then result.note = ('said "%s"\n\tand left\1 for C:\\%s'):format(word(), word()) end
  if random(4) == 1 then result[word()] = random(2) == 1 and null or {} end
  if depth > 0 then
    result.children = {}
    for i = 1, random(5) do result.children[i] = record(depth - random(2)) end
  end
  return result
end

local document = {}
for i = 1, 60 do document[i] = record(3) end

common.run(80, function(round)
  document[1].id = round
  local text = table.concat(encode(document, {}))
  document = decode(text, 1)
  return common.mixtext(0, text)
end)
