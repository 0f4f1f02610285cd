package search

import (
	"unsafe"

	"ndops/core/internal/engine"
	"ndops/core/internal/ints"
	"ndops/core/internal/matrix"
	"ndops/native/kernel"
	"ndops/native/kernel/move"
	"ndops/native/kernel/search"
	"ndops/native/kernel/search/abi"
	"ndops/native/memory"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/tad"
)

// The operands of a topJob.
const (
	ofX = iota
	ofValues
	ofIndices
)

// A dimension has a length, and for each operand the bytes between its elements.
type dimension struct {
	length  int
	strides [3]int
}

// A topJob takes the rows, which run along the axis, in groups of neighbours. A group is staged
// together, so an axis that is not contiguous is still read in whole cache lines.
type topJob struct {
	selection
	memory [3]unsafe.Pointer
	dtype  op.DType
	isa    kernel.ISA
	axis   dimension
	// across holds the other dimensions. Rows are neighbours along the first, and are numbered fastest along it.
	across                      []dimension
	room                        [tad.MaxRank]dimension
	group, groupsAcross, groups int
	groupsPerTask, chunk        int
	// ranks chooses the kernel that has a row in each lane, over a list for each row.
	ranks bool
}

var topJobs pool.Recycler[topJob]

func (j *topJob) release() {
	clear(j.memory[:])
	topJobs.Put(j)
}

func (j *topJob) run(call *pool.Call, operands [3]*engine.Array, k, axis int) error {
	j.describe(operands, axis)
	rows := operands[ofX].Len() / j.axis.length
	j.k, j.n, j.results, j.isa = k, j.axis.length, j, call.ISA
	const staged = 32 << 10 // elements
	j.group = 1
	cycles := j.listCycles()
	if j.ranks = j.n <= longestRanked && j.dtype != op.Uint64 && j.rankCycles() < cycles; j.ranks {
		// Short rows come many at a time, as long as their places stay in the first-level cache.
		j.group, cycles = min(max(2048/j.n&^63, 64), max(2048/k&^15, 16), j.across[0].length), j.rankCycles()
	} else if j.axis.strides[ofX] != j.dtype.Size() || j.n < 256 {
		j.group = clamp((256<<10)/k, 1, min(mostLists, j.across[0].length))
		if k >= 16 { // long chunks give a better first bar, which is then worth more than wide reads
			j.group = min(j.group, max(16, staged/j.n&^15))
		}
	}
	j.chunk = min(j.n, clamp(staged/j.group, 256, longestScan))
	j.groupsAcross = ints.CeilDiv(j.across[0].length, j.group)
	j.groups = rows / j.across[0].length * j.groupsAcross
	workers := call.Workers(work(float64(rows)*cycles), 0)
	j.groupsPerTask = clamp((32<<10)/j.group/j.n, 1, j.groups/(4*workers))
	tasks := ints.CeilDiv(j.groups, j.groupsPerTask)
	if j.ranks {
		j.parts = 1
	} else if err := j.split(call, rows, tasks, workers); err != nil {
		return err
	}
	var space carver
	j.work(nil, &space, 0)
	if err := call.Reserve(min(workers, tasks*j.parts), space.used); err != nil {
		return err
	}
	if err := call.Run(j, tasks*j.parts, workers); err != nil {
		return err
	}
	return j.merge(call, rows)
}

func (j *topJob) describe(operands [3]*engine.Array, axis int) {
	x := operands[ofX]
	j.dtype, j.across = x.DType, j.room[:0]
	for dim, length := range x.Shape {
		d := dimension{length: length}
		for i, operand := range operands {
			d.strides[i], j.memory[i] = operand.Strides[dim]*operand.DType.Size(), operand.Data
		}
		if dim == axis {
			j.axis = d
		} else if length > 1 {
			j.addAcross(d)
		}
	}
	for i, d := range j.across {
		if ints.Abs(d.strides[ofX]) < ints.Abs(j.across[0].strides[ofX]) {
			j.across[0], j.across[i] = d, j.across[0]
		}
	}
	if len(j.across) == 0 {
		j.across = append(j.across, dimension{length: 1})
	}
}

