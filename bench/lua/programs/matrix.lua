-- Multiplies dense matrices, and solves a linear system by elimination with pivoting.
local common = require "common"

local size = 120

local function matrix(element)
  local rows = {}
  for i = 1, size do
    rows[i] = {}
    for j = 1, size do rows[i][j] = element(i, j) end
  end
  return rows
end

local function multiply(a, b)
  return matrix(function(i, j)
    local row, sum = a[i], 0
    for k = 1, size do sum = sum + row[k] * b[k][j] end
    return sum
  end)
end

local function solve(a, x)
  for column = 1, size do
    local best = column
    for i = column + 1, size do
      if math.abs(a[i][column]) > math.abs(a[best][column]) then best = i end
    end
    a[column], a[best], x[column], x[best] = a[best], a[column], x[best], x[column]
    local pivot = a[column]
    for i = column + 1, size do
      local row, factor = a[i], a[i][column] / pivot[column]
      for j = column, size do row[j] = row[j] - factor * pivot[j] end
      x[i] = x[i] - factor * x[column]
    end
  end
  for i = size, 1, -1 do
    for j = i + 1, size do x[i] = x[i] - a[i][j] * x[j] end
    x[i] = x[i] / a[i][i]
  end
  return x
end

common.run(100, function(round)
  local random, right, sum = common.random(round), {}, 0
  local function element(i, j) return random(100) / 50 - 1 + (i == j and 9 or 0) end
  for i = 1, size do right[i] = random(100000) end
  for _, x in ipairs(solve(multiply(matrix(element), matrix(element)), right)) do sum = sum + math.abs(x) end
  return math.floor(sum)
end)
