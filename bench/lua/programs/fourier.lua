-- Smooths a signal with a radix-2 fast Fourier transform and its inverse.
local common = require "common"

local size, cosines, sines = 4096, {}, {}
for k = 1, size do
  cosines[k], sines[k] = math.cos(2 * math.pi * (k - 1) / size), math.sin(2 * math.pi * (k - 1) / size)
end

local function transform(re, im, sign)
  local j = 0
  for i = 0, size - 2 do
    if i < j then re[i + 1], re[j + 1], im[i + 1], im[j + 1] = re[j + 1], re[i + 1], im[j + 1], im[i + 1] end
    local place = size / 2
    while j >= place do j, place = j - place, place / 2 end
    j = j + place
  end
  local half = 1
  while half < size do
    local stride = math.floor(size / half / 2)
    for k = 0, half - 1 do
      local c, s = cosines[k * stride + 1], sign * sines[k * stride + 1]
      for a = k + 1, size, 2 * half do
        local b = a + half
        local x, y = re[b] * c - im[b] * s, re[b] * s + im[b] * c
        re[a], im[a], re[b], im[b] = re[a] + x, im[a] + y, re[a] - x, im[a] - y
      end
    end
    half = half * 2
  end
end

common.run(1600, function(round)
  local random, re, im, energy = common.random(round), {}, {}, 0
  for i = 1, size do re[i], im[i] = random(200) - 100, 0 end
  transform(re, im, -1)
  for i = 200, size - 198 do re[i], im[i] = 0, 0 end
  transform(re, im, 1)
  for i = 1, size do energy = energy + math.abs(re[i]) / size end
  return math.floor(energy)
end)
