package core

import (
	"slices"
	"unsafe"

	"ndops/core/internal/engine"
	"ndops/core/internal/gather"
	"ndops/core/internal/ints"
	"ndops/native/kernel/group/abi"
	"ndops/native/memory"
	"ndops/native/pool"
	"ndops/native/status"
	"ndops/tad"
)

// Take picks slices of x along an axis: z[i…, j…, k…] = x[i…, indices[j…], k…]. So z has the shape of x with that of
// indices in place of the axis, and x's dtype. A negative index counts from the end, and one out of range is an ErrIndex.
func Take(x, indices Array, axis int, z Array, options *Options) (err error) {
	call := pool.Begin("take", (*pool.Options)(options))
	defer call.End(&err)
	j := takers.Get()
	defer j.release()
	if err := j.start(x, indices, axis, z); err != nil {
		return err
	}
	shape := append(append(append(j.space[0][:0], x.Shape()[:j.axis]...), indices.Shape()...), x.Shape()[j.axis+1:]...)
	if err := j.check(call, shape); err != nil || z.Len() == 0 {
		return err
	}
	if err := j.flatten(call); err != nil {
		return err
	}
	dims := max(1, len(indices.Shape()))
	if err := j.joinShortRows(call, dims); err != nil {
		return err
	}
	return j.run(call, dims, false)
}

// TakeAlong picks elements from each line of x along an axis: z[i…, j, k…] = x[i…, indices[i…, j, k…], k…].
// The three arrays have one rank. x and indices broadcast to the shape of z, except that x has its own length
// along the axis. Indices and dtypes are as for Take.
func TakeAlong(x, indices Array, axis int, z Array, options *Options) (err error) {
	call := pool.Begin("take_along_axis", (*pool.Options)(options))
	defer call.End(&err)
	j := takers.Get()
	defer j.release()
	if err := j.start(x, indices, axis, z); err != nil {
		return err
	}
	shape := append(j.space[0][:0], x.Shape()...)
	shape[j.axis] = 1
	shape, fits := tad.Broadcast(shape, indices.Shape())
	if len(indices.Shape()) != len(x.Shape()) {
		return status.Errorf(status.Value, "indices has %d dimensions, and must have as many as x, which has %d", len(indices.Shape()), len(x.Shape()))
	} else if !fits {
		return status.Errorf(status.Index, "indices of shape %s do not broadcast with x of shape %s", tad.Format(indices.Shape()), tad.Format(x.Shape()))
	}
	if err := j.check(call, shape); err != nil || z.Len() == 0 {
		return err
	}
	return j.run(call, 1, true)
}

// A taker is the job of both. Its lines are those of z.
type taker struct {
	x, indices, z engine.Array
	axis, length  int
	wrap          int // is added to a negative index, or 0 if there is none
	// ownIndices says that each line has its own. Otherwise indices is a vector, which all lines share.
	ownIndices        bool
	form              engine.Form
	stage             engine.Slab // the layout of a copy of a tile of x, or zero if there is none
	piece             int
	width             int // the neighbours that go with each element of a line, itself included; or 0
	from, indexed, to engine.Port
	space             [7][2*tad.MaxRank + 1]int
}

var takers pool.Recycler[taker]

func (j *taker) release() {
	j.x, j.indices, j.z = engine.Array{}, engine.Array{}, engine.Array{}
	takers.Put(j)
}

func (j *taker) start(x, indices Array, axis int, z Array) (err error) {
	j.x, j.indices, j.z, j.width = x.view, indices.view, z.view, 0
	for _, err := range [...]error{j.x.CheckInput("x"), gather.CheckIntegers("indices", &j.indices), j.z.CheckOutput("z")} {
		if err != nil {
			return err
		}
	}
	if j.z.DType != j.x.DType {
		return status.Errorf(status.Type, "z has dtype %v, but must have that of x, %v", j.z.DType, j.x.DType)
	}
	if j.axis, err = gather.Axis(axis, len(j.x.Shape)); err == nil {
		j.length = j.x.Shape[j.axis]
	}
	return err
}

func (j *taker) check(call *pool.Call, shape []int) error {
	if !slices.Equal(shape, j.z.Shape) {
		return status.Errorf(status.Value, "z has shape %s, but the result has shape %s", tad.Format(j.z.Shape), tad.Format(shape))
	}
	if j.indices.Len() == 0 {
		return nil
	}
	least, index, err := gather.Range(call, j.indices)
	if j.wrap = least >> 63 & j.length; least < -j.length {
		index = least
	}
	if err == nil && (index < -j.length || index >= j.length) {
		return status.Errorf(status.Index, "index %d is out of bounds for axis %d with size %d", index, j.axis, j.length)
	}
	return err
}

