// Moontrace: all of the C API, for C++.

#include "lauxlib.h"
#include "lua.h"
#include "luajit.h"
#include "lualib.h"
