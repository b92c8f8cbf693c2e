-- Calls into the C library, callbacks, and what the two sides share.
local ffi = require "ffi"
ffi.cdef [[
typedef struct FILE FILE;
typedef struct { long quot, rem; } ldiv_t;
int snprintf(char *, size_t, const char *, ...);
int printf(const char *, ...);
int fputs(const char *, FILE *);
int fgetc(FILE *);
int fileno(FILE *);
void qsort(void *, size_t, size_t, int (*)(const int *, const int *));
ldiv_t ldiv(long, long);
double cabs(complex);
complex float conjf(complex float);
int setenv(const char *, const char *, int);
int usleep(unsigned);
int chdir(const char *);
void *malloc(size_t);
void free(void *);
int length(const char *) asm("strlen");
extern int opterr;
extern FILE *stdout;
int no_such_function(void);
int stat(const char *, struct stat *);
]]
ffi.cdef(ffi.arch == "x64" and "struct stat { long device, inode, links; unsigned mode; int ids[3]; long special, size, rest[11]; };"
  or "struct stat { long device, inode; unsigned mode; int links, ids[2]; long special, padding, size, rest[9]; };")
local C = ffi.C

io.write "first from Lua, "
C.printf("then from %s, ", "C")
print "then from Lua again"
print(ffi.cast("void *", io.stdout) == C.stdout, C.fileno(io.stderr))

local text = ffi.new("char[200]")
C.snprintf(text, 200, "%d %lld %s %.2f %g %p %c", ffi.new("int", -3), 2LL ^ 40, "text", 1 / 3, ffi.new("float", 0.5), nil, ffi.new("char", 65))
print(ffi.string(text))
C.snprintf(text, 200, ("%g %ld "):rep(10), 1, 2LL, 3, 4LL, 5, 6LL, 7, 8LL, 9, 10LL, 11, 12LL, 13, 14LL, 15, 16LL, 17, 18LL, 19, 20LL)
print(ffi.string(text))
print(C.ldiv(17, 5).quot, C.ldiv(17, 5).rem, C.cabs(ffi.new("complex", 3, 4)), C.conjf(2i), C.length(("x"):rep(50) .. "y"))
C.opterr = 7
print(C.opterr, C.chdir "/no/such/folder", ffi.errno(5), ffi.errno())
print(io.open "/no/such/file", ffi.errno(), os.rename("/dev/null/a", "/dev/null/b"), ffi.errno())
C.setenv("SET_BY_C", "yes", 1)
print(os.getenv "SET_BY_C", io.popen "echo $SET_BY_C":read())
ffi.gc(C.malloc(16), C.free)
collectgarbage()

local path = os.tmpname()
local file = assert(io.open(path, "w+"))
file:write "one "
C.fputs("two\n", file)
file:write "3 four"
print(file:seek "cur", file:seek "set", file:read(2), string.char(C.fgetc(file)), file:read("*l", "*n", "*a", "*l"))
print(file:close())
file = assert(io.open(path))
print(file:read(1), string.char(C.fgetc(file)), file:read(1), file:write "x")
local pipe = io.popen "echo abc"
print(pipe:read(1), string.char(C.fgetc(pipe)), pipe:read "*l", pipe:close())
local status = ffi.new "struct stat"
print(C.stat(path, status), status.size, bit.band(status.mode, 0xf000) == 0x8000)
os.remove(path)

local function sorted(compare)
  local numbers = ffi.new("int[5]", 4, 1, 5, 2, 3)
  C.qsort(numbers, 5, 4, compare)
  return ("%d%d%d%d%d"):format(numbers[0], numbers[1], numbers[2], numbers[3], numbers[4])
end
local function ascending(a, b) return a[0] - b[0] end
local callback = ffi.cast("int (*)(const int *, const int *)", ascending)
print(sorted(callback), sorted(function(a, b) collectgarbage() return sorted(callback) == "12345" and b[0] - a[0] end))
callback:set(function() error("from the callback", 0) end)
print(pcall(sorted, callback))
print(sorted(ascending), coroutine.wrap(sorted)(ascending))
print(coroutine.resume(coroutine.create(sorted), function() coroutine.yield() end))
print(pcall(sorted, function() return "text" end))
callback:free()
print(pcall(callback.free, callback))

print(pcall(function() C.length(1) end))
print(pcall(function() C.length() end))
print((select(2, pcall(function() return C.no_such_function end)):match "undefined symbol.*"))
print(pcall(ffi.load, "no_such_library"))
print(ffi.load("m").cabs(-2))

-- Neither a child's end nor Go's scheduler may interrupt a call that blocks.
local child = io.popen "sleep 0.02"
print(C.usleep(60000), child:close())
C.printf "flushed at exit\n"
