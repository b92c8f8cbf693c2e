/* Moontrace: the constants that are part of the ABI of Lua 5.1 and LuaJIT. Changing one changes nothing in Moontrace. */

#ifndef luaconf_h
#define luaconf_h

#include <limits.h>
#include <stddef.h>

#define LUA_API extern __attribute__((visibility("default")))
#define LUALIB_API LUA_API

/* Numbers. */
#define LUA_NUMBER double
#define LUA_NUMBER_DOUBLE
#define LUAI_UACNUMBER double
#define LUA_INTEGER ptrdiff_t
#define LUA_INTFRM_T long
#define LUA_INTFRMLEN "l"
#define LUA_NUMBER_FMT "%.14g"
#define LUA_NUMBER_SCAN "%lf"
#define LUAI_MAXNUMBER2STR 32
#define lua_number2str(text, number) sprintf((text), LUA_NUMBER_FMT, (number))

/* Sizes and limits. */
#define LUA_IDSIZE 60
#define LUAL_BUFFERSIZE 8192
#define LUA_MAXCAPTURES 32
#define LUAI_MAXCSTACK 8000
#define LUAI_MAXSTACK 65500
#define LUAI_GCPAUSE 200
#define LUAI_GCMUL 200

/* Finding modules. */
#define LUA_PATH "LUA_PATH"
#define LUA_CPATH "LUA_CPATH"
#define LUA_INIT "LUA_INIT"
#define LUA_DIRSEP "/"
#define LUA_PATHSEP ";"
#define LUA_PATH_MARK "?"
#define LUA_EXECDIR "!"
#define LUA_IGMARK "-"
#define LUA_PATH_CONFIG "/\n;\n?\n!\n-\n"

#ifdef __aarch64__
#define MOONTRACE_TRIPLET "aarch64-linux-gnu"
#else
#define MOONTRACE_TRIPLET "x86_64-linux-gnu"
#endif
#define LUA_PATH_DEFAULT \
  "./?.lua;/usr/local/share/lua/5.1/?.lua;/usr/local/share/lua/5.1/?/init.lua;" \
  "/usr/share/lua/5.1/?.lua;/usr/share/lua/5.1/?/init.lua"
#define LUA_CPATH_DEFAULT \
  "./?.so;/usr/local/lib/lua/5.1/?.so;/usr/lib/" MOONTRACE_TRIPLET "/lua/5.1/?.so;/usr/lib/lua/5.1/?.so;" \
  "/usr/local/lib/lua/5.1/loadall.so"

/* Quoting in messages. */
#define LUA_QL(text) "'" text "'"
#define LUA_QS LUA_QL("%s")

#ifdef LUA_USE_ASSERT
#include <assert.h>
#define lua_assert(condition) assert(condition)
#endif

#endif
