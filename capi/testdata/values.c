/* The stack, values, tables and the auxiliary library. */

#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#include "check.h"

static int stack(lua_State *L) {
  CHECK(lua_gettop(L) == 0 && lua_isnone(L, 1));
  for (int i = 1; i <= 5; i++) lua_pushinteger(L, i);
  lua_insert(L, 2);
  lua_remove(L, -3);
  lua_pushvalue(L, 1);
  lua_replace(L, -2);
  lua_copy(L, 2, -1);
  lua_concat(L, 4);
  CHECK_TEXT(L, "1535");
  lua_settop(L, 3);
  CHECK(lua_isnil(L, 3) && lua_isnone(L, 4));
  lua_settop(L, -3);
  CHECK(lua_gettop(L) == 1 && !lua_checkstack(L, 8000) && lua_checkstack(L, 7000));
  luaL_checkstack(L, 7000, "many");
  for (int i = 0; i < 7000; i++) lua_pushnumber(L, i);
  CHECK(lua_tointeger(L, 2) == 0 && lua_tointeger(L, -1) == 6999 && lua_gettop(L) == 7001);
  return 0;
}

static int types(lua_State *L) {
  static const char *const names[] = {"nil", "boolean", "userdata", "number", "string", "table", "function", "userdata", "thread"};
  lua_pushnil(L);
  lua_pushboolean(L, 0);
  lua_pushlightuserdata(L, L);
  lua_pushnumber(L, -2.75);
  lua_pushliteral(L, " 0x10 ");
  lua_newtable(L);
  lua_pushcfunction(L, types);
  void *block = lua_newuserdata(L, 24);
  lua_State *thread = lua_newthread(L);
  for (int t = LUA_TNIL; t <= LUA_TTHREAD; t++) {
    int i = t + 1, converted = -1, numeric = t == LUA_TNUMBER || t == LUA_TSTRING;
    CHECK(lua_type(L, i) == t && lua_type(L, i - 10) == t && same(luaL_typename(L, i), names[t]));
    CHECK(lua_toboolean(L, i) == (t > LUA_TBOOLEAN) && lua_isnumber(L, i) == numeric && lua_isstring(L, i) == numeric);
    CHECK(lua_iscfunction(L, i) == (t == LUA_TFUNCTION) && lua_tocfunction(L, i) == (t == LUA_TFUNCTION ? types : NULL));
    CHECK(lua_isuserdata(L, i) == (t == LUA_TUSERDATA || t == LUA_TLIGHTUSERDATA));
    CHECK(lua_touserdata(L, i) == (t == LUA_TUSERDATA ? block : t == LUA_TLIGHTUSERDATA ? L : NULL));
    CHECK(lua_tothread(L, i) == (t == LUA_TTHREAD ? thread : NULL));
    CHECK(lua_tonumberx(L, i, &converted) == (t == LUA_TNUMBER ? -2.75 : 16 * numeric) && converted == numeric);
    CHECK(lua_tointegerx(L, i, &converted) == (t == LUA_TNUMBER ? -2 : 16 * numeric) && converted == numeric);
    CHECK(lua_tonumber(L, i) == lua_tonumberx(L, i, NULL) && lua_tointeger(L, i) == lua_tointegerx(L, i, NULL));
  }
  CHECK(lua_topointer(L, 8) == block && lua_topointer(L, 9) == thread && lua_topointer(L, 6) && !lua_topointer(L, 4));
  CHECK(lua_objlen(L, 8) == 24 && lua_objlen(L, 5) == 6 && lua_objlen(L, 2) == 0 && (uintptr_t)block % 8 == 0);
  CHECK(same(lua_typename(L, LUA_TNONE), "no value") && *lua_version(L) == LUA_VERSION_NUM);
  evaluate(L, "return 1LL");
  CHECK(lua_type(L, -1) == 10 && same(luaL_typename(L, -1), "cdata"));
  lua_pushboolean(L, 256);
  CHECK(lua_isboolean(L, -1) && lua_toboolean(L, -1));
  LUAJIT_VERSION_SYM();
  return 0;
}