// flatten makes a vector of the indices, and gives x and z one rank, with at least one dimension for the indices.
func (j *taker) flatten(call *pool.Call) (err error) {
	rank := len(j.indices.Shape)
	padded := func(l tad.Layout, space *[2*tad.MaxRank + 1]int, count int) tad.Layout {
		l.Shape, l.Strides = append(space[:0:tad.MaxRank], l.Shape...), append(space[tad.MaxRank:tad.MaxRank], l.Strides...)
		for range count {
			l.Shape, l.Strides = slices.Insert(l.Shape, j.axis, 1), slices.Insert(l.Strides, j.axis, 0)
		}
		return l
	}
	j.x.Layout, j.z.Layout = padded(j.x.Layout, &j.space[1], rank-1), padded(j.z.Layout, &j.space[2], 1-rank)
	if j.indices, err = engine.Detach(call, j.indices, j.z); err != nil {
		return err
	}
	stride, even := evenStride(j.indices.Layout)
	if !even {
		scattered := j.indices
		if j.indices, err = engine.Temporary(call, scattered.DType, scattered.Shape); err == nil {
			stride, err = 1, engine.Copy(call, j.indices, scattered)
		}
	}
	j.indices.Layout = tad.Layout{Shape: append(j.space[3][:0], j.indices.Len()), Strides: append(j.space[4][:0], stride)}
	return err
}

// joinShortRows takes the last dimension out of x and z, if it is a short run in both and many such rows share each index.
// A tile then spans many of those rows, where it would have been one.
func (j *taker) joinShortRows(call *pool.Call, dims int) (err error) {
	const shortBytes = 256
	last := len(j.z.Shape) - 1
	width := j.z.Shape[last]
	if j.axis == 0 || dims > 1 || last != j.axis+1 || j.x.Strides[last] != 1 || j.z.Strides[last] != 1 || width*j.z.DType.Size() > shortBytes {
		return nil
	}
	if j.x, err = engine.Detach(call, j.x, j.z); err != nil {
		return err
	}
	j.x.Shape, j.z.Shape = append(append(j.space[5][:0], j.x.Shape[:last]...), 1), append(append(j.space[6][:0], j.z.Shape[:last]...), 1)
	j.width = width
	return nil
}

// evenStride is the distance between any two elements that follow each other in C order, if that is always the same.
func evenStride(l tad.Layout) (stride int, even bool) {
	elements := 1
	for dim, length := range slices.Backward(l.Shape) {
		if elements == 1 {
			stride = l.Strides[dim]
		} else if length > 1 && l.Strides[dim] != stride*elements {
			return 0, false
		}
		elements *= length
	}
	return stride, true
}

// A takerRoom starts a worker's scratch space.
type takerRoom struct {
	gather.Reader
	rows abi.Rows
}

var takerRoomBytes = memory.Align(int(unsafe.Sizeof(takerRoom{})))

