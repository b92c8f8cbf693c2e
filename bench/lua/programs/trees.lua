-- Updates a persistent balanced tree and keeps some old versions, so that young and old objects mix in the heap.
local common = require "common"

local function height(tree) return tree and tree.height or 0 end

local function node(left, entry, right)
  return { left = left, entry = entry, right = right, height = math.max(height(left), height(right)) + 1 }
end

local function balance(left, entry, right)
  local tilt = height(left) - height(right)
  if tilt > 1 then
    local inner = left.right
    if height(left.left) >= height(inner) then return node(left.left, left.entry, node(inner, entry, right)) end
    return node(node(left.left, left.entry, inner.left), inner.entry, node(inner.right, entry, right))
  elseif tilt < -1 then
    local inner = right.left
    if height(right.right) >= height(inner) then return node(node(left, entry, inner), right.entry, right.right) end
    return node(node(left, entry, inner.left), inner.entry, node(inner.right, right.entry, right.right))
  end
  return node(left, entry, right)
end

local function insert(tree, entry)
  if not tree then return node(false, entry, false) end
  if entry.key < tree.entry.key then return balance(insert(tree.left, entry), tree.entry, tree.right) end
  if entry.key > tree.entry.key then return balance(tree.left, tree.entry, insert(tree.right, entry)) end
  return node(tree.left, entry, tree.right)
end

local function sum(tree, low, high)
  if not tree then return 0 end
  local key = tree.entry.key
  if key < low then return sum(tree.right, low, high) end
  if key > high then return sum(tree.left, low, high) end
  return sum(tree.left, low, high) + tree.entry.value + sum(tree.right, low, high)
end

local random, versions, tree = common.random(7), {}, false

common.run(40, function(round)
  for _ = 1, 2000 do tree = insert(tree, { key = random(60000), value = random(100) }) end
  versions[round % 16] = tree
  local total = 0
  for _ = 1, 100 do
    local low = random(60000)
    total = total + sum(versions[random(16) - 1], low, low + 200)
  end
  return total
end)
