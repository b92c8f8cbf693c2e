-- Uses Debian's C modules. debian.out is what LuaJIT prints. With an argument, this prints the missing modules.
if ... then
  for name in ("cjson lpeg lfs socket.core zlib lxp luasql.sqlite3 posix luv"):gmatch "%S+" do
    if not package.searchpath(name, package.cpath) then print(name) end
  end
  return
end

local function describe(v)
  if type(v) ~= "table" then return (tostring(v):gsub("\n", "|")) end
  local entries = {}
  for key, value in pairs(v) do entries[#entries + 1] = key .. "=" .. describe(value) end
  table.sort(entries)
  return "{" .. table.concat(entries, ", ") .. "}"
end

local function show(...)
  local texts = {}
  for i = 1, select("#", ...) do texts[i] = describe((select(i, ...))) end
  print(table.concat(texts, "; "))
end

local function part(name, body)
  print("-- " .. name)
  body()
end

part("cjson", function()
  local cjson = require "cjson"
  show(cjson.decode '{"a":[1,2.5,null,true],"b":{"c":"\\u00e9\\n"}}')
  show(cjson.encode {1, "two", {three = 3}, cjson.null})
  show(pcall(cjson.decode, '{"a":'))
  show(pcall(cjson.encode, {print}))
  show(require("cjson.safe").decode "[1,")
  show(pcall(cjson.decode, ("["):rep(2000)))
end)

part("lpeg", function()
  local lpeg, re = require "lpeg", require "re"
  show(lpeg.Ct((lpeg.C(lpeg.R "az" ^ 1) * lpeg.P " " ^ 0) ^ 0):match "one two three")
  show(re.gsub("hello world", "{[aeiou]}", string.upper))
  show(#lpeg.Cs((lpeg.P "a" / "bb" + 1) ^ 0):match(("ax"):rep(30000)))
  show(lpeg.Cmt(lpeg.C(1), function(_, at, c) return at, c:byte() end):match "A")
  show(pcall(lpeg.P, {lpeg.V(1)}))
  show(pcall(lpeg.match, lpeg.P(1) / error, "x"))
end)

part("lfs", function()
  local lfs = require "lfs"
  show(lfs.mkdir "folder")
  show(lfs.mkdir "folder")
  local file = io.open("folder/file", "w") file:write "12345"
  show(lfs.lock(file, "w"), lfs.unlock(file), file:close())
  show(pcall(lfs.lock, file, "w"))
  local names = {} for name in lfs.dir "folder" do names[name] = lfs.attributes("folder/" .. name, "mode") end
  show(names, lfs.attributes("folder/file").size, lfs.chdir "folder", io.open "file":read "*a", lfs.chdir "..")
  show(os.remove "folder/file", lfs.rmdir "folder")
end)

part("socket", function()
  local socket = require "socket"
  local server = assert(socket.bind("127.0.0.1", 0))
  local client = assert(socket.connect("127.0.0.1", (select(2, server:getsockname()))))
  local peer = server:accept()
  show(client:send("line\n" .. ("x"):rep(20000)))
  show(peer:receive(), #peer:receive(20000))
  peer:settimeout(0.01)
  show(peer:receive()) client:close()
  show(#socket.select({peer}, nil, 5), peer:receive())
  show(socket.protect(function() socket.try(nil, "refused") end)())
  show(require("mime").b64 "hello")
end)

part("zlib", function()
  local zlib = require "zlib"
  local packed = zlib.deflate()(("abc"):rep(50000), "finish")
  show(#packed < 1000, zlib.inflate()(packed) == ("abc"):rep(50000), zlib.crc32()("abc"))
  show((pcall(zlib.inflate(), "nonsense")))
end)

part("lxp", function()
  show(require("lxp.lom").parse '<a x="1"><b>text</b></a>')
  show(require("lxp.lom").parse "<a><b></a>")
  show(pcall(function() require("lxp").new {StartElement = function() error("inside", 0) end}:parse "<a/>" end))
end)

part("luasql", function()
  local db = require("luasql.sqlite3").sqlite3():connect ":memory:"
  show(db:execute "create table t(n, s)", db:execute "insert into t values (1, 'one'), (2.5, null)")
  local rows = db:execute "select * from t"
  show(rows:fetch({}, "a"), rows:fetch())
  show(rows:fetch())
  show(db:execute "nonsense")
  show(db:close())
end)

part("posix", function()
  local posix = require "posix"
  posix.setenv("FROM_C", "yes")
  show(os.getenv "FROM_C", posix.fileno(io.stderr))
  io.flush()
  local from, to = posix.pipe()
  local child = posix.fork()
  if child == 0 then
    local sum = 0
    for i = 1, 3e4 do sum = sum + #{loadstring("return " .. i)()} end
    posix.write(to, tostring(sum)) os.exit(4)
  end
  show(posix.read(from, 10), select(2, posix.wait(child)))
  child = posix.fork()
  if child == 0 then posix.execp("sh", "-c", "exit 6") end
  show(select(2, posix.wait(child)))
  local caught
  posix.signal(posix.SIGUSR1, function(n) caught = n end)
  posix.kill(posix.getpid "pid", posix.SIGUSR1)
  repeat os.clock() until caught
  show(caught)
end)

part("luv", function()
  local uv, log = require "luv", {}
  local timer, out, signal = uv.new_timer(), uv.new_pipe(), uv.new_signal()
  signal:start("sigusr2", function(name) log.signal = name signal:close() end)
  local waiter = coroutine.wrap(function() coroutine.yield() log.timer = true timer:close() uv.kill(uv.os_getpid(), "sigusr2") end)
  waiter() timer:start(1, 0, waiter)
  local process process = uv.spawn("sh", {args = {"-c", "echo child; exit 2"}, stdio = {nil, out}}, function(code) log.code = code process:close() end)
  out:read_start(function(_, data) if data then log.out = data else out:close() end end)
  uv.fs_stat(".", function(_, stat) log.stat = stat.type end)
  uv.new_work(function(n) local s = 0 for i = 1, n do s = s + loadstring("return " .. i)() end return s end, function(sum) log.work = sum end):queue(2e4)
  local async async = uv.new_async(function(text) log.thread = text async:close() end)
  local thread = uv.new_thread(function(a) a:send "from a thread" end, async)
  coroutine.wrap(uv.run)()
  thread:join()
  show(log)
end)
