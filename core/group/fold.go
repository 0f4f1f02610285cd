package group

import (
	"math"
	"math/bits"
	"slices"

	"ndops/core/internal/engine"
	"ndops/core/internal/gather"
	"ndops/native/kernel"
	"ndops/native/memory"
	"ndops/native/op"
)

// A folder is the statistic that runs a reducer of the catalogue. As the fold driver does, it cuts a group into leaves,
// and merges their states in a tree that depends only on their number.
type folder struct {
	info *op.Info
	*op.Reducer
	compute op.DType
}

// leafLength is the most members in a leaf.
func (f *folder) leafLength(form engine.Form) int {
	switch {
	case form == engine.InRuns:
		return 2048
	case op.Real(f.compute).Size() == 8:
		return 32 // no wider type absorbs the rounding
	}
	return 128 / len(f.Passes)
}

// bufferBytes is the room for a leaf of a tile, in the input's type or the kernels'.
func (f *folder) bufferBytes(w *walk) int {
	return memory.Align(w.lanes*f.leafLength(w.form)*max(w.x.DType.Size(), f.compute.Size())) + kernel.VectorBytes
}

func (f *folder) stateBytes() int { return len(f.Slots) * kernel.SlotBytes }

func (f *folder) needs(w *walk) (bytes, cost, lanes int) {
	switch lanes = kernel.SlotLanes * 8 / max(8, int(slices.Max(f.Slots))); {
	case w.form == engine.InRuns:
		lanes = fewLanes
	case f.compute != w.x.DType:
		lanes = 128 // the buffers must stay in cache
	default:
		lanes = min(lanes, bandBytes/band/f.compute.Size())
	}
	depth := bits.Len(uint(w.labels.Len()/f.leafLength(w.form))) + 1
	return 2*f.bufferBytes(w) + depth*f.stateBytes(), f.info.Cost + 1, lanes
}

func (f *folder) reduce(v *visit, members span) {
	a, leaf := &v.args, f.leafLength(v.form)
	for i, param := range v.params {
		a.Scalars[i] = math.Float64bits(param)
	}
	// The stack of states merges like the carries of a binary counter.
	bottom, stride, depth := kernel.State(v.own+uintptr(2*f.bufferBytes(v.walk))), kernel.State(f.stateBytes()), 0
	merge := func() {
		depth--
		a.Other, a.N = bottom+kernel.State(depth)*stride, v.lines
		a.State = a.Other - stride
		f.Join(v.isa, a)
	}
	for done := 0; done == 0 || done < members.n; done += leaf {
		part := members.part(done, leaf)
		if v.stopped(part.n) {
			return
		}
		f.foldLeaf(v, bottom+kernel.State(depth)*stride, part)
		for depth++; depth > bits.OnesCount(uint(done/leaf+1)); {
			merge()
		}
	}
	for depth > 1 {
		merge()
	}
	a.State, a.N, a.Ahead[0] = bottom, v.lines, 0
	op.SetCount(a, members.n)
	for i, t := range f.Results {
		a.Data[i], a.Step[i] = v.targets[i], t.Size()
	}
	f.Finish.Run(v.isa, a)
	for i, t := range f.Results {
		if members.n == 0 && f.info.Is(op.NeedsElements) && !f.Indexed {
			v.fillNothing(v.targets[i], t)
		}
	}
}

// foldLeaf leaves a state that is fit to merge.
func (f *folder) foldLeaf(v *visit, state kernel.State, members span) {
	a := &v.args
	source, rows := f.fetch(v, members)
	a.State, a.Lane = state, 0
	op.SetCount(a, members.n)
	for r := f.Reducer; r != nil; r = r.Next(state, v.lines) {
		for i := range r.Passes {
			pass := &r.Passes[i]
			a.N = v.lines
			pass.Start.Run(v.isa, a)
			if v.form == engine.InLanes {
				foldRows(v, &pass.Outer, source, rows, i > 0)
			} else if rows.n > 0 {
				a.Data[0], a.Step[0], a.N, a.Rows, a.First = source.At(0, rows.first).Address, source.Across, rows.n, v.lines, 0
				a.Ahead[0] = aheadInRuns
				pass.Inner.Run(v.isa, a)
			}
		}
		if a.N = v.lines; r.Seal != nil {
			r.Seal.Run(v.isa, a)
		}
	}
	if f.Indexed {
		positions := gather.Run[int](uintptr(state), v.lines)
		for lane, position := range positions {
			if positions[lane] = -1; position >= 0 && members.n > 0 {
				positions[lane] = members.at(position)
			}
		}
	}
}

const (
	// Rows of at least wideRow bytes are worth a call of the kernel each, so they need no copy.
	wideRow = 512
	// A band is as many rows as the processor can follow at once.
	band = 8
	// bandBytes lets a band and the next one share the first-level cache.
	bandBytes   = 16 << 10
	aheadInRuns = 3 << 10
)

// fetch returns lines that the kernels can read, and the positions of the members in those.
func (f *folder) fetch(v *visit, members span) (engine.Slab, span) {
	stored := v.x.DType
	asItIs := stored == f.compute || f.compute == op.Bool && stored.Size() == 1 // kernels take any byte but 0 as true
	inPlace := v.Along == v.Size && members.listed == nil
	if v.form == engine.InLanes {
		inPlace = v.Across == v.Size && (members.listed == nil || v.lines*v.Size >= wideRow)
	}
	if inPlace && asItIs || members.n == 0 {
		return v.Slab, members
	}
	packed := func(address uintptr, size int) engine.Slab {
		if v.form == engine.InLanes {
			return engine.Slab{Address: address, Across: size, Along: v.lines * size}
		}
		return engine.Slab{Address: address, Across: members.n * size, Along: size}
	}
	buffer := packed(v.own, v.Size)
	if v.collect(buffer, members); !asItIs {
		buffer = packed(v.own+uintptr(f.bufferBytes(v.walk)), f.compute.Size())
		convert(v.isa, &v.args, f.compute, buffer.Address, stored, v.own, members.n*v.lines)
	}
	return buffer, span{n: members.n}
}

// foldRows takes in each run of evenly spaced rows with one call. A first pass prefetches the next band.
// A later one finds the rows in cache, and fetches what is likely to be the next leaf.
func foldRows(v *visit, outer *kernel.Kernel, source engine.Slab, rows span, again bool) {
	a, most := &v.args, rows.n
	if v.lines*source.Across >= wideRow {
		most = band
	}
	a.N = v.lines
	for a.First = 0; a.First < rows.n; a.First += a.Rows {
		first, gap := rows.at(a.First), 1
		if a.Rows = min(most, rows.n-a.First); rows.listed != nil && a.Rows > 1 {
			run := rows.listed[a.First:][:a.Rows]
			for gap, a.Rows = run[1]-first, 2; a.Rows < len(run) && run[a.Rows] == first+a.Rows*gap; {
				a.Rows++
			}
		}
		a.Data[0], a.Step[0] = source.At(0, first).Address, gap*source.Along
		switch {
		case again:
			a.Ahead[0] = rows.n * a.Step[0]
		case a.First+band < rows.n:
			a.Ahead[0] = (rows.at(a.First+band) - first) * source.Along
		default:
			a.Ahead[0] = band * a.Step[0]
		}
		outer.Run(v.isa, a)
	}
}