// addAcross merges a dimension with the one outside it, if strides allow.
func (j *topJob) addAcross(d dimension) {
	whole := d.strides
	for i := range whole {
		whole[i] *= d.length
	}
	if outer := len(j.across) - 1; outer >= 0 && j.across[outer].strides == whole {
		d.length, j.across = d.length*j.across[outer].length, j.across[:outer]
	}
	j.across = append(j.across, d)
}

// locate returns the addresses at which a row starts.
func (j *topJob) locate(row int) (addresses [3]uintptr) {
	for i, pointer := range j.memory {
		addresses[i] = uintptr(pointer)
	}
	for dim := 0; row > 0; dim++ {
		d := &j.across[dim]
		for i, stride := range d.strides {
			addresses[i] += uintptr(row % d.length * stride)
		}
		row /= d.length
	}
	return addresses
}

func (j *topJob) Do(w *pool.Worker, task int) { j.work(w, &carver{space: w.Scratch}, task) }

// work runs a task or, without a worker, only measures its scratch space.
func (j *topJob) work(w *pool.Worker, c *carver, task int) {
	switch size := j.dtype.Size(); {
	case !j.ranks && floatFor(j.dtype) == op.Float32:
		selectTop[float32](j, w, c, task)
	case !j.ranks:
		selectTop[float64](j, w, c, task)
	case size == 1:
		rankTop[uint8](j, w, c, task)
	case size == 2:
		rankTop[uint16](j, w, c, task)
	case size == 4:
		rankTop[uint32](j, w, c, task)
	default:
		rankTop[uint64](j, w, c, task)
	}
}

// rowsOf returns the number of a group's first row, and how many rows it has.
func (j *topJob) rowsOf(group int) (first, rows int) {
	offset := group % j.groupsAcross * j.group
	return group/j.groupsAcross*j.across[0].length + offset, min(j.group, j.across[0].length-offset)
}

// matrixAt views the rows of x from an address on.
func (j *topJob) matrixAt(address uintptr) matrix.Matrix {
	return matrix.Matrix{Block: move.Block{Address: address, Row: j.across[0].strides[ofX], Col: j.axis.strides[ofX]}, DType: j.dtype}
}

const (
	longestRanked = 256
	mostLists     = 64
)

// listCycles is the rough cost of a row with a list, much of it in mispredicted branches.
func (j *topJob) listCycles() float64 { return 300 + float64(j.n)/2 + 70*float64(j.k) }

// rankCycles is the rough cost of a row by ranks.
func (j *topJob) rankCycles() float64 {
	lanes := 1
	if j.isa != kernel.Portable {
		lanes = min(search.Tables[j.isa].VectorBytes/floatFor(j.dtype).Size(), j.across[0].length)
	}
	n, k := float64(j.n), float64(j.k)
	return n/2 + (6*n+5*k*(n-k/2))/float64(lanes) + 3*k
}

// rankTop does a task by ranks. T is as wide as an element.
func rankTop[T any](j *topJob, w *pool.Worker, c *carver, task int) {
	dtype := floatFor(j.dtype)
	if j.dtype == op.Int64 {
		dtype = op.Int64
	}
	pitch := memory.Align(j.group*dtype.Size()) | memory.Alignment // an odd number of lines uses every set of the cache
	tools, staged, order := carveTools(c), carve[byte](c, j.n*pitch), carve[byte](c, j.n*pitch)
	if w == nil {
		return
	}
	columns := matrix.Dense(matrix.Address(staged), dtype, pitch/dtype.Size())
	for group := task * j.groupsPerTask; group < min((task+1)*j.groupsPerTask, j.groups); group++ {
		first, rows := j.rowsOf(group)
		row := j.locate(first)
		if j.n == 1 {
			j.copyColumn(row, rows)
			continue
		}
		tools.Copy(j.isa, columns, j.matrixAt(row[ofX]).T(), j.n, rows)
		tools.ranks = abi.Ranks{N: j.n, K: j.k, Cols: rows, Row: pitch, X: columns.Address, Order: matrix.Address(order), Integers: dtype == op.Int64}
		search.Tables[j.isa].Ranks[precision(dtype)](&tools.ranks)
		for place := range j.k {
			writePlace[T](j, &row, rows, matrix.Address(order[place*pitch:]), uintptr(dtype.Size()))
			row[ofValues] += uintptr(j.axis.strides[ofValues])
			row[ofIndices] += uintptr(j.axis.strides[ofIndices])
		}
	}
}

