/* Moontrace: the auxiliary library of Lua 5.1, with LuaJIT's additions from Lua 5.2. */

#ifndef lauxlib_h
#define lauxlib_h

#include <stddef.h>
#include <stdio.h>

#include "lua.h"

#ifdef __cplusplus
extern "C" {
#endif

/* States. */

LUALIB_API lua_State *luaL_newstate(void);

/* Modules. A list of functions ends with a name of NULL. */

typedef struct luaL_Reg {
  const char *name;
  lua_CFunction func;
} luaL_Reg;

LUALIB_API void luaL_register(lua_State *L, const char *module, const luaL_Reg *list);
LUALIB_API void luaL_openlib(lua_State *L, const char *module, const luaL_Reg *list, int upvalues);
LUALIB_API void luaL_setfuncs(lua_State *L, const luaL_Reg *list, int upvalues);
LUALIB_API void luaL_pushmodule(lua_State *L, const char *module, int size);
LUALIB_API const char *luaL_findtable(lua_State *L, int index, const char *path, int size);
#define luaL_newlibtable(L, list) lua_createtable(L, 0, sizeof(list) / sizeof(*(list)) - 1)
#define luaL_newlib(L, list) (luaL_newlibtable(L, list), luaL_setfuncs(L, list, 0))

/* Arguments. */

LUALIB_API void luaL_checkany(lua_State *L, int index);
LUALIB_API void luaL_checktype(lua_State *L, int index, int type);
LUALIB_API lua_Integer luaL_checkinteger(lua_State *L, int index);
LUALIB_API lua_Integer luaL_optinteger(lua_State *L, int index, lua_Integer otherwise);
LUALIB_API lua_Number luaL_checknumber(lua_State *L, int index);
LUALIB_API lua_Number luaL_optnumber(lua_State *L, int index, lua_Number otherwise);
LUALIB_API const char *luaL_checklstring(lua_State *L, int index, size_t *length);
LUALIB_API const char *luaL_optlstring(lua_State *L, int index, const char *otherwise, size_t *length);
LUALIB_API int luaL_checkoption(lua_State *L, int index, const char *otherwise, const char *const options[]);
LUALIB_API void luaL_checkstack(lua_State *L, int count, const char *message);
#define luaL_checkint(L, index) ((int)luaL_checkinteger(L, (index)))
#define luaL_optint(L, index, otherwise) ((int)luaL_optinteger(L, (index), (otherwise)))
#define luaL_checklong(L, index) ((long)luaL_checkinteger(L, (index)))
#define luaL_optlong(L, index, otherwise) ((long)luaL_optinteger(L, (index), (otherwise)))
#define luaL_checkstring(L, index) luaL_checklstring(L, (index), NULL)
#define luaL_optstring(L, index, otherwise) luaL_optlstring(L, (index), (otherwise), NULL)
#define luaL_opt(L, check, index, otherwise) (lua_isnoneornil(L, (index)) ? (otherwise) : check(L, (index)))
#define luaL_typename(L, index) lua_typename(L, lua_type(L, (index)))

/* Errors and results. */

LUALIB_API int luaL_error(lua_State *L, const char *format, ...);
LUALIB_API int luaL_argerror(lua_State *L, int index, const char *message);
LUALIB_API int luaL_typerror(lua_State *L, int index, const char *expected);
LUALIB_API void luaL_where(lua_State *L, int level);
LUALIB_API void luaL_traceback(lua_State *L, lua_State *thread, const char *message, int level);
LUALIB_API int luaL_execresult(lua_State *L, int status);
LUALIB_API int luaL_fileresult(lua_State *L, int succeeded, const char *path);
#define luaL_argcheck(L, condition, index, message) ((void)((condition) || luaL_argerror(L, (index), (message))))

/* Metatables, which the registry holds by name. */

LUALIB_API int luaL_newmetatable(lua_State *L, const char *name);
LUALIB_API void luaL_setmetatable(lua_State *L, const char *name);
LUALIB_API void *luaL_checkudata(lua_State *L, int index, const char *name);
LUALIB_API void *luaL_testudata(lua_State *L, int index, const char *name);
LUALIB_API int luaL_getmetafield(lua_State *L, int index, const char *field);
LUALIB_API int luaL_callmeta(lua_State *L, int index, const char *field);
#define luaL_getmetatable(L, name) lua_getfield(L, LUA_REGISTRYINDEX, (name))

/* References. */

#define LUA_REFNIL (-1)
#define LUA_NOREF (-2)

LUALIB_API int luaL_ref(lua_State *L, int table);
LUALIB_API void luaL_unref(lua_State *L, int table, int reference);

/* Chunks. */

#define LUA_ERRFILE (LUA_ERRERR + 1)

LUALIB_API int luaL_loadbuffer(lua_State *L, const char *bytes, size_t length, const char *name);
LUALIB_API int luaL_loadbufferx(lua_State *L, const char *bytes, size_t length, const char *name, const char *mode);
LUALIB_API int luaL_loadfile(lua_State *L, const char *path);
LUALIB_API int luaL_loadfilex(lua_State *L, const char *path, const char *mode);
LUALIB_API int luaL_loadstring(lua_State *L, const char *source);
#define luaL_dofile(L, path) (luaL_loadfile(L, path) || lua_pcall(L, 0, LUA_MULTRET, 0))
#define luaL_dostring(L, source) (luaL_loadstring(L, source) || lua_pcall(L, 0, LUA_MULTRET, 0))

/* Building strings. */

typedef struct luaL_Buffer {
  char *p; /* Where the next byte goes. */
  int lvl; /* How many values of the stack are the buffer's. */
  lua_State *L;
  char buffer[LUAL_BUFFERSIZE];
} luaL_Buffer;

LUALIB_API void luaL_buffinit(lua_State *L, luaL_Buffer *B);
LUALIB_API char *luaL_prepbuffer(luaL_Buffer *B);
LUALIB_API void luaL_addlstring(luaL_Buffer *B, const char *bytes, size_t length);
LUALIB_API void luaL_addstring(luaL_Buffer *B, const char *text);
LUALIB_API void luaL_addvalue(luaL_Buffer *B);
LUALIB_API void luaL_pushresult(luaL_Buffer *B);
LUALIB_API const char *luaL_gsub(lua_State *L, const char *text, const char *part, const char *replacement);
#define luaL_addsize(B, length) ((B)->p += (length))
#define luaL_addchar(B, c) \
  ((B)->p == (B)->buffer + LUAL_BUFFERSIZE ? (void)luaL_prepbuffer(B) : (void)0, *(B)->p++ = (char)(c))
#define luaL_putchar(B, c) luaL_addchar(B, c)

#ifdef __cplusplus
}
#endif

#endif
