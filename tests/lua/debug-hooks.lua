-- Hooks hear of lines, calls, returns and counts, and an error in one stops the program.
local events = {}
local function note(event, line) events[#events + 1] = line or event end
local function flush()
  print(table.concat(events, " "))
  events = {}
end
local function double(x)
  return x * 2
end

debug.sethook(note, "l")
for i = 1, 2 do
  double(i)
end
debug.sethook()
flush()

debug.sethook(note, "cr")
double(1)
debug.sethook()
flush()

debug.sethook(note, "lrc", 1000)
local hook, mask, count = debug.gethook()
debug.sethook()
print(hook == note, mask, count, debug.gethook())
events = {}

debug.sethook(note, "", 100)
for _ = 1, 1050 do end
debug.sethook()
print(#events)

print(pcall(function()
  debug.sethook(function() debug.sethook() error("out of time", 0) end, "", 1000)
  while true do end
end))
