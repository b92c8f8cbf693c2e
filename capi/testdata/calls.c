/* Calls, errors, chunks and coroutines. */

#include "check.h"

static int calls(lua_State *L) {
  evaluate(L, "return function(...) return select('#', ...), ... end");
  for (int wanted = LUA_MULTRET; wanted < 6; wanted++) {
    lua_settop(L, 1);
    lua_pushvalue(L, 1);
    lua_pushliteral(L, "a");
    lua_pushliteral(L, "b");
    lua_call(L, 2, wanted);
    CHECK(lua_gettop(L) == 1 + (wanted < 0 ? 3 : wanted) && lua_isnoneornil(L, 5));
    CHECK(wanted == 0 || lua_tointeger(L, 2) == 2);
  }
  lua_settop(L, 0);
  evaluate(L, "return unpack({}, 1, 3000)");
  CHECK(lua_gettop(L) == 3000);
  return 0;
}

static int raise_pointer(lua_State *L) {
  volatile char ballast[3000];
  CHECK(lua_gettop(L) == (ballast[0] = 1));
  return lua_touserdata(L, 1) ? lua_error(L) : !ballast[0];
}

static int errors(lua_State *L) {
  evaluate(L, "return function(e) return 'handled ' .. e end, function() error() end, function(e) error(e, 0) end");
  for (int handler = 0; handler <= 2; handler++) {
    static const char *const messages[] = {"bad", "handled bad", "error in error handling"};
    lua_pushvalue(L, 3);
    lua_pushliteral(L, "bad");
    CHECK(lua_pcall(L, 1, 2, handler) == (handler == 2 ? LUA_ERRERR : LUA_ERRRUN) && lua_gettop(L) == 4);
    CHECK_TEXT(L, messages[handler]);
  }
  lua_pushinteger(L, 1);
  CHECK(lua_pcall(L, 0, 0, 0) == LUA_ERRRUN);
  CHECK_TEXT(L, "attempt to call a number value");
  CHECK(lua_cpcall(L, raise_pointer, NULL) == LUA_OK && lua_gettop(L) == 3);
  /* Each error leaves the C stack as it was. */
  for (int i = 0; i < 5000; i++) {
    CHECK(lua_cpcall(L, raise_pointer, &i) == LUA_ERRRUN && lua_touserdata(L, 4) == &i);
    lua_pop(L, 1);
  }
  return 0;
}

static const char *read_bytes(lua_State *L, void *data, size_t *length) {
  const char **next = data;
  if (**next == '!') luaL_error(L, "unreadable");
  *length = 1;
  return **next ? (*next)++ : NULL;
}

static int write_to_buffer(lua_State *L, const void *bytes, size_t length, void *buffer) {
  (void)L;
  if (buffer) luaL_addlstring(buffer, bytes, length);
  return buffer ? 0 : 42;
}

static int chunks(lua_State *L) {
  const char *source = "return 6 * 7", *next = source;
  luaL_Buffer b;
  CHECK(lua_load(L, read_bytes, &next, "=pieces") == LUA_OK && lua_dump(L, write_to_buffer, NULL) == 42);
  luaL_buffinit(L, &b);
  CHECK(lua_dump(L, write_to_buffer, &b) == 0);
  luaL_pushresult(&b);
  CHECK(luaL_loadbufferx(L, lua_tostring(L, 2), lua_objlen(L, 2), "dump", "t") == LUA_ERRSYNTAX);
  CHECK_TEXT(L, "attempt to load chunk with wrong mode");
  CHECK(luaL_loadbuffer(L, lua_tostring(L, 2), lua_objlen(L, 2), NULL) == LUA_OK);
  lua_call(L, 0, 1);
  CHECK_TEXT(L, "42");
  next = source;
  CHECK(lua_loadx(L, read_bytes, &next, "=pieces", "b") == LUA_ERRSYNTAX);
  next = "return !";
  CHECK(lua_load(L, read_bytes, &next, "=pieces") == LUA_ERRRUN);
  CHECK(strstr(lua_tostring(L, -1), "unreadable") && luaL_loadstring(L, "x =") == LUA_ERRSYNTAX);
  CHECK_TEXT(L, "[string \"x =\"]:1: unexpected symbol near '<eof>'");
  lua_pushcfunction(L, chunks);
  CHECK(lua_dump(L, write_to_buffer, NULL) == 1 && luaL_loadfile(L, "absent.lua") == LUA_ERRFILE);
  CHECK_TEXT(L, "cannot open absent.lua: No such file or directory");
  CHECK(luaL_loadfile(L, "api.lua") == LUA_OK && luaL_loadfilex(L, "api.lua", "b") == LUA_ERRSYNTAX);
  return 0;
}

/* yield_last yields its last argument alone. */
static int yield_last(lua_State *L) { return lua_yield(L, 1); }

