/* Moontrace: LuaJIT's API for the compiler and the profiler. */

#ifndef luajit_h
#define luajit_h

#include "lua.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The release of LuaJIT that Moontrace stands in for. */
#define LUAJIT_VERSION "LuaJIT 2.1.1787165859"
#define LUAJIT_VERSION_NUM 20199
#define LUAJIT_VERSION_SYM luaJIT_version_2_1_1787165859
#define LUAJIT_COPYRIGHT LUA_COPYRIGHT
#define LUAJIT_URL "https://luajit.org/"

/* This does nothing. Calling it ties a module to that release. */
LUA_API void LUAJIT_VERSION_SYM(void);

/* A mode is one subject and one action. */
enum {
  LUAJIT_MODE_ENGINE = 0,
  LUAJIT_MODE_DEBUG = 1,      /* Refused. */
  LUAJIT_MODE_FUNC = 2,       /* The function at the index or, for 0, the caller. */
  LUAJIT_MODE_ALLFUNC = 3,    /* That function and those nested in it. */
  LUAJIT_MODE_ALLSUBFUNC = 4, /* Only the nested ones. */
  LUAJIT_MODE_TRACE = 5,
  LUAJIT_MODE_WRAPCFUNC = 16, /* The light userdata at the index is an int (*)(lua_State *, lua_CFunction). */
  LUAJIT_MODE_MAX
};
#define LUAJIT_MODE_MASK 0xff
#define LUAJIT_MODE_OFF 0
#define LUAJIT_MODE_ON 0x100
#define LUAJIT_MODE_FLUSH 0x200

/* Returns 0 for a failure. */
LUA_API int luaJIT_setmode(lua_State *L, int index, int mode);

typedef void (*luaJIT_profile_callback)(void *data, lua_State *L, int samples, int vmstate);

LUA_API void luaJIT_profile_start(lua_State *L, const char *options, luaJIT_profile_callback callback, void *data);
LUA_API void luaJIT_profile_stop(lua_State *L);
LUA_API const char *luaJIT_profile_dumpstack(lua_State *L, const char *layout, int depth, size_t *length);

#ifdef __cplusplus
}
#endif

#endif
