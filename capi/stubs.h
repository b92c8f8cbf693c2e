// What the stubs of both CPUs share. Each is a C function that a thunk has jumped to.

#define STUB(name) TEXT name<>(SB), NOSPLIT|NOFRAME, $0-0

// A quick stub ends with this. Until it jumps there, it must leave the arguments as they were.
#define OTHERWISE \
otherwise: \
	JMP onStack<>(SB)

#define SA_ONSTACK 0x08000000
#define SIGSET_SIZE 8

// The size of an mcode.CRegisters on the stack, with room for a return address.
#define REGISTERS ((const_registersSize+8+15)&~15)
#define FLOATING(n) (const_registersFloating+16*n)

#define FIND_ALL \
	FIND(onStack<>, stubTable_onStack); \
	FIND(variadic<>, stubTable_variadic); \
	FIND(onThread<>, stubTable_onThread); \
	FIND(onBuffer<>, stubTable_onBuffer); \
	FIND(stateless<>, stubTable_stateless); \
	FIND(interposed<>, stubTable_interposed); \
	FIND(gettop<>, stubTable_gettop); \
	FIND(settop<>, stubTable_settop); \
	FIND(typeOf<>, stubTable_typeOf); \
	FIND(checkstack<>, stubTable_checkstack); \
	FIND(pushnil<>, stubTable_pushnil); \
	FIND(pushnumber<>, stubTable_pushnumber); \
	FIND(pushinteger<>, stubTable_pushinteger); \
	FIND(pushboolean<>, stubTable_pushboolean); \
	FIND(pushvalue<>, stubTable_pushvalue); \
	FIND(tonumber<>, stubTable_tonumber); \
	FIND(tointeger<>, stubTable_tointeger); \
	FIND(toboolean<>, stubTable_toboolean); \
	FIND(tolstring<>, stubTable_tolstring); \
	FIND(touserdata<>, stubTable_touserdata); \
	FIND(rawgeti<>, stubTable_rawgeti); \
	FIND(pushlight<>, stubTable_pushlight); \
	FIND(optinteger<>, stubTable_optinteger); \
	FIND(insert<>, stubTable_insert); \
	FIND(remove<>, stubTable_remove); \
	FIND(replace<>, stubTable_replace); \
	FIND(getfenv<>, stubTable_getfenv); \
	FIND(testudata<>, stubTable_testudata); \
	FIND(sethook<>, stubTable_sethook); \
	FIND(allocate<>, stubTable_allocate); \
	FIND(onSignalStack<>, stubTable_onSignalStack)