static int resuming(lua_State *L) {
  lua_State *co = lua_newthread(L);
  lua_register(L, "yield_last", yield_last);
  CHECK(lua_status(co) == LUA_OK && lua_gettop(co) == 0 && !lua_pushthread(co) && lua_tothread(co, 1) == co);
  CHECK(!lua_isyieldable(L) && !lua_isyieldable(co));
  /* A thread that has finished can start again, and keeps what lay below the function. */
  for (int round = 0; round < 3; round++) {
    CHECK(luaL_loadstring(co, "local a, b = ... a = coroutine.yield(a + b, 'x') return yield_last(1, a), 'end'") == LUA_OK);
    lua_pushinteger(co, 2);
    lua_pushinteger(co, 3);
    CHECK(lua_resume(co, 2) == LUA_YIELD && lua_status(co) == LUA_YIELD && lua_gettop(co) == 2);
    lua_gc(co, LUA_GCCOLLECT, 0);
    lua_xmove(co, L, 2);
    lua_concat(L, 2);
    lua_xmove(L, co, 1);
    CHECK(lua_resume(co, 1) == LUA_YIELD && lua_gettop(co) == 1);
    CHECK_TEXT(co, "5x");
    lua_pushliteral(co, "back");
    CHECK(lua_resume(co, 1) == LUA_OK && lua_status(co) == LUA_OK && lua_gettop(co) == 3 && lua_tothread(co, 1) == co);
    CHECK_TEXT(co, "end");
    CHECK_TEXT(co, "back");
  }

  evaluate(L, "return coroutine.create(function()\n error 'fails' end)");
  co = lua_tothread(L, -1);
  CHECK(lua_gettop(co) == 1 && lua_isfunction(co, 1) && lua_resume(co, 0) == LUA_ERRRUN && lua_status(co) == LUA_ERRRUN);
  CHECK_TEXT(co, "chunk:2: fails");
  luaL_traceback(L, co, "at", 1);
  CHECK_TEXT(L, "at\nstack traceback:\n\tchunk:2: in function <chunk:1>");
  CHECK(lua_resume(co, 0) == LUA_ERRRUN);
  CHECK_TEXT(co, "cannot resume non-suspended coroutine");
  return 0;
}

/* call_on(thread, f, ...) makes a protected call on a thread, and returns its status and results. */
static int call_on(lua_State *L) {
  lua_State *other = lua_tothread(L, 1);
  int before = lua_gettop(other), count = lua_gettop(L) - 1;
  lua_xmove(L, other, count);
  lua_pushinteger(L, lua_pcall(other, count - 1, LUA_MULTRET, 0));
  lua_xmove(other, L, lua_gettop(other) - before);
  return lua_gettop(L) - 1;
}

/* thread(f) makes a thread that holds f, or nothing. */
static int thread(lua_State *L) {
  int count = lua_gettop(L);
  lua_State *co = lua_newthread(L);
  lua_insert(L, 1);
  lua_xmove(L, co, count);
  return 1;
}

static int running(lua_State *L) {
  lua_pushboolean(L, lua_pushthread(L));
  lua_pushboolean(L, lua_isyieldable(L));
  return 3;
}

/* call(f, ...) calls f from a C frame of some size. */
static int call(lua_State *L) {
  volatile char ballast[3000];
  ballast[0] = 1;
  lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
  return lua_gettop(L) * ballast[0];
}

/* arguments(kind, ...) checks its second argument. */
static int arguments(lua_State *L) {
  static const char *const kinds[] = {
    "any", "table", "integer", "number", "string", "defaults", "thing", "stack", "last", "type", "error", NULL,
  };
  size_t length;
  switch (luaL_checkoption(L, 1, "any", kinds)) {
    case 0: luaL_checkany(L, 2); break;
    case 1: luaL_checktype(L, 2, LUA_TTABLE); break;
    case 2: lua_pushinteger(L, luaL_checkinteger(L, 2)); break;
    case 3: lua_pushnumber(L, luaL_checknumber(L, 2)); break;
    case 4: lua_pushstring(L, luaL_checklstring(L, 2, &length)); break;
    case 5:
      luaL_optlstring(L, 2, "four", &length);
      lua_pushfstring(L, "%d %d %f", (int)length, (int)luaL_optinteger(L, 3, -1), luaL_optnumber(L, 4, 0.5));
      break;
    case 6: luaL_checkudata(L, 2, "thing"); break;
    case 7: luaL_checkstack(L, 9000, "too many"); break;
    case 8: return luaL_argerror(L, -1, "the last");
    case 9: return luaL_typerror(L, 2, "shape");
    default: return luaL_error(L, "%s %d", "number", 7);
  }
  return 1;
}

/* misuse(n) breaks a rule of the API. */
static int misuse(lua_State *L) {
  switch (lua_tointeger(L, 1)) {
    case 1: lua_pop(L, 2); break;
    case 2: lua_rawgeti(L, 1, 1); break;
    case 3: lua_remove(L, 5); break;
    case 4: lua_call(L, 3, 0); break;
  }
  return 9;
}

const luaL_Reg call_tests[] = {{"calls", calls}, {"errors", errors}, {"chunks", chunks}, {"resuming", resuming}, {NULL, NULL}};

const luaL_Reg call_helpers[] = {
  {"yield_last", yield_last}, {"call_on", call_on}, {"thread", thread}, {"running", running}, {"call", call},
  {"arguments", arguments}, {"misuse", misuse}, {NULL, NULL},
};
