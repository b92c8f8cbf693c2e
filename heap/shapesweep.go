package heap

// Shapes keep their keys alive, and are themselves freed only by the rare major collection that starts
// after many were made. That one drops all cached transitions when it starts. A table that changes its
// shape behind the marking, which takes no barrier, has then been through ShapeWith, which marks the new one.

// minShapeSweep is the fewest new shapes that make a sweep worth the loss of all compiled code.
const minShapeSweep = 1 << 14

func (tree *shapeTree) count() int { return len(tree.all) - len(tree.free) }

func (tree *shapeTree) sweepIsDue() bool { return tree.requests >= max(minShapeSweep, tree.survivors) }

// reach marks a shape, if this collection sweeps them.
func (tree *shapeTree) reach(id ShapeID) {
	if id &^= WatchedBit; int(id) < len(tree.reached) {
		tree.reached[id] = true
	}
}

// markShapeKeys is the shapes' part in starting a major collection.
func (h *Heap) markShapeKeys() {
	tree := &h.shapes
	for i := range tree.all {
		if keys := tree.all[i].keys; len(keys) > 0 {
			h.major.visitValue(keys[len(keys)-1])
		}
	}
	if tree.sweepIsDue() {
		tree.reached = make([]bool, maxShapes)
		h.dropShapeCaches()
	}
}

func (h *Heap) dropShapeCaches() {
	clear(bytesAt(h.Lookups, lookupBytes))
	if h.hooks.ShapesFreed != nil {
		h.hooks.ShapesFreed()
	}
}

// sweepShapes frees the shapes that lead to none that a table has.
func (h *Heap) sweepShapes() {
	tree := &h.shapes
	if tree.reached == nil {
		return
	}
	for id, reached := range tree.reached[:len(tree.all)] {
		for up := tree.all[id].parent; reached && !tree.reached[up]; up = tree.all[up].parent {
			tree.reached[up] = true
		}
	}
	for i, dead := range tree.all {
		if tree.reached[i] || len(dead.keys) == 0 {
			continue
		}
		if parent := &tree.all[dead.parent]; dead.origin == Computed && parent.computed > 0 {
			parent.computed--
		}
		delete(tree.transitions, transition{dead.parent, dead.keys[len(dead.keys)-1]})
		tree.all[i], tree.free = shape{}, append(tree.free, ShapeID(i))
	}
	tree.reached, tree.requests, tree.survivors = nil, 0, tree.count()
	h.dropShapeCaches()
}
