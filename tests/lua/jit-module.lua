-- The modules jit and jit.opt.
local function flags()
  local names = {}
  for _, name in ipairs { select(2, jit.status()) } do names[#names + 1] = name:match("^%l+$") end
  return table.concat(names, " ")
end
print(jit.version:match("^LuaJIT 2%.1%.%d+$") ~= nil, jit.version_num, jit.os, require("jit.opt") == jit.opt)
for _, settings in ipairs { { "0" }, { "1" }, { "2" }, { "9" }, { "-cse", "nodce", "no-fwd", "+fma" }, { "0", "sink", "hotloop=7" }, {} } do
  jit.opt.start(unpack(settings))
  print(flags())
end
for _, setting in ipairs { "", "10", "fast", "+-cse", "hotloop", "hotloop=-1", "hotloop=1x", "hotloop=2147483648", "cse=1" } do
  print(pcall(jit.opt.start, setting))
end

jit.off()
print((jit.status()))
jit.on()
print((jit.status()))
for _, control in ipairs { jit.off, jit.flush, jit.on } do
  control(flags)
  control(true, true)
  control(true, false)
  print(pcall(control, print))
  print(pcall(control, false))
end
print(jit.security("mcode"), pcall(jit.security, "other"))
