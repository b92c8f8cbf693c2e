package trace

import (
	"unsafe"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
)

// field is a place in the VM or in an object, as a load or store needs to know it.
type field struct {
	offset  int64
	content ir.Type
	access  ir.Access
}

// indexed returns the access, which steps by the size of the content if there is an index.
func (f field) indexed(index ir.Ref) ir.Access {
	if index != ir.None && f.access.Width == ir.Natural {
		f.access.Scale = 3
	}
	return f.access
}

func (f field) plus(slots int) field {
	f.offset += int64(slots) * heap.ValueSize
	return f
}

// member describes a field of a struct. Its offset is its key, since only the same member can overlap it.
func member(offset uintptr, content ir.Type, class ir.Class) field {
	return field{int64(offset), content, ir.Access{Class: class, Key: uint16(offset) + 1}}
}

func byteMember(offset uintptr, class ir.Class) field {
	f := member(offset, ir.Int, class)
	f.access.Width = ir.Unsigned8
	return f
}

// firstWord is the start of an object, which holds several members, for the store that makes it.
func firstWord(class ir.Class) field { return field{0, ir.Word, ir.Access{Class: class}} }

func wordOf[T any](object *T) uint64 { return *(*uint64)(unsafe.Pointer(object)) }

// What cannot change without disturbing the trace counts as fixed.
var (
	vmBase    = member(unsafe.Offsetof(interp.VM{}.Base), ir.Word, ir.ClassState)
	vmResults = member(unsafe.Offsetof(interp.VM{}.Results), ir.Int, ir.ClassState)
	vmScratch = field{int64(unsafe.Offsetof(interp.VM{}.Scratch)), ir.Value, ir.Access{Class: ir.ClassVolatile}}
	vmLimit   = member(unsafe.Offsetof(interp.VM{}.Limit), ir.Word, ir.ClassFixed)
	vmThread  = member(unsafe.Offsetof(interp.VM{}.Thread), ir.Word, ir.ClassFixed)
	vmBytes   = member(unsafe.Offsetof(interp.VM{}.Bytes), ir.Value, ir.ClassFixed)
	vmLookups = member(unsafe.Offsetof(interp.VM{}.Lookups), ir.Word, ir.ClassFixed)
	vmPending = member(unsafe.Offsetof(interp.VM{}.Pending), ir.Int, ir.ClassVolatile)

	vmRandomLeft    = member(unsafe.Offsetof(interp.VM{}.Random)+unsafe.Offsetof(interp.VM{}.Random.Left), ir.Int, ir.ClassVolatile)
	vmRandomNumbers = member(unsafe.Offsetof(interp.VM{}.Random)+unsafe.Offsetof(interp.VM{}.Random.Numbers), ir.Float, ir.ClassVolatile)

	threadOpen = member(unsafe.Offsetof(heap.Thread{}.Open), ir.Word, ir.ClassState)

	instrOp  = byteMember(unsafe.Offsetof(interp.Instr{}.Op), ir.ClassFixed)
	instrAux = member(unsafe.Offsetof(interp.Instr{}.Aux), ir.Int, ir.ClassFixed)

	tableFieldRoom = byteMember(unsafe.Offsetof(heap.Table{}.FieldRoom), ir.ClassHeader)
	tableShape     = member(unsafe.Offsetof(heap.Table{}.Shape), ir.Int, ir.ClassHeader)
	tableMeta      = member(unsafe.Offsetof(heap.Table{}.Meta), ir.Table, ir.ClassMeta)
	tableArray     = member(unsafe.Offsetof(heap.Table{}.Array), ir.Word, ir.ClassExtent)
	tableArraySize = member(unsafe.Offsetof(heap.Table{}.ArraySize), ir.Int, ir.ClassExtent)
	tableBorder    = member(unsafe.Offsetof(heap.Table{}.Border), ir.Int, ir.ClassExtent)
	tableFields    = member(unsafe.Offsetof(heap.Table{}.Fields), ir.Word, ir.ClassHeader)
	tableHash      = member(unsafe.Offsetof(heap.Table{}.Hash), ir.Word, ir.ClassExtent)
	// tableSizes is ArraySize and Border together.
	tableSizes = field{tableArraySize.offset, ir.Word, ir.Access{Class: ir.ClassExtent}}

	arrayItem = field{0, ir.Value, ir.Access{Class: ir.ClassArray}}
	anyField  = field{0, ir.Value, ir.Access{Class: ir.ClassField}}
	nodeValue = field{int64(unsafe.Offsetof(heap.Node{}.Value)), ir.Value, ir.Access{Class: ir.ClassHash, Key: 1}}
	hashRoom  = field{int64(unsafe.Offsetof(heap.Hash{}.Room)), ir.Int, ir.Access{Class: ir.ClassHash, Key: 3}}
	hashMask  = field{int64(unsafe.Offsetof(heap.Hash{}.Mask)), ir.Int, ir.Access{Class: ir.ClassHash, Key: 4}}
	nodeKey   = field{int64(unsafe.Offsetof(heap.Node{}.Key)), ir.Value, ir.Access{Class: ir.ClassHash, Key: 2}}

	lookupKey   = member(unsafe.Offsetof(heap.Lookup{}.Key), ir.Word, ir.ClassVolatile)
	lookupShape = member(unsafe.Offsetof(heap.Lookup{}.Shape), ir.Int, ir.ClassVolatile)
	lookupPlace = member(unsafe.Offsetof(heap.Lookup{}.Place), ir.Int, ir.ClassVolatile)

	// These are in Go's memory, and may move whenever a shape is made.
	vmShapes      = member(unsafe.Offsetof(interp.VM{}.Heap)+heap.ShapesOffset, ir.Word, ir.ClassVolatile)
	shapeKeys     = member(heap.ShapeKeysOffset, ir.Word, ir.ClassVolatile)
	shapeKeyCount = member(heap.ShapeKeysOffset+unsafe.Sizeof(uintptr(0)), ir.Int, ir.ClassVolatile)
	shapeKey      = field{0, ir.Value, ir.Access{Class: ir.ClassVolatile}}

	stringLength = member(unsafe.Offsetof(heap.String{}.Length), ir.Int, ir.ClassFixed)
	stringData   = member(unsafe.Offsetof(heap.String{}.Data), ir.Word, ir.ClassFixed)
	stringStart  = field{0, ir.Word, ir.Access{Class: ir.ClassFixed}}
	stringByte   = byteMember(0, ir.ClassFixed)

	functionBuiltin = member(unsafe.Offsetof(heap.Function{}.Builtin), ir.Int, ir.ClassFixed)
	functionEntry   = member(unsafe.Offsetof(heap.Function{}.Entry), ir.Word, ir.ClassFixed)
	functionProto   = member(unsafe.Offsetof(heap.Function{}.Proto), ir.Word, ir.ClassFixed)
	functionEnv     = member(unsafe.Offsetof(heap.Function{}.Env), ir.Table, ir.ClassMeta)

	userdataMeta = field{int64(unsafe.Offsetof(heap.Userdata{}.Meta)), ir.Table, ir.Access{Class: ir.ClassMeta}}
	userdataEnv  = member(unsafe.Offsetof(heap.Userdata{}.Env), ir.Table, ir.ClassMeta)
	userdataSize = member(unsafe.Offsetof(heap.Userdata{}.Size), ir.Word, ir.ClassFixed)

	upvalueWatch = byteMember(unsafe.Offsetof(heap.Upvalue{}.Watch), ir.ClassFixed)
	upvaluePlace = field{int64(unsafe.Offsetof(heap.Upvalue{}.Place)), ir.Word, ir.Access{Class: ir.ClassUpvalue, Key: 1}}
	upvalueNext  = field{int64(unsafe.Offsetof(heap.Upvalue{}.Next)), ir.Word, ir.Access{Class: ir.ClassUpvalue, Key: 2}}
)

const (
	upvalueSize   = unsafe.Sizeof(heap.Upvalue{})
	upvalueClosed = int64(unsafe.Offsetof(heap.Upvalue{}.Closed))
)

func stackSlot(at int) field {
	return field{int64(at) * heap.ValueSize, ir.Value, ir.Access{Class: ir.ClassStack}}
}

func functionUpvalue(i int) field { return member(heap.FunctionSize(i), ir.Word, ir.ClassFixed) }

// accessKey spreads some identity over the keys that no member has. A collision only makes two places seem to overlap.
func accessKey(identity uint64) uint16 { return uint16(identity*0x9e3779b97f4a7c15>>48) | 1<<15 }

// namedField is the field of a string key.
func namedField(key heap.Value, index int) field {
	f := anyField.plus(index)
	f.access.Key = accessKey(uint64(key))
	return f
}
