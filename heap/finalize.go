package heap

import "slices"

// mortals lists the objects whose death needs attention. Nothing else is ever looked at after it has died.
type mortals struct {
	finalizable roll // Userdata and cdata, until their finalizers are due.
	owners      roll // Prototypes and userdata, which may have handles.
	threads     roll

	doomedUserdata, doomedCdata queue
	found                       []Ptr[Header] // Scratch for doom.
}

// queue holds objects that wait for their finalizers. It hands them out in rounds, or else
// a finalizer that makes another like it and then collects would never let the program go on.
type queue struct {
	objects []Ptr[Header]
	head    int // How many of them are handed out.
	round   int // One more than how many are left of the round under way, or 0.
}

func (q *queue) next() *Header {
	if q.round == 0 {
		q.round = len(q.objects) - q.head + 1
	}
	if q.round--; q.round == 0 {
		return nil
	}
	object := q.objects[q.head]
	if q.head++; q.head > len(q.objects)/2 {
		q.objects, q.head = slices.Delete(q.objects, 0, q.head), 0
	}
	return object.Get()
}

func (q *queue) report(m *Marker) {
	for _, object := range q.objects[q.head:] {
		m.Object(object.Get())
	}
}

// roll is a list of objects in the order of their creation.
type roll struct {
	objects []Ptr[Header]
	old     int // How many of them have been through a collection.
}

func (r *roll) add(object *Header) { r.objects = append(r.objects, PtrTo(object)) }

// sift removes those of a marker's generation for which drop returns true.
func (r *roll) sift(m *Marker, drop func(*Header) bool) {
	if m.set == majorMarks {
		r.old = 0
	}
	r.old += len(slices.DeleteFunc(r.objects[r.old:], func(object Ptr[Header]) bool { return drop(object.Get()) }))
	r.objects = r.objects[:r.old]
}

func (h *Heap) trackUserdata(u *Userdata) {
	h.trackFinalizable(&u.Header)
	h.owners.add(&u.Header)
}

func (h *Heap) trackFinalizable(object *Header) {
	r := &h.finalizable
	if r.add(object); len(r.objects)-r.old == maxYoungFinalizable {
		h.requestStep()
	}
}

// TrackCdata has a cdata object come out of NextCdata when it has died. A table with weak keys
// still has the object then, and so is the place for its finalizer.
func (h *Heap) TrackCdata(object *Header) {
	if object.Flags&flagTracked == 0 {
		object.Flags |= flagTracked
		h.trackFinalizable(object)
	}
}

// markFinalizable revives the unreached objects that have finalizers. Unless it is to spare them, it queues those.
func (h *Heap) markFinalizable(m *Marker, spare bool) {
	found := h.doom(m, func(object *Header) bool {
		if m.reached(object.Address()) {
			return false
		}
		if spare {
			m.visit(object.Address())
		}
		return !spare
	})
	for _, object := range found {
		m.visit(Address(object))
	}
}

// doom queues the finalizers of the objects that are due, newest first, and returns those objects.
func (h *Heap) doom(m *Marker, due func(*Header) bool) []Ptr[Header] {
	found := h.found[:0]
	h.finalizable.sift(m, func(object *Header) bool {
		if !due(object) {
			return false
		}
		object.Flags = object.Flags&^flagTracked | flagFinalized
		if object.Kind == KindCdata || h.hasFinalizer(as[Userdata](object)) {
			found = append(found, PtrTo(object))
		}
		return true
	})
	for _, object := range slices.Backward(found) {
		q := &h.doomedUserdata
		if object.Get().Kind == KindCdata {
			q = &h.doomedCdata
		}
		q.objects = append(q.objects, object)
	}
	h.found = found
	return found
}

func (h *Heap) hasFinalizer(u *Userdata) bool {
	return u.Meta != 0 && h.GetField(u.Meta.Get(), h.gcKey) != Nil
}

// FinalizeAll queues every finalizer that has not run, as closing a state requires.
func (h *Heap) FinalizeAll() {
	h.doomedUserdata.round, h.doomedCdata.round = 0, 0
	h.doom(&h.major, func(*Header) bool { return true })
}

// NextFinalizer returns a dead userdata whose __gc metamethod is to run now, or nil. The caller must root it.
// Those that are found dead meanwhile come only after that nil.
func (h *Heap) NextFinalizer() *Userdata { return as[Userdata](h.doomedUserdata.next()) }

// NextCdata is NextFinalizer for the objects given to TrackCdata.
func (h *Heap) NextCdata() *Header { return h.doomedCdata.next() }

// markOrphanedUpvalues marks the values of reached upvalues that are open in unreached threads.
// Such a thread may have assigned to the variable, with no barrier, after the upvalue was scanned.
func (h *Heap) markOrphanedUpvalues() {
	m := &h.major
	for _, object := range h.threads.objects {
		if m.reached(Address(object)) {
			continue
		}
		for u := as[Thread](object.Get()).Open.Get(); u != nil; u = u.Next.Get() {
			if m.reached(u.Address()) {
				m.visitValue(*u.Place.At(0))
			}
		}
	}
}

// buryDead closes the upvalues of dead threads, and frees the handles of dead objects.
func (h *Heap) buryDead(m *Marker) {
	h.threads.sift(m, func(object *Header) bool {
		if m.reached(object.Address()) {
			return false
		}
		for t := as[Thread](object); t.Open != 0; {
			t.closeTopUpvalue()
		}
		return true
	})
	h.owners.sift(m, func(object *Header) bool {
		if m.reached(object.Address()) {
			return false
		}
		if object.Kind == KindUserdata {
			h.handles.release(as[Userdata](object).Go)
			return true
		}
		info := as[Proto](object).Info
		if h.hooks.ProtoFreed != nil {
			h.hooks.ProtoFreed(h.Resolve(info))
		}
		h.handles.release(info)
		return true
	})
}
