-- Calls small functions of the C library, with integers, pointers, doubles and a struct by value.
local common, ffi = require "common", require "ffi"
ffi.cdef [[
typedef struct { int quot, rem; } div_t;
int toupper(int);
size_t strlen(const char *);
int memcmp(const void *, const void *, size_t);
double fmax(double, double);
div_t div(int, int);
]]
local C, words = ffi.C, common.words

common.run(400, function(round)
  local sum = 0
  for i = 1, 10000 do
    local word = words[i % 13 + 1]
    sum = sum + C.toupper(i % 128) + tonumber(C.strlen(word)) + C.fmax(i, round)
    if C.memcmp(word, "grove", 5) < 0 then sum = sum + 1 end
  end
  for i = 1, 1000 do sum = sum + C.div(i, round).rem end
  return sum
end)
