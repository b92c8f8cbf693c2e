/* Further states, threads, signals, fork and exit. */

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

static int closed;

static int note_closing(lua_State *L) {
  (void)L;
  return closed++, 0;
}

static lua_State *outer;

/* from_outer evaluates its argument in the state that has called this one. */
static int from_outer(lua_State *L) {
  evaluate(outer, lua_tostring(L, 1));
  lua_pushstring(L, lua_tostring(outer, -1));
  lua_pop(outer, 1);
  return 1;
}

static int further_state(lua_State *L) {
  lua_State *other = luaL_newstate();
  outer = L, closed = 0;
  lua_pushnil(other);
  CHECK(!lua_next(other, LUA_GLOBALSINDEX) && lua_gettop(other) == 0 && lua_pushthread(other));
  luaL_openlibs(other);
  lua_register(other, "from_outer", from_outer);
  lua_register(other, "note_closing", note_closing);
  CHECK(!luaL_dostring(other, "kept = newproxy(true) getmetatable(kept).__gc = note_closing "
                              "local n = 0 for i = 1, 1000 do n = n + #tostring(i) end "
                              "return from_outer 'return type(kept)' .. n .. require('ffi').sizeof 'int'"));
  CHECK_TEXT(other, "nil28934");
  CHECK(luaL_dostring(other, "error('inside', 0)"));
  CHECK_TEXT(other, "inside");
  lua_pushfstring(other, "%d", lua_gettop(other));
  CHECK_TEXT(other, "1");
  lua_close(other);
  CHECK(closed == 1);
  return 0;
}

static void *allocate(void *data, void *block, size_t old_size, size_t size) {
  (void)data, (void)old_size;
  return size ? realloc(block, size) : (free(block), NULL);
}

static int single_libraries(lua_State *L) {
  static const luaL_Reg libraries[] = {
    {"print", luaopen_base}, {"require", luaopen_package}, {"bit", luaopen_bit}, {"debug", luaopen_debug},
    {"io", luaopen_io}, {"math", luaopen_math}, {"os", luaopen_os}, {"string", luaopen_string},
    {"table", luaopen_table}, {"jit", luaopen_jit}, {NULL, NULL},
  };
  void *data;
  lua_State *other = lua_newstate(allocate, L);
  CHECK(lua_getallocf(other, &data) == allocate && data == L);
  lua_setallocf(other, allocate, NULL);
  CHECK(lua_getallocf(other, &data) == allocate && !data);
  for (const luaL_Reg *library = libraries; library->name; library++) {
    lua_getglobal(other, library->name);
    lua_pushcfunction(other, library->func);
    lua_call(other, 0, 0);
    lua_getglobal(other, library->name);
    CHECK(lua_isnil(other, -2) && !lua_isnil(other, -1));
    lua_settop(other, 0);
  }
  CHECK(!luaL_loadstring(other, "local ffi, buffer = ... return ffi().sizeof 'short' .. buffer().new():put 'x':get()"));
  lua_pushcfunction(other, luaopen_ffi);
  lua_pushcfunction(other, luaopen_string_buffer);
  lua_call(other, 2, 1);
  CHECK_TEXT(other, "2x");
  lua_close(other);
  return 0;
}

static void *work(void *source) {
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  lua_pushfstring(L, "%s %f", (char *)source, 0.5);
  char *result = luaL_dostring(L, lua_tostring(L, -1)) || lua_isstring(L, -1) ? strdup(lua_tostring(L, -1)) : NULL;
  lua_close(L);
  return result;
}

/* in_threads(source) runs the source, with " 0.5" after it, in some threads at once, and returns their results. */
static int in_threads(lua_State *L) {
  enum { count = 3 };
  pthread_t threads[count];
  for (int i = 0; i < count; i++) CHECK(!pthread_create(&threads[i], NULL, work, (void *)lua_tostring(L, 1)));
  for (int i = 0; i < count; i++) {
    void *result;
    pthread_join(threads[i], &result);
    lua_pushstring(L, result);
    free(result);
  }
  return count;
}

static void stop(lua_State *L, lua_Debug *call) {
  (void)call;
  lua_sethook(L, NULL, 0, 0);
  luaL_error(L, "alarm");
}

static volatile int on_signal_stack;

static void on_alarm(int number) {
  stack_t stack;
  (void)number;
  on_signal_stack = !sigaltstack(NULL, &stack) && stack.ss_flags & SS_ONSTACK;
  lua_sethook(outer, stop, LUA_MASKCOUNT, 1);
}

/* alarm_soon(with_sigaction) has an error raised shortly, and tells where the last handler ran. */
static int alarm_soon(lua_State *L) {
  struct sigaction action = {.sa_handler = on_alarm};
  outer = L;
  lua_pushboolean(L, on_signal_stack);
  if (lua_isnil(L, 1)) return 1;
  on_signal_stack = 0;
  CHECK(lua_toboolean(L, 1) ? !sigaction(SIGALRM, &action, NULL) : signal(SIGALRM, on_alarm) != SIG_ERR);
  CHECK(!setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 20000}, NULL));
  return 1;
}

/* in_child(f) calls f in a child process, and returns how that ended. A string is a command to exec. */
static int in_child(lua_State *L) {
  int status;
  fflush(NULL);
  pid_t child = fork();
  if (child == 0 && lua_isstring(L, 1)) _exit(execl("/bin/sh", "sh", "-c", lua_tostring(L, 1), NULL));
  if (child == 0) exit(lua_pcall(L, 0, 1, 0) ? 99 : lua_tointeger(L, -1));
  return luaL_execresult(L, waitpid(child, &status, 0) == child ? status : -1);
}

static int exit_with_length(lua_State *L) { _exit(lua_objlen(L, -1)); }

/* unprotected(handled) raises an error that nothing catches. */
static int unprotected(lua_State *L) {
  lua_State *other = luaL_newstate();
  if (lua_toboolean(L, 1)) lua_atpanic(other, exit_with_length);
  return luaL_error(other, "seven %d", 7);
}

static char *last_source;

static void last_work(void) { puts(work(last_source)); }

/* at_exit(source) is in_threads for the end of the process, and prints the result. */
static int at_exit(lua_State *L) {
  last_source = strdup(luaL_checkstring(L, 1));
  CHECK(!atexit(last_work));
  return 0;
}

const luaL_Reg state_tests[] = {{"further_state", further_state}, {"single_libraries", single_libraries}, {NULL, NULL}};

const luaL_Reg process_helpers[] = {
  {"in_threads", in_threads}, {"alarm_soon", alarm_soon}, {"in_child", in_child}, {"unprotected", unprotected},
  {"at_exit", at_exit}, {NULL, NULL},
};
