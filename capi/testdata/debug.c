/* The debug interface, and LuaJIT's own API. */

#include "check.h"

static int inspect_caller(lua_State *L) {
  lua_Debug call;
  CHECK(lua_getstack(L, 0, &call) && lua_getinfo(L, "nSl", &call));
  CHECK(same(call.name, "inspect") && same(call.namewhat, "upvalue") && same(call.what, "C") && call.currentline == -1);
  CHECK(lua_getstack(L, 1, &call) && lua_getinfo(L, "nSluLf", &call) && lua_isfunction(L, 1) && lua_istable(L, 2));
  lua_gc(L, LUA_GCCOLLECT, 0);
  CHECK(same(call.name, "f") && same(call.what, "Lua") && same(call.source, "=chunk") && same(call.short_src, "chunk"));
  CHECK(call.currentline == 3 && call.linedefined == 2 && call.lastlinedefined == 4 && call.nups == 1);
  CHECK(same(lua_getlocal(L, &call, 1), "x") && !lua_getlocal(L, &call, 30) && !lua_getinfo(L, "?", &call));
  CHECK_TEXT(L, "old");
  lua_pushliteral(L, "new");
  CHECK(same(lua_setlocal(L, &call, 1), "x") && lua_gettop(L) == 2 && !lua_getstack(L, 100, &call));
  lua_settop(L, 1);
  CHECK(same(lua_getlocal(L, NULL, 1), "x") && lua_getinfo(L, ">S", &call) && call.linedefined == 2 && lua_gettop(L) == 0);
  luaL_where(L, 1);
  CHECK_TEXT(L, "chunk:3: ");
  size_t length;
  const char *dump = luaJIT_profile_dumpstack(L, "fZ;", -2, &length);
  lua_pushlstring(L, dump, length);
  CHECK_TEXT(L, "f;inspect");
  return 0;
}

static int frames(lua_State *L) {
  evaluate(L, "return function(inspect)\nlocal function f(x)\ninspect()\nreturn x end\nreturn (f 'old') end");
  lua_pushcfunction(L, inspect_caller);
  lua_call(L, 1, 1);
  CHECK_TEXT(L, "new");
  return 0;
}

static int upvalues(lua_State *L) {
  evaluate(L, "local a, b = 'A', 'B' return function() return a .. b end, function() return b end");
  CHECK(same(lua_getupvalue(L, 1, 2), "b") && !lua_getupvalue(L, 1, 3) && !lua_getupvalue(L, 1, 0));
  CHECK_TEXT(L, "B");
  lua_pushliteral(L, "C");
  CHECK(same(lua_setupvalue(L, 2, 1), "b") && lua_gettop(L) == 2);
  CHECK(lua_upvalueid(L, 1, 2) == lua_upvalueid(L, 2, 1) && lua_upvalueid(L, 1, 1) != lua_upvalueid(L, 2, 1));
  lua_upvaluejoin(L, 1, 1, 2, 1);
  lua_pushcclosure(L, upvalues, 1);
  CHECK(same(lua_getupvalue(L, 2, 1), "") && lua_isfunction(L, 3));
  lua_settop(L, 1);
  lua_call(L, 0, 1);
  CHECK_TEXT(L, "CC");
  return 0;
}

static char events[100];

static void note(lua_State *L, lua_Debug *call) {
  if (call->event == LUA_HOOKCOUNT) luaL_error(L, "out of time");
  lua_pushfstring(L, "%c%d ", "crl"[call->event], call->event == LUA_HOOKLINE ? call->currentline : 0);
  lua_gc(L, LUA_GCCOLLECT, 0);
  CHECK(lua_getinfo(L, "S", call));
  if (same(call->source, "=chunk")) strcat(events, lua_tostring(L, -1));
}

static int hooks(lua_State *L) {
  int mask = LUA_MASKCALL | LUA_MASKRET | LUA_MASKLINE;
  evaluate(L, "return function() while true do end end, function()\nlocal x = {}\nreturn x end");
  CHECK(lua_sethook(L, note, mask, 0) && lua_gethook(L) == note && lua_gethookmask(L) == mask);
  events[0] = 0;
  lua_call(L, 0, 1);
  lua_sethook(L, note, LUA_MASKCOUNT, 10);
  CHECK(lua_gethookcount(L) == 10 && lua_istable(L, 2) && same(events, "c0 l2 l3 r0 "));
  lua_pop(L, 1);
  CHECK(lua_pcall(L, 0, 0, 0) == LUA_ERRRUN && strstr(lua_tostring(L, -1), "out of time"));
  lua_sethook(L, NULL, 0, 0);
  CHECK(!lua_gethook(L) && !lua_gethookmask(L));

  evaluate(L, "debug.sethook(function() hooked = 'again' end, 'l')");
  lua_Hook saved = lua_gethook(L);
  lua_sethook(L, NULL, 0, 0);
  evaluate(L, "hooked = nil");
  lua_sethook(L, saved, LUA_MASKLINE, 0);
  evaluate(L, "debug.sethook() return hooked");
  CHECK_TEXT(L, "again");
  return 0;
}

static int wrap(lua_State *L, lua_CFunction function) {
  lua_pushliteral(L, "wrapped");
  return function(L);
}

static int last(lua_State *L) { return lua_gettop(L) > 0; }

static int modes(lua_State *L) {
  for (int on = 0; on <= 1; on++) {
    CHECK(luaJIT_setmode(L, 0, LUAJIT_MODE_ENGINE | (on ? LUAJIT_MODE_ON : LUAJIT_MODE_OFF)));
    evaluate(L, "return (jit.status())");
    CHECK(lua_toboolean(L, -1) == on);
  }
  evaluate(L, "return function() end");
  CHECK(luaJIT_setmode(L, -1, LUAJIT_MODE_ALLFUNC | LUAJIT_MODE_OFF) && !luaJIT_setmode(L, 1, LUAJIT_MODE_FUNC));
  CHECK(luaJIT_setmode(L, 0, LUAJIT_MODE_ENGINE | LUAJIT_MODE_FLUSH) && !luaJIT_setmode(L, 0, LUAJIT_MODE_DEBUG));
  lua_pushlightuserdata(L, (void *)wrap);
  CHECK(luaJIT_setmode(L, -1, LUAJIT_MODE_WRAPCFUNC | LUAJIT_MODE_ON));
  lua_pushcfunction(L, last);
  lua_call(L, 0, 1);
  CHECK(luaJIT_setmode(L, 0, LUAJIT_MODE_WRAPCFUNC | LUAJIT_MODE_OFF));
  CHECK_TEXT(L, "wrapped");
  return 0;
}

static void sample(void *total, lua_State *L, int samples, int state) {
  (void)L, (void)state;
  *(int *)total += samples;
}

static int total;

static int sampled(lua_State *L) {
  lua_pushboolean(L, total > 2);
  return 1;
}

static int profiler(lua_State *L) {
  lua_register(L, "sampled", sampled);
  luaJIT_profile_start(L, "li1", sample, &total);
  evaluate(L, "local limit = os.time() + 10 repeat until sampled() or os.time() > limit");
  luaJIT_profile_stop(L);
  CHECK(total > 2);
  return 0;
}

const luaL_Reg debug_tests[] = {
  {"frames", frames}, {"upvalues", upvalues}, {"hooks", hooks}, {"modes", modes}, {"profiler", profiler}, {NULL, NULL},
};
