/* What the files of the test module share. Each test is a lua_CFunction that raises an error if it fails. */

#include <string.h>

#include "lauxlib.h"
#include "lua.h"
#include "luajit.h"
#include "lualib.h"

#define CHECK(condition) ((void)((condition) || luaL_error(L, "%s:%d: %s", __FILE__, __LINE__, #condition)))

static inline int same(const char *a, const char *b) { return a && strcmp(a, b) == 0; }

/* CHECK_TEXT pops a string off any thread of any state. */
#define CHECK_TEXT(thread, want) \
  do { \
    const char *got = lua_tostring(thread, -1); \
    if (!same(got, want)) luaL_error(L, "%s:%d: got \"%s\", want \"%s\"", __FILE__, __LINE__, got, want); \
    lua_pop(thread, 1); \
  } while (0)

/* evaluate pushes all that a chunk returns. */
static inline void evaluate(lua_State *L, const char *source) {
  if (luaL_loadbuffer(L, source, strlen(source), "=chunk")) lua_error(L);
  lua_call(L, 0, LUA_MULTRET);
}

/* Tests that need no arguments, and functions that api.lua calls. */
extern const luaL_Reg value_tests[], call_tests[], debug_tests[], state_tests[];
extern const luaL_Reg call_helpers[], process_helpers[];