static int wide_values(lua_State *L) {
  static const uintptr_t pointers[] = {0, 1, 0x100000000000, 0x7fffffffffff, 0xffff12345678, -1, 1ul << 63};
  for (size_t i = 0; i < sizeof pointers / sizeof *pointers; i++) {
    lua_pushlightuserdata(L, (void *)pointers[i]);
    lua_pushlightuserdata(L, (void *)pointers[i]);
    CHECK(lua_rawequal(L, -1, -2) && (uintptr_t)lua_touserdata(L, -1) == pointers[i] && (uintptr_t)lua_topointer(L, -1) == pointers[i]);
    lua_pop(L, 2);
  }
  union { uint64_t bits; double number; } forged = {0xfffc800000001000};
  lua_pushnumber(L, forged.number);
  CHECK(lua_type(L, -1) == LUA_TNUMBER && isnan(lua_tonumber(L, -1)) && !lua_rawequal(L, -1, -1));
  lua_pushinteger(L, -(1l << 53));
  CHECK(lua_tointeger(L, -1) == -(1l << 53));
  return 0;
}

static const char *formatted(lua_State *L, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *text = lua_pushvfstring(L, format, arguments);
  va_end(arguments);
  return text;
}

static int strings(lua_State *L) {
  size_t length;
  lua_pushlstring(L, "a\0b", 3);
  CHECK(memcmp(lua_tolstring(L, -1, &length), "a\0b", 4) == 0 && length == 3);
  lua_pushlstring(L, NULL, 0);
  CHECK_TEXT(L, "");
  lua_pushstring(L, NULL);
  CHECK(lua_isnil(L, -1) && !lua_tolstring(L, -1, &length) && length == 0);
  lua_pushnumber(L, 1e100);
  CHECK(same(lua_tostring(L, -1), "1e+100") && lua_type(L, -1) == LUA_TSTRING);

  /* Strings that grew from one another each end where they should. */
  evaluate(L, "local s, t = ('x'):rep(50), {} for i = 1, 8 do s = s .. i t[i] = s end return unpack(t)");
  for (int i = 1; i <= 8; i++) CHECK(strlen(lua_tostring(L, -i)) == 59u - i);

#define MANY "%d %f %d %f %d %f %d %f %d %f %d %f %d %f %d %f %f %f %s %c%%", 1, .5, 2, 1.5, 3, 2.5, 4, 3.5, 5, 4.5, 6, 5.5, 7, 6.5, -8, 7.5, 8.5, 1e20, "s", 'c'
  const char *want = "1 0.5 2 1.5 3 2.5 4 3.5 5 4.5 6 5.5 7 6.5 -8 7.5 8.5 1e+20 s c%";
  CHECK(same(lua_pushfstring(L, MANY), want));
  CHECK_TEXT(L, want);
  CHECK(same(formatted(L, MANY), want));
  lua_pushfstring(L, "%p %p %s %04x %y.", NULL, (void *)0x1234, NULL, 255);
  CHECK_TEXT(L, "NULL 0x00001234 (null) 00ff ?");
  CHECK(same(luaL_gsub(L, "a.b.c", ".", "::"), "a::b::c"));
  return 0;
}

static int operators(lua_State *L) {
  evaluate(L, "local m = {__eq = function() return 1 end, __lt = function(a, b) return a[1] < b[1] end,"
              "__concat = function(a, b) return '<' .. type(a) .. ',' .. tostring(b) .. '>' end}"
              "return setmetatable({1}, m), setmetatable({2}, m)");
  CHECK(lua_equal(L, 1, 2) && !lua_rawequal(L, 1, 2) && !lua_equal(L, 1, 3) && !lua_rawequal(L, 3, 3));
  CHECK(lua_lessthan(L, 1, 2) && !lua_lessthan(L, 2, 1) && !lua_lessthan(L, 1, 3));
  lua_pushliteral(L, "a");
  lua_pushvalue(L, 1);
  lua_pushliteral(L, "b");
  lua_pushinteger(L, 3);
  lua_concat(L, 4);
  CHECK_TEXT(L, "a<table,b3>");
  lua_concat(L, 0);
  CHECK_TEXT(L, "");
  lua_concat(L, 1);
  CHECK(lua_gettop(L) == 2 && lua_istable(L, 2));
  return 0;
}

