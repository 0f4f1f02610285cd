package order

import (
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"ndops/core/internal/engine"
	"ndops/core/internal/sorting"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/native/status"
	"ndops/tad"
)

// A quantiler finds quantiles: of short lines by sorting them in strips, of longer ones by selecting in a copy,
// and of the longest with sieves.
type quantiler struct {
	lineJob
	sorting.Quantiles
	fewWanted [8]sorting.Wanted
	useStrips bool
	// The layouts of x and z, as the driver gets them.
	xSpace, zSpace [2][tad.MaxRank]int
}

var quantilers pool.Recycler[quantiler]

func (j *quantiler) release() {
	j.lineJob, j.Wanted = lineJob{}, nil
	quantilers.Put(j)
}

func quantiles(call *pool.Call, x, z engine.Array, dims []int, q []float64, method Method, skipNaN bool) error {
	if err := checkReal("x", &x); err != nil {
		return err
	}
	if err := z.CheckOutput("z"); err != nil {
		return err
	}
	if method < Linear || method > NormalUnbiased {
		return status.Errorf(status.Value, "there is no quantile method number %d", method)
	}
	if i := slices.IndexFunc(q, func(q float64) bool { return !(q >= 0 && q <= 1) }); i >= 0 {
		return status.Errorf(status.Value, "Quantiles must be in the range [0, 1], and %v is not", q[i])
	}
	axes, err := axesOf(dims, len(x.Shape))
	if err != nil {
		return err
	}
	j := quantilers.Get()
	defer j.release()
	j.call, j.Method, j.SkipNaN = call, sorting.Method(method), skipNaN
	if j.Method.Interpolates() && op.KindOf(z.DType) != op.KindFloat {
		return status.Errorf(status.Type, "z must be a float, not %v, since the results may lie between elements", z.DType)
	}
	in, out, axes, err := j.align(x, z, axes, len(q))
	if err != nil || z.Len() == 0 {
		return err
	}
	if j.Wanted = j.fewWanted[:min(len(q), len(j.fewWanted))]; len(q) > len(j.fewWanted) {
		if j.Wanted, err = pool.Make[sorting.Wanted](call, len(q)); err != nil {
			return err
		}
	}
	sorting.ListWanted(j.Wanted, q)
	name, err := j.run(in, out, axes)
	describe(call, name, z, x)
	return err
}

// align leaves out x's dimensions of length 1, and views z with the quantiles along one of the axes.
func (j *quantiler) align(x, z engine.Array, axes tad.Axes, count int) (in, out engine.Array, along tad.Axes, err error) {
	in, out = x, z
	in.Layout, out.Layout = tad.Layout{Shape: j.xSpace[0][:0], Strides: j.xSpace[1][:0]}, tad.Layout{Shape: j.zSpace[0][:0], Strides: j.zSpace[1][:0]}
	add := func(a *engine.Array, length, stride int) {
		a.Shape, a.Strides = append(a.Shape, length), append(a.Strides, stride)
	}
	next, fits := 0, true
	take := func(length int) (stride int) {
		for next < len(z.Shape) && z.Shape[next] == 1 {
			next++
		}
		if length == 1 {
			return 0
		}
		if next++; next > len(z.Shape) || z.Shape[next-1] != length {
			fits = false
			return 0
		}
		return z.Strides[next-1]
	}
	between := take(count)
	for dim, length := range x.Shape {
		if length == 1 {
			continue
		}
		if axes.Has(dim) {
			along |= 1 << len(in.Shape)
			add(&out, 1, 0)
		} else {
			add(&out, length, take(length))
		}
		add(&in, length, x.Strides[dim])
	}
	if take(1); !fits || next < len(z.Shape) {
		_, others := x.Along(axes)
		return in, out, 0, status.Errorf(status.Value, "z has shape %s, but the result has shape %s", tad.Format(z.Shape), tad.Format(slices.Insert(others.Shape, 0, count)))
	}
	if along == 0 {
		if len(in.Shape) == tad.MaxRank {
			return in, out, 0, status.Errorf(status.Value, "quantiles along no axis need an array of under %d dimensions", tad.MaxRank)
		}
		along = 1 << len(in.Shape)
		add(&in, 1, 0)
		add(&out, 1, 0)
	}
	first := bits.TrailingZeros32(uint32(along))
	out.Shape[first], out.Strides[first] = count, between
	return in, out, along, nil
}

var nan = math.NaN()

