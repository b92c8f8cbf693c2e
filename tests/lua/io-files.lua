-- Modes, seeking, buffering, default files and the errors of each.
local path = os.tmpname()
local function contents()
  local file = assert(io.open(path))
  return file:read("*a"), file:close()
end

local file = assert(io.open(path, "w"))
print(file:write("abc", 1, 2.5, "\n"), contents())
print(file:flush(), contents())
print(file:read())
print(pcall(file.write, file, "x", {}))
print(file:close(), io.type(file), tostring(file), pcall(file.close, file))
print(io.type(io.stdout), io.type(42), tostring(io.stdout):match("^file %(0x%x+%)$") ~= nil, pcall(io.type))

file = assert(io.open(path, "r+b"))
print(file:read(2), file:seek(), file:write("C"), file:seek("cur"), file:read(1), file:seek("cur", -2), file:read(2))
print(file:seek("end"), file:seek("end", -1), file:read(1), file:seek("set", "1"), file:seek("set", -1))
print(pcall(file.seek, file, "middle"))
file:close()

file = assert(io.open(path, "a"))
print(file:seek(), file:seek("set"), file:write("!"), file:close(), contents())
file = assert(io.open(path, "a+"))
print(file:read(3), file:seek("set"), file:write("?"), file:seek("set"), file:read("*a"), file:close())
print(io.open(path):write("x"))
print(select(3, io.open(path, "wx")), select(3, io.open(path, "q")), select(3, io.open(path, "")))
print(io.open("no/such/file"))
print(io.open(".", "w"))

for _, buffering in ipairs { "no", "line", "full" } do
  file = assert(io.open(path, "w"))
  print(buffering, file:setvbuf(buffering), file:write("line\nrest"), (contents()))
  file:close()
end

print(io.output() == io.stdout, io.input() == io.stdin, io.stdout:close())
io.output(path)
io.write("by default\nsecond\n")
print(io.close(), pcall(io.write, "x"))
print(pcall(io.flush))
io.output(io.stdout)
io.input(path)
print(io.read(), io.lines()(), io.input():close(), pcall(io.read))
print(pcall(io.input, "no/such/file"))
print(pcall(io.input, newproxy()))

file = assert(io.open("/dev/full", "w"))
print(file:write("small"), file:flush())
print(file:write(("x"):rep(1e5)))
print(file:write("small"), file:close())

print(os.rename(path, path .. ".new"), os.remove(path .. ".new"), select(3, os.remove(path)))
print(os.rename("no/such/file", "other"))