static int tables(lua_State *L) {
  lua_createtable(L, 2, 100);
  for (int i = -1; i <= 1000; i++) {
    lua_pushfstring(L, "value %d", i);
    lua_rawseti(L, 1, i);
  }
  lua_pushliteral(L, "key");
  lua_pushinteger(L, 7);
  lua_rawset(L, 1);
  lua_gc(L, LUA_GCCOLLECT, 0);
  int count = 0;
  for (lua_pushnil(L); lua_next(L, 1); lua_pop(L, 1)) count++;
  CHECK(count == 1003 && lua_gettop(L) == 1 && lua_objlen(L, 1) == 1000);
  lua_rawgeti(L, 1, -1);
  CHECK_TEXT(L, "value -1");
  lua_rawgeti(L, -1, 500);
  CHECK_TEXT(L, "value 500");
  lua_pushliteral(L, "key");
  lua_rawget(L, 1);
  CHECK_TEXT(L, "7");

  CHECK(!lua_getmetatable(L, 1));
  evaluate(L, "return {__index = function(_, k) return k .. '!' end, __newindex = function(t, k, v) rawset(t, k, v * 2) end}");
  CHECK(lua_setmetatable(L, 1) && lua_getmetatable(L, 1));
  lua_getfield(L, 1, "absent");
  CHECK_TEXT(L, "absent!");
  lua_pushinteger(L, 4);
  lua_setfield(L, 1, "a");
  lua_pushliteral(L, "b");
  lua_getfield(L, 1, "a");
  lua_settable(L, 1);
  lua_pushliteral(L, "b");
  lua_gettable(L, 1);
  CHECK_TEXT(L, "16");
  lua_pushnil(L);
  lua_setmetatable(L, 1);
  CHECK(!lua_getmetatable(L, 1));
  return 0;
}

/* The same address holds one key after another. */
static int changing_keys(lua_State *L) {
  static char key[64] __attribute__((aligned(128)));
  evaluate(L, "return setmetatable({}, {__index = function(_, k) return k end})");
  for (int step = 0; step < 2000; step++) {
    size_t length = step / 4 % 50;
    memset(key, 'k', sizeof key - 1);
    key[step % 4 == 3 ? length / 2 : length] = 0;
    if (step % 4 == 1 && length) key[step % length] = 'x';
    for (int again = 0; again < 2; again++) {
      lua_getfield(L, 1, key);
      CHECK_TEXT(L, key);
    }
  }
  return 0;
}

static int count_up(lua_State *L) {
  CHECK(lua_isnone(L, lua_upvalueindex(2)));
  lua_pushinteger(L, lua_tointeger(L, lua_upvalueindex(1)) + 1);
  lua_copy(L, -1, lua_upvalueindex(1));
  lua_getfield(L, LUA_ENVIRONINDEX, "unit");
  lua_concat(L, 2);
  return 1;
}

static int environments(lua_State *L) {
  evaluate(L, "return {unit = 'm'}");
  lua_replace(L, LUA_ENVIRONINDEX);
  lua_pushinteger(L, 10);
  lua_pushcclosure(L, count_up, 1);
  lua_setglobal(L, "count_up");
  evaluate(L, "return count_up() .. count_up()");
  CHECK_TEXT(L, "11m12m");
  lua_newuserdata(L, 0);
  lua_getfenv(L, 1);
  CHECK(lua_rawequal(L, -1, LUA_ENVIRONINDEX));
  lua_getregistry(L);
  CHECK(lua_setfenv(L, 1));
  lua_getfenv(L, 1);
  CHECK(lua_rawequal(L, -1, LUA_REGISTRYINDEX));
  lua_pushinteger(L, 1);
  lua_newtable(L);
  CHECK(!lua_setfenv(L, -2) && lua_isnumber(L, -1));
  lua_getfenv(L, -1);
  CHECK(lua_isnil(L, -1));
  return 0;
}

static int references(lua_State *L) {
  int made[3];
  lua_newtable(L);
  for (int i = 0; i < 3; i++) {
    lua_pushinteger(L, i * 10);
    made[i] = luaL_ref(L, -2);
  }
  luaL_unref(L, 1, made[0]);
  luaL_unref(L, 1, made[1]);
  luaL_unref(L, 1, LUA_NOREF);
  lua_pushnil(L);
  CHECK(luaL_ref(L, 1) == LUA_REFNIL);
  for (int i = 1; i >= -1; i--) {
    lua_pushboolean(L, 1);
    CHECK(luaL_ref(L, 1) == (i < 0 ? made[2] + 1 : made[i]));
  }
  lua_rawgeti(L, 1, made[2]);
  CHECK_TEXT(L, "20");
  return 0;
}

