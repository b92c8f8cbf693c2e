-- Runs the Lua file arg[1] with the other arguments, then tells the runner the process's peak memory.
-- The kernel's figure for a child would never be below the runner's own size.
local open, stderr, unpack = io.open, io.stderr, table.unpack or unpack
local path = table.remove(arg, 1)
package.path = arg[0]:match "^(.*/)" .. "?.lua;" .. package.path
arg[0] = path
assert(loadfile(path))(unpack(arg))
local status = open "/proc/self/status"
if status then stderr:write("\nbench: peak ", status:read "*a":match "VmHWM:%s*(%d+)", "\n") end
