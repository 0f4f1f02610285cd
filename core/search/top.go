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
	j.group = 1
	if j.axis.strides[ofX] != j.dtype.Size() || j.n < 256 {
		j.group = clamp((256<<10)/k, 1, min(abi.RankColumns, j.across[0].length))
	}
	cycles := float64(j.n)/2 + 100*float64(k)
	if j.ranks() {
		cycles = float64(j.n*(j.n+32))/16 + 4*float64(k)
	}
	j.chunk = min(j.n, clamp((16<<10)/j.group, 256, longestScan))
	j.groupsAcross = ints.CeilDiv(j.across[0].length, j.group)
	j.groups = rows / j.across[0].length * j.groupsAcross
	workers := call.Workers(work(float64(rows)*cycles), 0)
	j.groupsPerTask = clamp((32<<10)/j.group/j.n, 1, j.groups/(4*workers))
	tasks := ints.CeilDiv(j.groups, j.groupsPerTask)
	if j.ranks() {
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
			j.across = append(j.across, d)
			if stride, least := d.strides[ofX], j.across[0].strides[ofX]; max(stride, -stride) < max(least, -least) {
				j.across[0], j.across[len(j.across)-1] = d, j.across[0]
			}
		}
	}
	if len(j.across) == 0 {
		j.across = append(j.across, dimension{length: 1})
	}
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
	case !j.ranks() && floatFor(j.dtype) == op.Float32:
		selectTop[float32](j, w, c, task)
	case !j.ranks():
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

const longestRanked = 128

// ranks reports whether the rows are so short that comparing all pairs, a row in each lane, costs
// less than the mispredicted branches of a list.
func (j *topJob) ranks() bool {
	lanes := 1
	if j.isa != kernel.Portable {
		lanes = search.Tables[j.isa].VectorBytes / floatFor(j.dtype).Size()
	}
	return j.n <= longestRanked && j.dtype != op.Uint64 && j.n*j.n <= lanes*(200+80*j.k)
}

// rankTop does a task by ranks. T is as wide as an element.
func rankTop[T any](j *topJob, w *pool.Worker, c *carver, task int) {
	tools, staged, places := carveTools(c), carve[uint64](c, j.n*abi.RankColumns), carve[uint32](c, 2*j.n*abi.RankColumns)
	if w == nil {
		return
	}
	dtype := floatFor(j.dtype)
	if j.dtype == op.Int64 {
		dtype = op.Int64
	}
	columns, words, along := matrix.Dense(matrix.Address(staged), dtype, abi.RankColumns), dtype.Size()/4, j.axis.strides
	for group := task * j.groupsPerTask; group < min((task+1)*j.groupsPerTask, j.groups); group++ {
		first, rows := j.rowsOf(group)
		row := j.locate(first)
		tools.Copy(j.isa, columns, j.matrixAt(row[ofX]).T(), j.n, rows)
		tools.ranks = abi.Ranks{N: j.n, Cols: rows, X: columns.Address, Places: matrix.Address(places), Integers: dtype == op.Int64}
		search.Tables[j.isa].Ranks[precision(dtype)](&tools.ranks)
		var order [longestRanked]uint8
		for r := range rows {
			for i := range j.n {
				order[places[(i*abi.RankColumns+r)*words]%longestRanked] = uint8(i) // the low word
			}
			for place, i := range order[:j.k] {
				*at[T](row[ofValues] + uintptr(place*along[ofValues])) = *at[T](row[ofX] + uintptr(int(i)*along[ofX]))
				*at[int64](row[ofIndices] + uintptr(place*along[ofIndices])) = int64(i)
			}
			for i, stride := range &j.across[0].strides {
				row[i] += uintptr(stride)
			}
		}
	}
}

func selectTop[T float32 | float64](j *topJob, w *pool.Worker, c *carver, task int) {
	dtype, each := floatFor(j.dtype), capacity(j.k, j.n)
	tools, staged, entries, lists := carveTools(c), carve[T](c, j.group*j.chunk), carve[entry](c, j.group*each), [abi.RankColumns]best{}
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
