/* Moontrace: the standard library, for states that C makes. */

#ifndef lualib_h
#define lualib_h

#include "lua.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The name of the metatable of io's files. Such a userdata starts with a FILE *, which is NULL once it is closed. */
#define LUA_FILEHANDLE "FILE*"

LUALIB_API void luaL_openlibs(lua_State *L);

#define LUA_COLIBNAME "coroutine"
LUALIB_API int luaopen_base(lua_State *L);
#define LUA_BITLIBNAME "bit"
LUALIB_API int luaopen_bit(lua_State *L);
#define LUA_DBLIBNAME "debug"
LUALIB_API int luaopen_debug(lua_State *L);
#define LUA_FFILIBNAME "ffi"
LUALIB_API int luaopen_ffi(lua_State *L);
#define LUA_IOLIBNAME "io"
LUALIB_API int luaopen_io(lua_State *L);
#define LUA_JITLIBNAME "jit"
LUALIB_API int luaopen_jit(lua_State *L);
#define LUA_MATHLIBNAME "math"
LUALIB_API int luaopen_math(lua_State *L);
#define LUA_OSLIBNAME "os"
LUALIB_API int luaopen_os(lua_State *L);
#define LUA_LOADLIBNAME "package"
LUALIB_API int luaopen_package(lua_State *L);
#define LUA_STRLIBNAME "string"
LUALIB_API int luaopen_string(lua_State *L);
LUALIB_API int luaopen_string_buffer(lua_State *L);
#define LUA_TABLIBNAME "table"
LUALIB_API int luaopen_table(lua_State *L);

#ifndef lua_assert
#define lua_assert(condition) ((void)0)
#endif

#ifdef __cplusplus
}
#endif

#endif
