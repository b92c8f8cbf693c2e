-- Every format of read, across the edges of the buffer.
local function holding(text)
  local file = io.tmpfile()
  file:write(text)
  file:seek("set")
  return file
end

local file = holding("one\ntwo\r\n\nlast")
print(file:read(), file:read("*L"), file:read("l"), file:read(0), file:read(2), file:read("a"))
print(file:read("*a"), file:read(0), file:read(1), file:read(), file:read("*n"))
print(select("#", file:read("*a", "*l", "*a")))
print(pcall(file.read, file, "*x"))
print(pcall(file.read, file, ""))
print(pcall(file.read, file, {}))

for _, text in ipairs {
  "12", " \n\t-3.5e2x", "+.5", "5.", "0x1F.8p1", "0X", "0xg", "1e", "1e+", "1e+x", ".", "-", "- 1", ".e1", "1..2", "1e2e3",
  "inf", "-Infinity", "infix", "NaN", "no", "0b11", "007", "1e999", "1,5", "x", "",
} do
  file = holding(text)
  local number = file:read("*n")
  print(("%q"):format(text), number, number and file:read("*a"))
  file:close()
end

local numbers = {}
for i = 1, 5000 do numbers[i] = i * 1.25 end
file = holding(table.concat(numbers, " "))
for i = 1, 5000 do assert(file:read("*n") == numbers[i]) end
print(file:read("*n"))

for _, size in ipairs { 4094, 4095, 4096, 4097, 20480, 65536, 300001 } do
  local text = ("0123456"):rep(size):sub(1, size)
  file = holding(text .. "\n" .. text)
  assert(file:read() == text and file:read("*L") == text and file:read() == nil)
  file:seek("set")
  assert(file:read(size) == text and file:read(1) == "\n" and file:read(size + 1) == text)
  file:seek("set", 1)
  assert(file:read("*a") == text:sub(2) .. "\n" .. text)
  file:close()
end

local path = os.tmpname()
assert(io.open(path, "w")):write("1 a\n2 b\n")
collectgarbage()
for number, rest in io.lines(path, "*n", "*l") do print(number, rest) end
local lines = io.lines(path)
print(lines(), lines(), select("#", lines()), pcall(lines))
file = io.open(path)
for piece in file:lines(3) do io.write("[", piece, "]") end
print(io.type(file), file:close(), pcall(file.lines, file))
print(pcall(io.open(path, "a"):lines()))
os.remove(path)
print(pcall(io.lines, "no/such/file"))
print(io.open("."):read(1))
