package ffi_test

import (
	"testing"

	"moontrace/libc"
)

func need(t *testing.T, name string) {
	t.Helper()
	if _, err := libc.Load(name, libc.Private); err != nil {
		t.Skip(err)
	}
}

func TestZlib(t *testing.T) {
	need(t, "libz.so.1")
	run(t, `ffi.cdef [[
			int compress2(uint8_t *to, unsigned long *size, const uint8_t *from, unsigned long length, int level);
			int uncompress(uint8_t *to, unsigned long *size, const uint8_t *from, unsigned long length);
			unsigned long crc32(unsigned long crc, const char *bytes, unsigned length);
		]]
		local z, text = ffi.load "libz.so.1", ("moon trace "):rep(1000)
		local packed, unpacked, size = ffi.new("uint8_t[?]", #text), ffi.new("uint8_t[?]", #text), ffi.new("unsigned long[1]", #text)
		assert(z.compress2(packed, size, text, #text, 9) == 0 and size[0] < 100)
		assert(z.uncompress(unpacked, ffi.new("unsigned long[1]", #text), packed, size[0]) == 0)
		assert(ffi.string(unpacked, #text) == text)
		assert(z.crc32(0, "123456789", 9) == 0xcbf43926)`)
}

func TestSQLite(t *testing.T) {
	need(t, "libsqlite3.so.0")
	run(t, `ffi.cdef [[
			typedef struct sqlite3 sqlite3;
			int sqlite3_open(const char *, sqlite3 **);
			int sqlite3_close(sqlite3 *);
			int sqlite3_exec(sqlite3 *, const char *, int (*)(void *, int, char **, char **), void *, char **);
			int sqlite3_create_function(sqlite3 *, const char *, int, int, void *, void (*)(void *, int, void **), void *, void *);
			double sqlite3_value_double(void *);
			void sqlite3_result_double(void *, double);
		]]
		local sqlite, handle, rows = ffi.load "libsqlite3.so.0", ffi.new "sqlite3 *[1]", {}
		assert(sqlite.sqlite3_open(":memory:", handle) == 0)
		local db = ffi.gc(handle[0], sqlite.sqlite3_close)
		sqlite.sqlite3_create_function(db, "half", 1, 1, nil, function(context, _, values)
			sqlite.sqlite3_result_double(context, sqlite.sqlite3_value_double(values[0]) / 2)
		end, nil, nil)
		local query = "create table t(n); insert into t values (3), (8); select half(n) as h from t"
		assert(sqlite.sqlite3_exec(db, query, function(_, _, values, names)
			rows[#rows + 1] = ffi.string(names[0]) .. "=" .. ffi.string(values[0])
			return 0
		end, nil, nil) == 0)
		assert(table.concat(rows, " ") == "h=1.5 h=4.0")`)
}
