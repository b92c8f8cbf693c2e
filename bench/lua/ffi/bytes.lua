-- Packs integers into a byte buffer as varints, unpacks them, and takes an Adler-32 of the bytes.
local common, ffi = require "common", require "ffi"

local count, random = 20000, common.random(2)
local numbers, bytes = ffi.new("int32_t[?]", count), ffi.new("uint8_t[?]", 5 * count)
for i = 0, count - 1 do numbers[i] = random(2 ^ random(30)) end

local function pack(out)
  for i = 0, count - 1 do
    local n = numbers[i]
    while n > 127 do out[0], out, n = bit.bor(n, 128), out + 1, bit.rshift(n, 7) end
    out[0], out = n, out + 1
  end
  return out - bytes
end

common.run(200, function(round)
  numbers[round % count] = round
  local length, sum, shift, low, high = pack(bytes + 0), 0, 0, 1, 0
  for i = 0, length - 1 do
    local byte = bytes[i]
    sum, shift = sum + bit.lshift(bit.band(byte, 127), shift), byte > 127 and shift + 7 or 0
    low = (low + byte) % 65521
    high = (high + low) % 65521
  end
  return common.mixtext(sum % 1000003 + high, ffi.string(bytes, length))
end)