// writePlace writes one result for each of some rows. Their indices lie at order, step apart.
//
//go:noinline
func writePlace[T any](j *topJob, row *[3]uintptr, rows int, order, step uintptr) {
	x, value, index, along, across := row[ofX], row[ofValues], row[ofIndices], j.axis.strides[ofX], &j.across[0].strides
	for range rows {
		i := int(*at[uint32](order)) // the low word
		*at[T](value), *at[int](index) = *at[T](x + uintptr(i*along)), i
		x, value, index, order = x+uintptr(across[ofX]), value+uintptr(across[ofValues]), index+uintptr(across[ofIndices]), order+step
	}
}

var firstIndex int64

// copyColumn writes the results for rows of one element.
func (j *topJob) copyColumn(row [3]uintptr, rows int) {
	column := func(i int) move.Block { return move.Block{Address: row[i], Col: j.across[0].strides[i]} }
	move.Copy(j.isa, j.dtype.Size(), column(ofValues), column(ofX), 1, rows)
	move.Copy(j.isa, 8, column(ofIndices), move.Block{Address: uintptr(unsafe.Pointer(&firstIndex))}, 1, rows)
}

func selectTop[T float32 | float64](j *topJob, w *pool.Worker, c *carver, task int) {
	dtype, each := floatFor(j.dtype), capacity(j.k, j.n)
	tools, staged, entries, lists := carveTools(c), carve[T](c, j.group*j.chunk), carve[entry](c, j.group*each), [mostLists]best{}
	s := newScanner[T](w, c, &search.Tables[j.isa], tools, -1)
	if w == nil {
		return
	}
	part, firstGroup := task%j.parts, task/j.parts*j.groupsPerTask
	first, end := j.bounds(part)
	for group := firstGroup; group < min(firstGroup+j.groupsPerTask, j.groups); group++ {
		row, rows := j.rowsOf(group)
		x := j.matrixAt(j.locate(row)[ofX])
		for r := range rows {
			lists[r] = newBest(entries[r*each:][:each], j.k)
		}
		seen, visits := 0, 0
		for chunk := range coarseToFine(ints.CeilDiv(end-first, j.chunk)) {
			if visits++; visits%16 == 0 && w.Stopped() {
				return
			}
			start := first + chunk*j.chunk
			n, values := min(j.chunk, end-start), x.At(0, start)
			if !x.HasRows(dtype) {
				values = matrix.Dense(matrix.Address(staged), dtype, n)
				tools.Copy(j.isa, values, x.At(0, start), rows, n)
			}
			for r := range rows {
				if j.dtype == op.Int64 || j.dtype == op.Uint64 {
					s.integers = x.At(r, 0)
				}
				s.scan(&lists[r], run[T](values.At(r, 0).Address, n), start, seen)
			}
			seen += n
		}
		for r := range rows {
			j.deliver(w, row+r, part, &lists[r])
		}
	}
}

// write copies the values from x, so they keep their very bits.
func (j *topJob) write(row int, list []entry) {
	switch addresses := j.locate(row); j.dtype.Size() {
	case 1:
		gather[uint8](addresses, j.axis.strides, list)
	case 2:
		gather[uint16](addresses, j.axis.strides, list)
	case 4:
		gather[uint32](addresses, j.axis.strides, list)
	default:
		gather[uint64](addresses, j.axis.strides, list)
	}
}

func gather[T any](addresses [3]uintptr, strides [3]int, list []entry) {
	for i, e := range list {
		*at[T](addresses[ofValues] + uintptr(i*strides[ofValues])) = *at[T](addresses[ofX] + uintptr(int(e.index)*strides[ofX]))
		*at[uint64](addresses[ofIndices] + uintptr(i*strides[ofIndices])) = e.index
	}
}
