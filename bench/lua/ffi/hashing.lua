-- Hashes words with 64-bit FNV-1a, and counts them in an open-addressed table under a SplitMix64 finalizer.
local common, ffi = require "common", require "ffi"

local words, slots = {}, 4096
for i = 1, 2000 do words[i] = common.words[i % 13 + 1] .. i % 700 end
local keys, counts = ffi.new("uint64_t[?]", slots), ffi.new("int32_t[?]", slots)

local function hash(text)
  local h, bytes = 0xcbf29ce484222325ULL, ffi.cast("const uint8_t *", text)
  for i = 0, #text - 1 do h = bit.bxor(h, bytes[i]) * 0x100000001b3ULL end
  h = bit.bxor(h, bit.rshift(h, 30)) * 0xbf58476d1ce4e5b9ULL
  h = bit.bxor(h, bit.rshift(h, 27)) * 0x94d049bb133111ebULL
  return bit.bxor(h, bit.rshift(h, 31))
end

common.run(1000, function()
  local sum = 0
  for _, word in ipairs(words) do
    local key = hash(word)
    local slot = tonumber(key % slots)
    while keys[slot] ~= key and keys[slot] ~= 0 do slot = (slot + 1) % slots end
    keys[slot], counts[slot] = key, counts[slot] + 1
    sum = sum + counts[slot] + slot
  end
  return sum
end)
