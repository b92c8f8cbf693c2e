package heap

import (
	"math/bits"
	"unsafe"
)

// A Hash is storage that maps values to values by linear probing. Its nodes follow it.
//
// Keys compare by their bits: strings are interned first, -0 becomes 0, and objects never move. So a
// search reads nothing but the nodes. A free node has a nil key and a nil value, and at least one is
// always free. Clearing a value leaves its key in place until the next rebuild. The collector ignores such
// a key, and that is safe: a later object at the same address has the same bits, and so the same node.
//
// A search for key starts at node ((key ^ key>>32) * Multiplier) >> Shift and goes up, modulo the size.
type Hash struct {
	// Multiplier is odd and differs by size. Otherwise filling a small table in the order
	// of a large one would pile all keys into one run.
	Multiplier uint64
	Mask       uint32 // The number of nodes, less one.
	Room       int32  // How many more keys fit before a rebuild.
	Shift      uint8  // 64 less the base-2 logarithm of the number of nodes.
	_          [15]byte
}

// Node is one key and its value.
type Node struct {
	Key, Value Value
}

// The sizes of a Hash's parts.
const (
	HashHeaderSize = unsafe.Sizeof(Hash{})
	NodeSize       = unsafe.Sizeof(Node{})
)

const minHashNodes = 4

// multipliers are by size, from minHashNodes up. Keys tend to be evenly spaced, be they numbers or addresses,
// and a multiplier that fits the spacing badly piles them up. Up to 2^21 nodes, each is the best of many random
// ones on such keys.
var multipliers = [...]uint64{
	0x8100f4ed1441be61, 0xbf04350da572adc1, 0x3f7e356d87263983, 0x8be0106a84ba780b, 0x5020076446d1a875,
	0x2fc0786ca30b9b75, 0xf6501076513eebfb, 0xa0d7fab8d3ef9fb1, 0x9c6ffc1abd7b6297, 0xcc07fe8e0da408d1,
	0x0e2f572399e71fd7, 0xcfd436dbfa2ec9fb, 0x3c17fe943cfb075d, 0x22a864751659ed55, 0x25b05013027fef77,
	0x9db38a57ebaefecd, 0x748592340bf2c6a3, 0xe4dbfd70bf2b43e1, 0xb019245300d4b9bf, 0xd9c3254ae31ab499,
	0x06853fdfaea9e6fd, 0x2b8182834fac316f, 0x6bbac3e28f0a80f9, 0x50c0046c9f9d9f75, 0x0d7efb1f397fec2b,
	0x6600953e2a42cd05, 0x644ffb7345f135ff, 0xe43a0dd18eaaec95, 0x5b4783cee6cf763f, 0x5f1353edd9207afd,
}

func hashSize(nodes int) uintptr { return HashHeaderSize + uintptr(nodes)*NodeSize }

// hashNodes returns how many nodes hold n keys at a load of at most three quarters.
func hashNodes(keys int) int {
	return max(minHashNodes, 1<<bits.Len(uint((keys*4+2)/3-1)))
}

// init makes the hash empty, with a power of two of nodes.
func (m *Hash) init(nodes int) {
	log := bits.TrailingZeros(uint(nodes))
	m.Multiplier, m.Mask, m.Room, m.Shift = multipliers[log-2], uint32(nodes-1), int32(nodes/4*3), uint8(64-log)
	fillNil(Slots(unsafe.Pointer(m.Node(0))).First(2 * nodes))
}

// newHash returns an empty hash with room for some keys.
func (h *Heap) newHash(keys int) *Hash {
	nodes := hashNodes(keys)
	m := (*Hash)(h.Allocate(hashSize(nodes)).Pointer())
	m.init(nodes)
	return m
}

// Node returns node i.
func (m *Hash) Node(i uintptr) *Node {
	return (*Node)(unsafe.Add(unsafe.Pointer(m), HashHeaderSize+i*NodeSize))
}

// Nodes returns all the nodes.
func (m *Hash) Nodes() []Node { return unsafe.Slice(m.Node(0), m.Mask+1) }

// Probe returns the node that has the key, or the free node where it belongs.
func (m *Hash) Probe(key Value) *Node {
	for i := uintptr(uint64(key^key>>32) * m.Multiplier >> (m.Shift & 63)); ; i = (i + 1) & uintptr(m.Mask) {
		node := (*Node)(unsafe.Add(unsafe.Pointer(m), HashHeaderSize+i*NodeSize))
		if node.Key == key || node.Key == Nil {
			return node
		}
	}
}

// indexOf returns the position of one of the hash's nodes.
func (m *Hash) indexOf(node *Node) int {
	return int((uintptr(unsafe.Pointer(node)) - uintptr(unsafe.Pointer(m.Node(0)))) / NodeSize)
}

// NextTaken returns the first node from one on that has a value, or else one past the last. It looks at four at a
// time, since a branch for each would be mispredicted at every other.
func (m *Hash) NextTaken(i int) int {
	for ; i+3 <= int(m.Mask); i += 4 {
		nodes := (*[4]Node)(unsafe.Pointer(m.Node(uintptr(i))))
		taken := oneIf(nodes[0].Value != Nil) | oneIf(nodes[1].Value != Nil)<<1 | oneIf(nodes[2].Value != Nil)<<2 | oneIf(nodes[3].Value != Nil)<<3
		if taken != 0 {
			return i + bits.TrailingZeros(taken)
		}
	}
	for i <= int(m.Mask) && m.Node(uintptr(i)).Value == Nil {
		i++
	}
	return i
}

// cachedKeys is about the size up to which a hash stays in the cache.
const cachedKeys = 1 << 16

// prefetchFor fetches side by side the places where the searches for a batch of keys start.
func (m *Hash) prefetchFor(nodes []Node) {
	var places [batchSize]Address
	for i, node := range nodes {
		places[i] = Address(PtrTo(m.Node(uintptr(uint64(node.Key^node.Key>>32) * m.Multiplier >> (m.Shift & 63)))))
	}
	prefetch(&places, len(nodes))
}

// add enters a key that is absent. The hash must have room.
func (m *Hash) add(key, value Value) {
	*m.Probe(key) = Node{key, value}
	m.Room--
}
