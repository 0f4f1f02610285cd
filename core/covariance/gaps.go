package covariance

import (
	"math/bits"
	"unsafe"

	"ndops/core/internal/gather"
	"ndops/core/internal/ints"
	"ndops/native/kernel/generated/group"
	"ndops/native/kernel/group/abi"
	"ndops/native/kernel/move"
	"ndops/native/memory"
	"ndops/native/pool"
)

// overread is how far past the last deviation the kernel may read.
const overread = abi.Strip

// gaps keeps, for each two variables, the sums of the first over the observations that the second has too.
//
// Matrix products would give those at five times the cost of the covariances themselves. But a variable has
// few observations in a chunk or lacks few, so it is quicker to add up those rows, or to take them from the total.
type gaps struct {
	*job
	// sums has, for each strip of variables, an entry for each other variable.
	sums   []abi.Sums
	strips int
	// subtracts says, for each variable, whether its sums ever came from the total. They are then only as exact as that.
	subtracts []bool

	// lists has a row for each variable: the offsets of the observations of this chunk that it lacks, or of those that it has.
	lists      []int32
	listed     []rowList
	everyRow   []int32
	n, longest int
	// rowBytes is the step between the rows of a strip. One that has others beside it is copied, so as to need few pages.
	rowBytes int
}

type rowList struct {
	length int
	lacked bool
}

func (g *gaps) allocate(j *job) (err error) {
	g.job, g.strips, g.longest = j, ints.CeilDiv(j.variables, abi.Strip), j.chunk/2+1
	g.rowBytes = 8 * min(j.timeStep, abi.Strip)
	if g.sums, err = pool.Make[abi.Sums](j.call, g.strips*j.variables); err != nil {
		return err
	}
	if g.subtracts, err = pool.Make[bool](j.call, j.variables); err != nil {
		return err
	}
	if g.listed, err = pool.Make[rowList](j.call, j.variables); err != nil {
		return err
	}
	if g.lists, err = pool.Make[int32](j.call, j.variables*g.longest+j.chunk); err != nil {
		return err
	}
	g.everyRow = g.lists[j.variables*g.longest:][:j.chunk]
	for i := range g.everyRow {
		g.everyRow[i] = int32(i * g.rowBytes)
	}
	clear(g.sums)
	clear(g.subtracts)
	return nil
}

// A gapsRoom starts a worker's scratch space. The masks of a strip follow, or its copy.
type gapsRoom struct {
	total, zeros abi.Sums
	adding       abi.Moments
	finding      abi.Gaps
}

var gapsRoomBytes = memory.Align(int(unsafe.Sizeof(gapsRoom{})))

func (g *gaps) addChunk(n int) error {
	g.n = n
	workers, rows := min(g.strips, g.call.Workers(4*n*g.variables, 0)), ints.CeilDiv(g.chunk, 64)
	if g.strips > 1 {
		rows = g.chunk
	}
	if err := g.call.Reserve(workers, gapsRoomBytes+8*abi.Strip*rows); err != nil {
		return err
	}
	if err := g.call.Run((*listing)(g), g.strips, workers); err != nil {
		return err
	}
	return g.call.Run(g, g.strips, workers)
}

type listing gaps

// Do lists the rows of a strip's variables.
func (g *listing) Do(w *pool.Worker, strip int) {
	room := (*gapsRoom)(unsafe.Pointer(&w.Scratch[0]))
	masks, _ := memory.Slice[[abi.Strip]uint64](w.Scratch[gapsRoomBytes:], ints.CeilDiv(g.n, 64))
	a, first := &room.finding, strip*abi.Strip
	a.Columns, a.Step = min(abi.Strip, g.variables-first), 8*g.timeStep
	for i := range masks {
		a.N, a.Deviations, a.Masks = min(64, g.n-64*i), gather.Address(&g.deviations[64*i*g.timeStep+first]), gather.Address(&masks[i])
		group.FindGaps[g.call.ISA](a)
	}
	for lane := range a.Columns {
		missing, variable := 0, first+lane
		for i := range masks {
			missing += bits.OnesCount64(masks[i][lane])
		}
		lacked, list := 2*missing <= g.n, g.lists[variable*g.longest:][:0]
		for i := range masks {
			mask := masks[i][lane]
			if !lacked {
				mask = ^mask & (1<<min(64, g.n-64*i) - 1)
			}
			for ; mask != 0; mask &= mask - 1 {
				list = append(list, int32((64*i+bits.TrailingZeros64(mask))*g.rowBytes))
			}
		}
		g.listed[variable], g.subtracts[variable] = rowList{len(list), lacked}, g.subtracts[variable] || lacked && missing > 0
	}
}

// Do adds the chunk to the sums of one strip, which stays in cache meanwhile.
func (g *gaps) Do(w *pool.Worker, strip int) {
	room, add := (*gapsRoom)(unsafe.Pointer(&w.Scratch[0])), group.AddMoments[g.call.ISA]
	*room = gapsRoom{}
	a, zeros, total := &room.adding, gather.Address(&room.zeros), gather.Address(&room.total)
	*a = abi.Moments{
		N: g.n, Columns: min(abi.Strip, g.variables-strip*abi.Strip), Rows: gather.Address(&g.everyRow[0]),
		Deviations: gather.Address(&g.deviations[strip*abi.Strip]), Base: zeros, Totals: total, Sign: 1,
	}
	if g.strips > 1 {
		from := move.Block{Address: a.Deviations, Row: 8 * g.timeStep, Col: 8}
		a.Deviations = gather.Address(&w.Scratch[gapsRoomBytes])
		move.Copy(g.call.ISA, 8, move.Block{Address: a.Deviations, Row: g.rowBytes, Col: 8}, from, g.n, abi.Strip)
	}
	add(a)
	for other, list := range g.listed {
		if other%256 == 255 && w.Stopped() {
			return
		}
		a.N, a.Rows, a.Totals = list.length, gather.Address(&g.lists[other*g.longest]), gather.Address(&g.sums[strip*g.variables+other])
		if a.Base, a.Sign = zeros, 1; list.lacked {
			a.Base, a.Sign = total, -1
		}
		add(a)
	}
}

// of gives the sums of a variable over the observations that it shares with another, and the size of the squares
// that went into them.
func (g *gaps) of(variable, other int) (count, sum, squares, size float64) {
	strip, lane := uint(variable)/abi.Strip*uint(g.variables), uint(variable)%abi.Strip
	s := &g.sums[strip+uint(other)]
	if size = s[2][lane]; g.subtracts[other] {
		size = g.sums[strip+uint(variable)][2][lane]
	}
	return s[0][lane], s[1][lane], s[2][lane], size
}
