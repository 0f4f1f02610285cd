package arm64

import (
	"slices"

	"ndops/native/vec/ir"
)

func (l *lowering) rearrange(n *ir.Node) operand {
	x := l.Values(n.Args)
	switch n.Op {
	case ir.Splat:
		return l.vector(on("dup", n.Type.Size()), x[0])
	case ir.ShuffleBytes:
		return l.vector("tbl.b", x...)
	case ir.Permute:
		return l.vector("tbl.b", x[0], l.byteIndices(x[1], n.Type.Size()))
	}
	size, lanes := n.Type.Size(), n.Args[0].Lanes
	s := shuffle{l, [2]operand{l.Alias(n.Args[0]), l.Alias(n.Args[1])}, slices.Repeat([]int{anyByte}, vectorBytes)}
	for i, from := range n.Pattern {
		for k := 0; k < size && from >= 0; k++ {
			s.want[i*size+k] = from/lanes*vectorBytes + from%lanes*size + k
		}
	}
	if result, found := s.single(); found {
		return result
	}
	return s.byTable([2]bool{n.Args[0].IsConst(0), n.Args[1].IsConst(0)})
}

// byteIndices turns the numbers of lanes of 4 or 8 bytes into those of their bytes.
func (l *lowering) byteIndices(lanes operand, size int) operand {
	within := splat(ir.U32, 0x03020100)
	if size == 8 {
		lanes, within = l.vector("trn1.s", lanes, lanes), splat(ir.U64, 0x0706050403020100)
	}
	return l.vector("add.b", l.vector("mul.s", lanes, l.held(splat(ir.U8, uint64(size)))), l.held(within))
}

// A shuffle says which byte of two vectors each byte of a result wants. Those of the second are numbered after the first's.
type shuffle struct {
	*lowering
	sources [2]operand
	want    []int
}

const anyByte = -1

// single emits the shuffle as one instruction that needs no constant, or as none, if there is such a way.
func (s shuffle) single() (result operand, found bool) {
	for _, order := range [][2]int{{0, 0}, {1, 1}, {0, 1}, {1, 0}} {
		a, b := s.sources[order[0]], s.sources[order[1]]
		// is reports whether lane i of the result is lane from(i) of a and then b.
		is := func(size int, from func(lane int) int) bool {
			for i, want := range s.want {
				if source := from(i/size)*size + i%size; want != anyByte && want != order[source/vectorBytes]*vectorBytes+source%vectorBytes {
					return false
				}
			}
			return true
		}
		for skipped := range vectorBytes {
			if !is(1, func(i int) int { return i + skipped }) {
				continue
			} else if skipped == 0 {
				return a, true
			}
			return s.vector("ext.b", a, b, number(skipped)), true
		}
		for _, size := range []int{8, 4, 2, 1} {
			n := vectorBytes / size
			for half, suffix := range []string{"1", "2"} {
				for k, from := range []func(int) int{
					func(i int) int { return i%2*n + half*n/2 + i/2 },
					func(i int) int { return 2*i + half },
					func(i int) int { return i%2*n + i&^1 + half },
				} {
					if is(size, from) {
						return s.vector(on([]string{"zip", "uzp", "trn"}[k]+suffix, size), a, b), true
					}
				}
			}
			if size < 8 && is(size, func(i int) int { return i ^ (8/size - 1) }) {
				return s.vector(on("rev64", size), a), true
			}
			for lane := range n {
				if is(size, func(int) int { return lane }) {
					return s.vector(on("dup[]", size), a, number(lane)), true
				}
				for to := 0; to < n && size >= 4; to++ {
					if is(size, func(i int) int { return either(i == to, n+lane, i) }) {
						return s.update(on("ins", size), b, number(to), number(lane), a), true
					}
				}
			}
		}
	}
	return operand{}, false
}

// byTable takes the bytes of one source and then of the other. The first instruction leaves zeros for nothing.
func (s shuffle) byTable(isZero [2]bool) (result operand) {
	const none = 0xff
	first := true
	for k, source := range s.sources {
		indices := slices.Repeat([]byte{none}, vectorBytes)
		for i, want := range s.want {
			if want != anyByte && want/vectorBytes == k && !isZero[k] {
				indices[i] = byte(want % vectorBytes)
			}
		}
		switch used := slices.Min(indices) != none; {
		case first && (used || k == 1):
			result, first = s.vector("tbl.b", source, s.held(constant(string(indices)))), false
		case used:
			result = s.update("tbx.b", source, s.held(constant(string(indices))), result)
		}
	}
	return result
}
