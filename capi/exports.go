package capi

import (
	"strings"

	"moontrace/jit"
)

// function is a row of the API.
type function struct {
	name string
	// serve is a Go function whose parameters and result are C's, but for what its kind says.
	serve any
	kind  kind
	// stub, unless it is 0, is assembly that serves the simple cases, and passes the others on.
	stub cFunction
}

// kind says how a function of the API starts.
type kind uint8

const (
	// onStack gets the state in place of the lua_State, which is running for the time of the call.
	onStack kind = iota
	// variadic is onStack with a format, and then the address of C's registers.
	variadic
	// onThread gets the lua_State as it is.
	onThread
	// onBuffer starts with a luaL_Buffer.
	onBuffer
	// stateless gets, before C's arguments, the state that the thread is serving, or nil.
	stateless
	// interposed is stateless, for a function of the C library. It gets the address of that function second.
	interposed
)

// exports lists the API.
func exports() []function {
	quick := stubs()
	version := "luaJIT_version_" + strings.ReplaceAll(strings.TrimPrefix(jit.Version, "LuaJIT "), ".", "_")
	return []function{
		{"lua_atpanic", luaAtpanic, onStack, 0},
		{"lua_call", luaCall, onStack, 0},
		{"lua_checkstack", luaCheckstack, onStack, quick.checkstack},
		{"lua_close", luaClose, stateless, 0},
		{"lua_concat", luaConcat, onStack, 0},
		{"lua_copy", luaCopy, onStack, 0},
		{"lua_cpcall", luaCpcall, onStack, 0},
		{"lua_createtable", luaCreatetable, onStack, 0},
		{"lua_dump", luaDump, onStack, 0},
		{"lua_equal", luaEqual, onStack, 0},
		{"lua_error", luaError, onStack, 0},
		{"lua_gc", luaGc, onStack, 0},
		{"lua_getallocf", luaGetallocf, onStack, 0},
		{"lua_getfenv", luaGetfenv, onStack, quick.getfenv},
		{"lua_getfield", luaGetfield, onStack, 0},
		{"lua_gethook", luaGethook, onStack, 0},
		{"lua_gethookcount", luaGethookcount, onStack, 0},
		{"lua_gethookmask", luaGethookmask, onStack, 0},
		{"lua_getinfo", luaGetinfo, onThread, 0},
		{"lua_getlocal", luaGetlocal, onThread, 0},
		{"lua_getmetatable", luaGetmetatable, onStack, 0},
		{"lua_getstack", luaGetstack, onThread, 0},
		{"lua_gettable", luaGettable, onStack, 0},
		{"lua_gettop", luaGettop, onStack, quick.gettop},
		{"lua_getupvalue", luaGetupvalue, onStack, 0},
		{"lua_insert", luaInsert, onStack, quick.insert},
		{"lua_iscfunction", luaIscfunction, onStack, 0},
		{"lua_isnumber", luaIsnumber, onStack, 0},
		{"lua_isstring", luaIsstring, onStack, 0},
		{"lua_isuserdata", luaIsuserdata, onStack, 0},
		{"lua_isyieldable", luaIsyieldable, onStack, 0},
		{"lua_lessthan", luaLessthan, onStack, 0},
		{"lua_load", luaLoad, onStack, 0},
		{"lua_loadx", luaLoadx, onStack, 0},
		{"lua_newstate", luaNewstate, stateless, 0},
		{"lua_newthread", luaNewthread, onStack, 0},
		{"lua_newuserdata", luaNewuserdata, onStack, 0},
		{"lua_next", luaNext, onStack, 0},
		{"lua_objlen", luaObjlen, onStack, 0},
		{"lua_pcall", luaPcall, onStack, 0},
		{"lua_pushboolean", luaPushboolean, onStack, quick.pushboolean},
		{"lua_pushcclosure", luaPushcclosure, onStack, 0},
		{"lua_pushfstring", luaPushfstring, variadic, 0},
		{"lua_pushinteger", luaPushinteger, onStack, quick.pushinteger},
		{"lua_pushlightuserdata", luaPushlightuserdata, onStack, quick.pushlight},
		{"lua_pushlstring", luaPushlstring, onStack, 0},
		{"lua_pushnil", luaPushnil, onStack, quick.pushnil},
		{"lua_pushnumber", luaPushnumber, onStack, quick.pushnumber},
		{"lua_pushstring", luaPushstring, onStack, 0},
		{"lua_pushthread", luaPushthread, onStack, 0},
		{"lua_pushvalue", luaPushvalue, onStack, quick.pushvalue},
		{"lua_pushvfstring", luaPushvfstring, onStack, 0},
		{"lua_rawequal", luaRawequal, onStack, 0},
		{"lua_rawget", luaRawget, onStack, 0},
		{"lua_rawgeti", luaRawgeti, onStack, quick.rawgeti},
		{"lua_rawset", luaRawset, onStack, 0},
		{"lua_rawseti", luaRawseti, onStack, 0},
		{"lua_remove", luaRemove, onStack, quick.remove},
		{"lua_replace", luaReplace, onStack, quick.replace},
		{"lua_resume", luaResume, onThread, 0},
		{"lua_setallocf", luaSetallocf, onStack, 0},
		{"lua_setfenv", luaSetfenv, onStack, 0},
		{"lua_setfield", luaSetfield, onStack, 0},
		{"lua_setlocal", luaSetlocal, onThread, 0},
		{"lua_setmetatable", luaSetmetatable, onStack, 0},
		{"lua_settable", luaSettable, onStack, 0},
		{"lua_settop", luaSettop, onStack, quick.settop},
		{"lua_setupvalue", luaSetupvalue, onStack, 0},
		{"lua_status", luaStatus, onThread, 0},
		{"lua_toboolean", luaToboolean, onStack, quick.toboolean},
		{"lua_tocfunction", luaTocfunction, onStack, 0},
		{"lua_tointeger", luaTointeger, onStack, quick.tointeger},
		{"lua_tointegerx", luaTointegerx, onStack, 0},
		{"lua_tolstring", luaTolstring, onStack, quick.tolstring},
		{"lua_tonumber", luaTonumber, onStack, quick.tonumber},
		{"lua_tonumberx", luaTonumberx, onStack, 0},
		{"lua_topointer", luaTopointer, onStack, 0},
		{"lua_tothread", luaTothread, onStack, 0},
		{"lua_touserdata", luaTouserdata, onStack, quick.touserdata},
		{"lua_type", luaType, onStack, quick.typeOf},
		{"lua_typename", luaTypename, stateless, 0},
		{"lua_upvalueid", luaUpvalueid, onStack, 0},
		{"lua_upvaluejoin", luaUpvaluejoin, onStack, 0},
		{"lua_version", luaVersion, stateless, 0},
		{"lua_xmove", luaXmove, onThread, 0},
		{"lua_yield", luaYield, onStack, 0},
		{"luaL_addlstring", auxAddlstring, onBuffer, 0},
		{"luaL_addstring", auxAddstring, onBuffer, 0},
		{"luaL_addvalue", auxAddvalue, onBuffer, 0},
		{"luaL_argerror", auxArgerror, onStack, 0},
		{"luaL_buffinit", auxBuffinit, onStack, 0},
		{"luaL_callmeta", auxCallmeta, onStack, 0},
		{"luaL_checkany", auxCheckany, onStack, 0},
		{"luaL_checkinteger", auxCheckinteger, onStack, quick.tointeger},
		{"luaL_checklstring", auxChecklstring, onStack, quick.tolstring},
		{"luaL_checknumber", auxChecknumber, onStack, quick.tonumber},
		{"luaL_checkoption", auxCheckoption, onStack, 0},
		{"luaL_checkstack", auxCheckstack, onStack, quick.checkstack},
		{"luaL_checktype", auxChecktype, onStack, 0},
		{"luaL_checkudata", auxCheckudata, onStack, quick.testudata},
		{"luaL_error", auxError, variadic, 0},
		{"luaL_execresult", auxExecresult, onStack, 0},
		{"luaL_fileresult", auxFileresult, onStack, 0},
		{"luaL_findtable", auxFindtable, onStack, 0},
		{"luaL_getmetafield", auxGetmetafield, onStack, 0},
		{"luaL_gsub", auxGsub, onStack, 0},
		{"luaL_loadbuffer", auxLoadbuffer, onStack, 0},
		{"luaL_loadbufferx", auxLoadbufferx, onStack, 0},
		{"luaL_loadfile", auxLoadfile, onStack, 0},
		{"luaL_loadfilex", auxLoadfilex, onStack, 0},
		{"luaL_loadstring", auxLoadstring, onStack, 0},
		{"luaL_newmetatable", auxNewmetatable, onStack, 0},
		{"luaL_newstate", auxNewstate, stateless, 0},
		{"luaL_openlib", auxOpenlib, onStack, 0},
		{"luaL_optinteger", auxOptinteger, onStack, quick.optinteger},
		{"luaL_optlstring", auxOptlstring, onStack, 0},
		{"luaL_optnumber", auxOptnumber, onStack, quick.tonumber},
		{"luaL_prepbuffer", auxPrepbuffer, onBuffer, 0},
		{"luaL_pushmodule", auxPushmodule, onStack, 0},
		{"luaL_pushresult", auxPushresult, onBuffer, 0},
		{"luaL_ref", auxRef, onStack, 0},
		{"luaL_register", auxRegister, onStack, 0},
		{"luaL_setfuncs", auxSetfuncs, onStack, 0},
		{"luaL_setmetatable", auxSetmetatable, onStack, 0},
		{"luaL_testudata", auxTestudata, onStack, quick.testudata},
		{"luaL_traceback", auxTraceback, onThread, 0},
		{"luaL_typerror", auxTyperror, onStack, 0},
		{"luaL_unref", auxUnref, onStack, 0},
		{"luaL_where", auxWhere, onStack, 0},
		{"luaJIT_profile_dumpstack", jitProfileDumpstack, onThread, 0},
		{"luaJIT_profile_start", jitProfileStart, onStack, 0},
		{"luaJIT_profile_stop", jitProfileStop, onStack, 0},
		{"luaJIT_setmode", jitSetmode, onStack, 0},
		{"lua_sethook", nil, onStack, quick.sethook},
		{version, func() {}, stateless, 0},

		{"luaL_openlibs", auxOpenlibs, onStack, 0},
		{"luaopen_base", openBase, onStack, 0},
		{"luaopen_bit", opener("bit"), onStack, 0},
		{"luaopen_debug", opener("debug"), onStack, 0},
		{"luaopen_ffi", preloaded("ffi"), onStack, 0},
		{"luaopen_io", opener("io"), onStack, 0},
		{"luaopen_jit", opener("jit"), onStack, 0},
		{"luaopen_math", opener("math"), onStack, 0},
		{"luaopen_os", opener("os"), onStack, 0},
		{"luaopen_package", opener("package", "module", "require"), onStack, 0},
		{"luaopen_string", opener("string"), onStack, 0},
		{"luaopen_string_buffer", preloaded("string.buffer"), onStack, 0},
		{"luaopen_table", opener("table"), onStack, 0},

		{"exit", aroundExit, interposed, 0},
		{"fork", aroundFork, interposed, 0},
		{"forkpty", aroundFork, interposed, 0},
		{"daemon", aroundFork, interposed, 0},
		{threadStarter, beforeThread, interposed, 0},
		{"sigaction", nil, interposed, quick.onSignalStack},
		{"signal", nil, interposed, quick.onSignalStack},
		{"__sysv_signal", nil, interposed, quick.onSignalStack},
	}
}