static int buffers(lua_State *L) {
  enum { size = 400000 };
  char *want = lua_newuserdata(L, size);
  luaL_Buffer b;
  size_t at = 0, length;
  for (int i = 0; i < size; i++) want[i] = 'a' + i * 7 % 23;
  luaL_buffinit(L, &b);
  for (size_t n = 1; n < 30000; n = n * 2 + 1) {
    for (size_t i = 0; i < n; i++) luaL_addchar(&b, want[at++]);
    luaL_addlstring(&b, want + at, n);
    lua_pushlstring(L, want + at + n, n);
    luaL_addvalue(&b);
    memcpy(luaL_prepbuffer(&b), want + at + 2 * n, LUAL_BUFFERSIZE);
    luaL_addsize(&b, LUAL_BUFFERSIZE);
    at += 2 * n + LUAL_BUFFERSIZE;
    lua_gc(L, LUA_GCCOLLECT, 0);
  }
  luaL_pushresult(&b);
  CHECK(lua_gettop(L) == 2 && memcmp(lua_tolstring(L, 2, &length), want, at) == 0 && length == at);
  luaL_buffinit(L, &b);
  luaL_addstring(&b, "pi ");
  lua_pushnumber(L, 3.25);
  luaL_addvalue(&b);
  luaL_pushresult(&b);
  CHECK_TEXT(L, "pi 3.25");
  return 0;
}

static int named_metatables(lua_State *L) {
  void *block = lua_newuserdata(L, 1);
  CHECK(luaL_newmetatable(L, "check.thing") && !luaL_newmetatable(L, "check.thing") && lua_rawequal(L, 2, 3));
  evaluate(L, "return type");
  lua_setfield(L, 2, "__describe");
  lua_settop(L, 1);
  CHECK(!luaL_testudata(L, 1, "check.thing") && !luaL_getmetafield(L, 1, "__describe"));
  luaL_setmetatable(L, "check.thing");
  CHECK(luaL_checkudata(L, 1, "check.thing") == block && !luaL_testudata(L, 1, "FILE*") && !luaL_callmeta(L, 1, "__other"));
  CHECK(luaL_callmeta(L, -1, "__describe"));
  CHECK_TEXT(L, "userdata");
  CHECK(luaL_getmetafield(L, 1, "__describe") && lua_isfunction(L, 2));
  return 0;
}

/* Each check is made twice, since a stub answers only the second. */
#define CHECK_TYPE(name, want) CHECK(luaL_testudata(L, 1, name) == (want) && luaL_testudata(L, 1, name) == (want))

static int changing_types(lua_State *L) {
  static _Alignas(128) char name[32];
  void *block = lua_newuserdata(L, 1);
  for (size_t length = 1; length < 20; length++) {
    memset(name, 0, sizeof name);
    memset(name, '?', length);
    luaL_newmetatable(L, name);
    lua_setmetatable(L, 1);
    for (size_t i = 0; i <= length; i++) {
      CHECK_TYPE(name, block);
      name[i] ^= 1;
      CHECK_TYPE(name, NULL);
      name[i] ^= 1;
    }
    CHECK_TYPE(name, block);
    lua_pushnil(L);
    lua_setfield(L, LUA_REGISTRYINDEX, name);
    CHECK_TYPE(name, NULL);
  }
  return 0;
}

static int modules(lua_State *L) {
  static const luaL_Reg list[] = {{"first", count_up}, {"second", count_up}, {NULL, NULL}};
  evaluate(L, "return {unit = ''}");
  lua_replace(L, LUA_ENVIRONINDEX);
  lua_pushinteger(L, 5);
  luaL_openlib(L, "outer.inner", list, 1);
  luaL_pushmodule(L, "outer.inner", 0);
  CHECK(lua_gettop(L) == 2 && lua_rawequal(L, 1, 2));
  evaluate(L, "return outer.inner.first() .. outer.inner.first() .. require('outer.inner').second()");
  CHECK_TEXT(L, "676");
  CHECK(same(luaL_findtable(L, LUA_GLOBALSINDEX, "outer.inner.first.x", 0), "first.x") && lua_gettop(L) == 2);
  CHECK(!luaL_findtable(L, LUA_GLOBALSINDEX, "outer.inner", 0) && lua_rawequal(L, 1, 3));
  return 0;
}

