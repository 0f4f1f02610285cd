package move

import (
	"encoding/binary"

	"ndops/native/kernel"
)

// A mask says, alike in each lane, which byte of an input each byte of an output takes.
type mask [kernel.VectorBytes]byte

const none = 0x80 // takes no byte

// planeMasks serve the kernels for n planes. The mask from input i to output o is at o·inputs + i.
type planeMasks struct{ split, merge, spread []mask }

var (
	planeShuffles [4][maxPlanes - 1]planeMasks
	reversals     [4]mask
)

func (m *move) shuffles(planes int) *planeMasks { return &planeShuffles[m.sizeIndex()][planes-2] }

func init() {
	for index := range reversals {
		size := 1 << index
		reversals[index] = newMasks(size, 1, 1, func(e int) int { return lane/size - 1 - e })[0]
		for n, side := 2, lane/size; n <= maxPlanes; n++ {
			planeShuffles[index][n-2] = planeMasks{
				split:  newMasks(size, n, n, func(e int) int { return e%side*n + e/side }),
				merge:  newMasks(size, n, n, func(e int) int { return e%n*side + e/n }),
				spread: newMasks(size, 1, n, func(e int) int { return e / n }),
			}
		}
	}
}

// newMasks numbers the elements through all output lanes, and through all input lanes; origin maps the first to the second.
func newMasks(size, inputs, outputs int, origin func(element int) int) []mask {
	masks := make([]mask, outputs*inputs)
	for to := range outputs * lane {
		from := origin(to/size)*size + to%size
		for input := range inputs {
			choice := byte(none)
			if input == from/lane {
				choice = byte(from % lane)
			}
			for place := to % lane; place < len(mask{}); place += lane {
				masks[to/lane*inputs+input][place] = choice
			}
		}
	}
	return masks
}

// window packs short rows that lie close together, such as some of an image's channels, with one
// shuffle for as many rows as a lane holds. It reports whether it applied.
func (m *move) window() bool {
	const leastRows = 64 // which repay the making of the mask
	bytes, stride := m.rowBytes(), abs(m.from.Row)
	extent := (m.cols-1)*abs(m.from.Col) + m.size
	if m.rows < leastRows || !m.packed() || extent > lane || stride == 0 {
		return false
	}
	group := 1
	for (group+1)*bytes <= lane && group*stride+extent <= lane {
		group++
	}
	if group == 1 && m.from.Col == m.size {
		return false
	}
	lowest := min(0, (group-1)*m.from.Row) + min(0, (m.cols-1)*m.from.Col)
	var choices [lane]byte
	for r, to := 0, 0; r < group; r++ {
		for c := range m.cols {
			for b := range m.size {
				choices[to] = byte(r*m.from.Row + c*m.from.Col + b - lowest)
				to++
			}
		}
	}

	// A lane read at the highest rows, or written at the last ones, would leave its block.
	highest, last := spilling(extent, stride), spilling(bytes, bytes)
	if m.from.Row < 0 {
		m.plainPart(highest, m.cols)
		m.skip(highest, 0)
	} else {
		last = max(last, highest)
	}
	groups := (m.rows - last) / group
	m.simd.Window(m.to.Address, m.from.Address+uintptr(lowest), group*bytes, group*m.from.Row, groups, 0,
		binary.LittleEndian.Uint64(choices[:]), binary.LittleEndian.Uint64(choices[8:]))
	m.skip(groups*group, 0)
	m.plain()
	return true
}