// run goes over the lines of z that lie along so many dimensions from the axis on.
func (j *taker) run(call *pool.Call, dims int, ownIndices bool) error {
	p := engine.New(call)
	defer p.Release()
	// The lines driver cuts up the shape of what is loaded, and this stands for z without reading it.
	p.Load("z", engine.Array{DType: j.z.DType, Layout: tad.Layout{Shape: j.z.Shape, Strides: noStrides[:len(j.z.Shape)]}})
	var indices engine.Value
	if ownIndices {
		indices = p.Cast(p.Load("indices", j.indices), Int64)
	}
	l := p.Lines(tad.Axes(1<<dims-1)<<j.axis, engine.Forwards)
	j.to, j.from, j.ownIndices = l.Output("z", j.z, j.z.DType), l.InputArray("x", j.x, j.x.DType), ownIndices
	if ownIndices {
		j.indexed = l.Input(indices)
	}
	l.AllowFarLanes()
	if err := l.Plan(); err != nil {
		return err
	}
	const tileBytes, elementCost = 64 << 10, 6
	size := j.z.DType.Size()
	d := engine.Division{Form: engine.InRuns, Piece: min(l.Length, gather.Piece), MostParts: l.Length, Work: elementCost * l.Length}
	// Where most of x is wanted, a copy of each tile reads it in order, and is then in cache.
	const stageBytes, fullLine = 512 << 10, 16
	stagedLanes := stageBytes / size / j.length
	staged := ownIndices && l.Length >= j.length/4 && j.length >= 64 && (stagedLanes >= fullLine || l.Along && stagedLanes > 0)
	switch {
	case j.width > 0:
		j.piece = d.Piece
		l.Divide(engine.Division{Lanes: min(l.Abreast, max(1, gather.Piece/l.Length)), MostParts: l.Length, Work: l.Length * (elementCost + j.width*size/4)})
		return l.Run((*rowTaker)(j), takerRoomBytes)
	case l.Along:
		d.Lanes = min(l.Abreast, max(1, gather.Piece/l.Length))
	case ownIndices:
		// The indices may lead anywhere in a line, so a narrow tile of x is what stays in cache.
		d.Form, d.Lanes = engine.InLanes, min(l.Abreast, max(256/size, gather.Piece/j.length))
		if staged {
			d.Lanes = min(d.Lanes, stagedLanes&^(fullLine-1))
		}
		d.Piece = max(1, gather.Piece/d.Lanes)
	default:
		d.Form, d.Lanes = engine.InLanes, min(l.Abreast, tileBytes/4/size)
		if d.Piece = min(d.Piece, 4*tileBytes/(d.Lanes*size)); l.Adjoin(j.from) && l.Adjoin(j.to) {
			d.Work = l.Length * (1 + ints.CeilDiv(8, d.Lanes)) // whole rows are copied
		}
	}
	j.form, j.piece = d.Form, d.Piece
	l.Divide(d)
	bytes := 0
	if j.stage = (engine.Slab{}); staged {
		j.stage, bytes = engine.Packed(d.Form, size, l.Lanes, j.length)
	}
	return l.Run(j, takerRoomBytes+bytes)
}

var noStrides [tad.MaxRank]int

func (j *taker) Do(t *engine.Tile) {
	room, source := (*takerRoom)(unsafe.Pointer(&t.Scratch[0])), gather.Source{Size: j.x.DType.Size(), Length: j.wrap}
	if source.Slab, _ = t.Memory(j.from); j.stage.Along != 0 {
		source.Slab = engine.Slab{Address: gather.Address(&t.Scratch[takerRoomBytes]), Across: j.stage.Across, Along: j.stage.Along}
		t.ReadInto(j.from, source.Slab, 0, j.length)
	}
	for first := t.First; first < t.End && (first == t.First || !t.Worker.Stopped()); first += j.piece {
		n := min(j.piece, t.End-first)
		to := t.Target(j.to, first)
		if j.ownIndices {
			j.copyEach(t, source, to, t.Read(j.indexed, first, n), n)
		} else {
			source.Copy(t.ISA, &room.rows, to, t.Lanes, room.Read(t.ISA, &j.indices, first, n))
		}
		t.Write(j.to, to, first, n)
	}
}

// A rowTaker is a taker whose elements are short rows.
type rowTaker taker

func (j *rowTaker) Do(t *engine.Tile) {
	room, size := (*takerRoom)(unsafe.Pointer(&t.Scratch[0])), j.x.DType.Size()
	from, _ := t.Memory(j.from)
	to, _ := t.Memory(j.to)
	for first := t.First; first < t.End && (first == t.First || !t.Worker.Stopped()); first += j.piece {
		indices := room.Read(t.ISA, &j.indices, first, min(j.piece, t.End-first))
		for lane := range t.Lanes {
			source, target := gather.Source{Slab: from.At(lane, 0), Size: size, Length: j.wrap}, to.At(lane, first)
			source.Across, target.Across = size, size
			source.Copy(t.ISA, &room.rows, target, j.width, indices)
		}
	}
}

// copyEach copies n elements of each line by that line's own indices.
func (j *taker) copyEach(t *engine.Tile, source gather.Source, to, indices engine.Slab, n int) {
	if j.form == engine.InRuns {
		for lane := range t.Lanes {
			source.Line(to, lane, gather.Run[int](indices.At(lane, 0).Address, n))
		}
		return
	}
	for i := range n {
		gather.Elements(source.Size, to.At(0, i).Address, to.Across, source.Address, source.Across, source.Along, j.wrap,
			gather.Run[int](indices.At(0, i).Address, t.Lanes))
	}
}
