-- Commands, pipes and the environment.
print(os.execute(), os.execute("true"), os.execute("exit 3"), os.execute("kill -9 $$"))

local pipe = assert(io.popen("echo one; echo two; exit 5"))
print(pipe:read(), select(3, pipe:seek()), pipe:read("*a"), pipe:close())
print(io.popen("true", "rw"))

local path = os.tmpname()
pipe = assert(io.popen("tr a-z A-Z >" .. path, "w"))
local other = assert(io.popen("cat", "w")) -- Must not hold the first pipe open.
print(pipe:write(("shout\n"):rep(50000)), pipe:close(), other:close(), #io.open(path):read("*a"), io.lines(path)())

local file = assert(io.open(path, "w"))
file:write("flushed before the command starts")
print(io.popen("cat " .. path):read("*a"))
os.remove(path)

print(os.getenv("PATH") == io.popen("echo $PATH"):read(), os.getenv("PAT"), os.getenv(""), os.getenv("PATH_THAT_IS_NOT_SET"))
print(os.setlocale(), os.setlocale("C"), os.setlocale("nowhere"), os.setlocale(nil, "time"), pcall(os.setlocale, "C", "money"))
print(os.difftime(10.9, 3), os.difftime(7), os.date("!%-d %_m %^a %10Y %q", 0), os.date(""), os.date("!*t", 2 ^ 62), os.date("%c", 2 ^ 62))
print(os.time { year = 2 ^ 31 - 1, month = 2 ^ 31 - 1, day = 1 }, os.time { year = "2000", month = 1, day = 2 } - os.time { year = 2000, month = 1, day = 1 })
