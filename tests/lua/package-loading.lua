-- require, its loaders, module, and the loading of files.
local base = os.tmpname()
local function hide(...) return (table.concat({ ... }, " "):gsub(base:gsub("%p", "%%%0"), "BASE")) end
local made = {}
local function define(name, source)
  made[#made + 1] = base .. name
  local file = assert(io.open(base .. name, "w"))
  file:write(source)
  file:close()
end
package.path, package.cpath = base .. "?;;none/?.lua", "none/?.so"

define("value", "count = (count or 0) + 1 return { name = ... }")
define("silent", "")
define("itself", "package.loaded[...] = 'set by itself'")
define("cycle", "require 'cycle'")
define("broken", "x = = 1")
define("false", "count = count + 1 return false")
print(require("value").name, require("value") == package.loaded.value, count, require("silent"), require("itself"))
print(require("false"), require("false"), count)
for _, name in ipairs { "cycle", "cycle", "broken", "a.b" } do print(hide((select(2, pcall(require, name))))) end

package.preload.early = function(...) return select("#", ...) .. (...) end
table.insert(package.loaders, function(name) return name == "late" and function() return 7 end or "\n\tnot late" end)
print(require("early"), require("late"), select(2, pcall(require, "x")):match("[^\t]*$"))
print(package.searchpath("a.b", "?.x;/?/?"))
print(package.searchpath("a.b-c", "?", "-", "+"))
print(package.searchpath("a.b", "?", ""))
package.path = nil
print(pcall(require, "x"))

local function opened()
  module("outer.inner", package.seeall, function(m) m.extra = true end)
  visible = type(print)
end
opened()
local m = outer.inner
print(m._NAME, m._PACKAGE, m._M == m, m.visible, m.extra, package.loaded["outer.inner"] == m, visible)
print(pcall(function() module("count.inner") end))
print(pcall(module, "direct"))

define("values", "return x, 2, ...")
print(dofile(base .. "values"))
print(loadfile(base .. "values", "t", { x = "own" })(3))
print(loadfile(base .. "values", "b"))
print(loadfile("no/such/file"))
print(pcall(dofile, "."))
for _, path in ipairs(made) do os.remove(path) end
os.remove(base)
