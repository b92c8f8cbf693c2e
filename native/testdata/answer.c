/* The least C module. */
void lua_pushnumber(void *state, double number);

int luaopen_answer(void *state) {
  lua_pushnumber(state, 42);
  return 1;
}
