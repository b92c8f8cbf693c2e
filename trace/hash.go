package trace

import (
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
)

// Raw access to the hash part of a table.

// nodeShift is the logarithm of heap.NodeSize.
const nodeShift = 4

// hashKey guards that a key which is no string belongs in the hash part, and returns it as that has it.
func (r *Recorder) hashKey(t, key value) ir.Ref {
	if !key.seen.IsNumber() {
		r.guard(ir.UGe, r.box(key.ref), r.tagLimit(heap.TagTable))
		return r.box(key.ref)
	}
	size := r.load(t.ref, tableArraySize)
	if r.isKnownInt(key) {
		index := r.integer(key, anyZeroes)
		r.guard(ir.UGe, index, size)
		return r.box(index)
	}
	x := r.float(key)
	switch seen := key.seen.Float(); {
	case seen >= float64(t.seen.Table().ArraySize):
		r.guard(ir.Ge, x, r.convert(ir.ToFloat, ir.Float, size))
		x = r.op(ir.Add, ir.Float, x, r.Float(0)) // Turns -0 into 0.
	case seen < 0:
		r.guard(ir.Lt, x, r.Float(0))
	case seen == 0:
		r.leave()
	default:
		r.guard(ir.Ne, r.convert(ir.Floor, ir.Float, x), x)
	}
	return r.box(x)
}

// probe returns the hash part and the node for a key, or None if there is no hash part.
func (r *Recorder) probe(t value, key ir.Ref) (hash, node ir.Ref) {
	hash = r.load(t.ref, tableHash)
	if r.expect(t.seen.Table().Hash == 0, ir.Eq, hash, r.Word(0)); t.seen.Table().Hash == 0 {
		return ir.None, ir.None
	}
	return hash, r.op(ir.Probe, ir.Word, hash, key)
}

func (r *Recorder) getHashed(t value, key ir.Ref) ir.Ref {
	if _, node := r.probe(t, key); node != ir.None {
		return r.load(node, nodeValue)
	}
	return r.Value(heap.Nil)
}

// setHashed stores under a key that the hash part has.
func (r *Recorder) setHashed(t value, key ir.Ref, v value) {
	hash, node := r.probe(t, key)
	r.guard(ir.Ne, r.load(node, nodeValue), r.Value(heap.Nil))
	r.store(node, nodeValue, r.box(v.ref))
	r.barrierAtNode(t.ref, hash, node, v.ref)
}

func (r *Recorder) barrierAtNode(t, hash, node ir.Ref, stored ...ir.Ref) {
	position := r.convert(ir.Narrow, ir.Int, r.op(ir.Shr, ir.Word, r.op(ir.Sub, ir.Word, node, hash), r.Int(nodeShift)))
	first := heap.NodeIndex(-int(heap.HashHeaderSize >> nodeShift))
	r.barrier(t, r.op(ir.Sub, ir.Int, r.Int(int32(first)), position), stored...)
}

// mayAdd reports whether addHashed serves a store.
func (r *Recorder) mayAdd(t *heap.Table, v value) bool {
	return t.Hash != 0 && t.Hash.Get().Room > 0 && v.seen != heap.Nil
}

// addHashed stores under a key that the hash part has, or has room for.
func (r *Recorder) addHashed(t value, key ir.Ref, v value) {
	r.expectNil(v)
	hash, node := r.probe(t, key)
	room := r.load(hash, hashRoom)
	r.guard(ir.Gt, room, r.Int(0))
	r.store(hash, hashRoom, r.op(ir.Sub, ir.Int, room, r.test(ir.Eq, r.load(node, nodeKey), r.Value(heap.Nil))))
	r.store(node, nodeKey, key)
	r.store(node, nodeValue, r.box(v.ref))
	r.barrierAtNode(t.ref, hash, node, key, v.ref)
}

// setInDictionary is setField for a table that has its string keys in the hash part.
func (r *Recorder) setInDictionary(t, key, v value, origin heap.KeyOrigin) {
	table, mode := t.seen.Table(), r.vm.Names[interp.MetaMode]
	present := r.vm.GetField(table, key.seen) != heap.Nil
	if !present && (!r.mayAdd(table, v) || key.seen == mode || table.IsWatched()) {
		r.setInGo(setCallee, t, key, v, origin)
		return
	}
	if r.guard(ir.Eq, r.load(t.ref, tableShape), r.shape(table.Shape)); present {
		r.setHashed(t, r.box(key.ref), v)
		return
	}
	r.guard(ir.Ne, r.box(key.ref), r.Value(mode)) // The heap must hear of that one.
	r.addHashed(t, r.box(key.ref), v)
}

// nextNode guards that a node from some index on has a value, and returns the first. It chooses among the nearest
// without a branch, which would be mispredicted at every other.
func (r *Recorder) nextNode(t, from ir.Ref) (index, node ir.Ref) {
	const nearest = 4
	hash := r.load(t, tableHash)
	r.guard(ir.Ne, hash, r.Word(0))
	mask, nodes := r.load(hash, hashMask), r.offset(hash, int64(heap.HashHeaderSize))
	r.guard(ir.ULe, from, mask)
	nodeAt := func(i ir.Ref) ir.Ref {
		return r.op(ir.Add, ir.Word, nodes, r.op(ir.Shl, ir.Word, r.convert(ir.ZeroExtend, ir.Word, i), r.Int(nodeShift)))
	}
	index = r.Int(-1)
	for step := int32(nearest - 1); step >= 0; step-- {
		i := r.plus(from, step)
		index = r.choose(r.test(ir.Ne, r.load(nodeAt(r.op(ir.And, ir.Int, i, mask)), nodeValue), r.Value(heap.Nil)), i, index)
	}
	isFar := r.test(ir.Lt, index, r.Int(0))
	r.callIf(isFar, nextTakenCallee, hash, from)
	index = r.choose(isFar, r.convert(ir.Narrow, ir.Int, r.load(r.State(), vmScratch)), index)
	r.guard(ir.ULe, index, mask)
	return index, nodeAt(index)
}