func (j *quantiler) run(x, z engine.Array, axes tad.Axes) (method string, err error) {
	if x.Len() == 0 {
		if op.KindOf(z.DType) != op.KindFloat {
			return "", status.Errorf(status.Value, "the quantiles of no elements are NaN, which %v cannot hold", z.DType)
		}
		return "fill", engine.Copy(j.call, z, engine.Array{Data: unsafe.Pointer(&nan), DType: op.Float64})
	}
	p := engine.New(j.call)
	defer p.Release()
	loaded := p.Load("x", x)
	direction := engine.AnyOrder
	if slices.Equal(x.Shape, z.Shape) { // the driver would take z for elementwise, and turn it round with x
		direction = engine.Forwards
	}
	l := p.Lines(axes, direction)
	j.lines, j.Code = l, sorting.NewCode(x.DType, false)
	result := x.DType
	if j.Blends = j.mayBlend(x, axes); j.Blends {
		result = op.Float64
	}
	j.x, j.z = l.Input(loaded), l.Output("z", z, result)
	if err := l.Plan(); err != nil {
		return "", err
	}
	n := l.Length
	lineBytes := n*j.KeySize + pickBytes*len(j.Wanted)
	if j.useStrips = len(j.Wanted) <= 1024 && suitsStrips(j.call.ISA, l, j.KeySize, len(j.Wanted) < 8); j.useStrips {
		l.Divide(engine.Division{Form: engine.InLanes, Lanes: j.stripLanes(j.KeySize, lineBytes), Piece: n, Work: work(n) / 2})
		return "strips", j.runTiles()
	}
	lanes, workers := j.runLanes(lineBytes), j.workers()
	if n >= shortestSieved && (n > longLine && l.Count < 2*workers || workers*lineBytes > scratchBytes ||
		lineBytes > 8*tileBytes || !l.Along && lanes < min(fullLine/2, l.Abreast)) {
		return "sieves", j.bySieves()
	}
	j.divideInRuns(engine.Division{Lanes: lanes, Work: selectionWork * n})
	return "runs", j.runTiles()
}

const (
	pickBytes      = 40 // for each result
	selectionWork  = 6  // for each element
	shortestSieved = 1 << 16
)

// mayBlend reports whether some result may lie between two elements.
func (j *quantiler) mayBlend(x engine.Array, axes tad.Axes) bool {
	n := 1
	for dim, length := range x.Shape {
		if axes.Has(dim) {
			n *= length
		}
	}
	return j.Method.Interpolates() && (j.SkipNaN && j.HasNaN() || slices.ContainsFunc(j.Wanted, func(w sorting.Wanted) bool {
		_, weight := j.Method.Place(n, w.Q)
		return weight != 0
	}))
}

type quantileRoom struct {
	sorting.Sorter
	picks  sorting.Picks
	strips sorting.Strips
	keys   sorting.Keys
}

func (j *quantiler) runTiles() error {
	var room sorting.Room
	j.carve(&engine.Tile{ISA: j.call.ISA}, &room, new(quantileRoom))
	return j.lines.Run(j, room.Bytes())
}

func (j *quantiler) carve(t *engine.Tile, room *sorting.Room, r *quantileRoom) {
	l := j.lines
	r.Sorter, r.picks = sorting.NewSorter(t.ISA, t.Worker, room), sorting.NewPicks(room, &j.Quantiles, l.Lanes)
	if j.useStrips {
		r.strips = sorting.NewStrips(t.ISA, room, j.KeySize, l.Lanes, l.Length)
	} else {
		r.keys = room.Keys(l.Lanes*l.Length, j.KeySize)
	}
}

func (j *quantiler) Do(t *engine.Tile) {
	var r quantileRoom
	room, n := sorting.RoomIn(t.Scratch), j.lines.Length
	if j.carve(t, &room, &r); j.useStrips {
		r.EncodeStrips(&j.Code, &r.strips, t.Read(j.x, 0, n), t.Lanes)
		r.SortStrips(&r.strips, t.Lanes)
		r.PickStrips(&j.Quantiles, &r.strips, &r.picks, t.Lanes)
	} else {
		j.load(t, &r.Sorter, &j.Code, r.keys.Slab(n), 0, n)
		for lane := range t.Lanes {
			r.Pick(&j.Quantiles, r.keys.Slice(lane*n, (lane+1)*n), &r.picks, lane, t.Lanes)
		}
	}
	t.Write(j.z, r.Results(&j.Quantiles, &r.picks, t.Lanes), 0, len(j.Wanted))
}