static int results(lua_State *L) {
  errno = ENOENT;
  CHECK(luaL_fileresult(L, 0, "name") == 3 && lua_isnil(L, 1) && lua_tointeger(L, 3) == ENOENT);
  lua_pop(L, 1);
  CHECK_TEXT(L, "name: No such file or directory");
  CHECK(luaL_fileresult(L, 1, NULL) == 1 && lua_toboolean(L, -1));
  CHECK(luaL_execresult(L, 3 << 8) == 3 && lua_isnil(L, -3));
  lua_concat(L, 2);
  CHECK_TEXT(L, "exit3");
  CHECK(luaL_execresult(L, 9) == 3);
  lua_concat(L, 2);
  CHECK_TEXT(L, "signal9");
  return 0;
}

static int files(lua_State *L) {
  evaluate(L, "file = io.tmpfile() file:write 'Lua ' return file, io.stdout");
  FILE **file = luaL_checkudata(L, 1, LUA_FILEHANDLE);
  CHECK(fputs("and C", *file) >= 0 && *(FILE **)lua_touserdata(L, 2) == stdout);
  evaluate(L, "file:write '.' file:seek 'set' local all = file:read '*a' file:close() return all");
  CHECK_TEXT(L, "Lua and C.");
  CHECK(*(FILE **)luaL_checkudata(L, 1, LUA_FILEHANDLE) == NULL);
  return 0;
}

static int finalized;

static int finalize(lua_State *L) {
  finalized += *(int *)lua_touserdata(L, 1);
  return 0;
}

static int collector(lua_State *L) {
  lua_newtable(L);
  lua_pushcfunction(L, finalize);
  lua_setfield(L, 1, "__gc");
  lua_gc(L, LUA_GCCOLLECT, 0);
  int before = lua_getgccount(L), steps = 0;
  /* Garbage goes while C runs. */
  for (int i = finalized = 0; i < 20000; i++) {
    *(int *)lua_newuserdata(L, 4000) = 1;
    lua_pushvalue(L, 1);
    lua_setmetatable(L, -2);
    lua_pop(L, 1);
  }
  CHECK(finalized > 0);
  while (!lua_gc(L, LUA_GCSTEP, 100)) CHECK(++steps < 100000);
  for (int i = 0; i < 3; i++) lua_gc(L, LUA_GCCOLLECT, 0);
  CHECK(finalized == 20000 && lua_getgccount(L) < before + 2000 && lua_gc(L, LUA_GCCOUNTB, 0) < 1024);
  lua_gc(L, LUA_GCSTOP, 0);
  CHECK(!lua_gc(L, LUA_GCISRUNNING, 0));
  lua_gc(L, LUA_GCRESTART, 0);
  CHECK(lua_gc(L, LUA_GCISRUNNING, 0) && lua_gc(L, 99, 0) == -1);
  CHECK(lua_gc(L, LUA_GCSETPAUSE, lua_gc(L, LUA_GCSETPAUSE, 150)) == 150);
  CHECK(lua_gc(L, LUA_GCSETSTEPMUL, lua_gc(L, LUA_GCSETSTEPMUL, 300)) == 300);

  void *data;
  lua_Alloc allocate = lua_getallocf(L, &data);
  char *block = strcpy(allocate(data, NULL, 0, 8), "kept");
  CHECK(same(block = allocate(data, block, 8, 100000), "kept") && !allocate(data, block, 100000, 0));
  return 0;
}

const luaL_Reg value_tests[] = {
  {"stack", stack}, {"types", types}, {"wide_values", wide_values}, {"strings", strings}, {"operators", operators},
  {"tables", tables}, {"environments", environments}, {"references", references}, {"buffers", buffers},
  {"named_metatables", named_metatables},
  {"changing_types", changing_types}, {"modules", modules}, {"results", results}, {"files", files},
  {"changing_keys", changing_keys}, {"collector", collector}, {NULL, NULL},
};

int luaopen_check(lua_State *L) {
  lua_newtable(L);
  luaL_register(L, NULL, call_helpers);
  luaL_register(L, NULL, process_helpers);
  lua_newtable(L);
  luaL_setfuncs(L, value_tests, 0);
  luaL_setfuncs(L, call_tests, 0);
  luaL_setfuncs(L, debug_tests, 0);
  luaL_setfuncs(L, state_tests, 0);
  lua_setfield(L, -2, "tests");
  return 1;
}

int luaopen_check_nested(lua_State *L) {
  lua_pushfstring(L, "opened %s", luaL_checkstring(L, 1));
  return 1;
}
