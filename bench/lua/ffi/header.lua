-- Declares a large header. LuaJIT has room for no more than the default number of rounds.
local common, ffi = require "common", require "ffi"

local section = [[
/* The widget @, and what can be done with it. */
typedef enum { WIDGET_@_IDLE, WIDGET_@_BUSY = 1 << 2, WIDGET_@_GONE = WIDGET_@_BUSY | 1 } widget_@_state;
typedef struct widget_@ {
  struct widget_@ *next;
  const char *name;
  unsigned int visible : 1, depth : 7;
  union { double weight; uint8_t raw[2 * sizeof(int) + 3]; };
  void (*notify)(struct widget_@ *self, widget_@_state state);
} __attribute__((aligned(16))) widget_@;
extern widget_@ *widget_@_new(const char *__restrict name, size_t length) __attribute__((__nothrow__, __nonnull__(1)));
extern int widget_@_print(const widget_@ *widget, const char *format, ...);
]]

common.run(7, function(round)
  local sections = {}
  for i = 1, 200 do sections[i] = section:gsub("@", round .. "_" .. i) end
  ffi.cdef(table.concat(sections))
  return ffi.sizeof("widget_" .. round .. "_200") + ffi.C["WIDGET_" .. round .. "_1_GONE"]
end)
