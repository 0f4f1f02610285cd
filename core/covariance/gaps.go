package covariance

import (
	"unsafe"

	"ndops/core/internal/gather"
	"ndops/core/internal/ints"
	"ndops/native/kernel/generated/group"
	"ndops/native/kernel/group/abi"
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
}

type rowList struct {
	length int
	lacked bool
}

// listWidth is the variables whose deviations share a cache line.
const listWidth = 8

func (g *gaps) allocate(j *job) (err error) {
	g.job, g.strips, g.longest = j, ints.CeilDiv(j.variables, abi.Strip), j.chunk+1
	if g.sums, err = pool.Make[abi.Sums](j.call, g.strips*j.variables); err != nil {
		return err
	}
	if g.subtracts, err = pool.Make[bool](j.call, j.variables); err != nil {
		return err
	}
	if g.listed, err = pool.Make[rowList](j.call, j.variables); err != nil {
		return err
	}
	if g.lists, err = pool.Make[int32](j.call, (j.variables+1)*g.longest); err != nil {
		return err
	}
	g.everyRow = g.lists[j.variables*g.longest:][:j.chunk]
	for i := range g.everyRow {
		g.everyRow[i] = int32(8 * i * j.timeStep)
	}
	clear(g.sums)
	clear(g.subtracts)
	return nil
}

// A gapsRoom is a worker's scratch space.
type gapsRoom struct {
	total, zeros abi.Sums
	args         abi.Moments
}

func (g *gaps) addChunk(n int) error {
	g.n = n
	workers := g.call.Workers(4*n*g.variables, 0)
	if err := g.call.Reserve(workers, int(unsafe.Sizeof(gapsRoom{}))); err != nil {
		return err
	}
	if err := g.call.Run((*listing)(g), ints.CeilDiv(g.variables, listWidth), workers); err != nil {
		return err
	}
	return g.call.Run(g, g.strips, workers)
}

type listing gaps

func (g *listing) Do(_ *pool.Worker, task int) {
	for variable := task * listWidth; variable < min(g.variables, (task+1)*listWidth); variable++ {
		first, list := gather.Address(&g.deviations[variable]), g.lists[variable*g.longest:][:g.longest]
		if length := listRows(list, first, g.everyRow[:g.n], true); 2*length <= g.n {
			g.listed[variable], g.subtracts[variable] = rowList{length, true}, g.subtracts[variable] || length > 0
		} else {
			g.listed[variable] = rowList{listRows(list, first, g.everyRow[:g.n], false), false}
		}
	}
}

// listRows lists the rows in which a variable is missing, or those in which it is not. It does not branch on that.
func listRows(list []int32, first uintptr, rows []int32, missing bool) (length int) {
	for _, row := range rows {
		list[length] = row
		var wanted int
		if isMissing(gather.Run[float64](first+uintptr(row), 1)[0]) == missing {
			wanted = 1
		}
		length += wanted
	}
	return length
}

// Do adds the chunk to the sums of one strip, which stays in cache meanwhile.
func (g *gaps) Do(w *pool.Worker, strip int) {
	room, add := (*gapsRoom)(unsafe.Pointer(&w.Scratch[0])), group.AddMoments[g.call.ISA]
	*room = gapsRoom{}
	a, zeros, total := &room.args, gather.Address(&room.zeros), gather.Address(&room.total)
	*a = abi.Moments{
		N: g.n, Columns: min(abi.Strip, g.variables-strip*abi.Strip), Rows: gather.Address(&g.everyRow[0]),
		Deviations: gather.Address(&g.deviations[strip*abi.Strip]), Base: zeros, Totals: total, Sign: 1,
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
