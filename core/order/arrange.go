package order

import (
	"slices"

	"ndops/core/internal/engine"
	"ndops/core/internal/sorting"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/native/status"
	"ndops/tad"
)

// A result is what is written for the elements of a line, once they are in order.
type result uint8

const (
	values result = iota
	indices
	ranks
)

// A request is one of the ops that write a result for each element.
type request struct {
	result              result
	descending, partial bool
	kth                 []int
	rule                sorting.Rule
}

// An arranger carries out a request. Its methods are in files of their own: strips for short lines, runs for longer ones,
// counts for narrow dtypes, and a crew for lines that are too long or too few for a worker each.
type arranger struct {
	lineJob
	result result
	rule   sorting.Rule
	code   sorting.Code
	// places lists, rising, those that must get their sorted elements. Nil stands for all.
	places    []int
	fewPlaces [8]int
	// useStrips says that runs of words are sorted side by side.
	useStrips bool
	// tallies has the counts of each part of each line, if a line has several.
	tallies []int
}

var arrangers pool.Recycler[arranger]

func (j *arranger) release() {
	j.lineJob, j.places, j.tallies = lineJob{}, nil, nil
	arrangers.Put(j)
}

func arrange(call *pool.Call, x, z engine.Array, axis int, r request) error {
	if err := checkReal("x", &x); err != nil {
		return err
	}
	rank := len(x.Shape)
	if axis < -rank || axis >= rank {
		return status.Errorf(status.Axis, "axis %d is out of bounds for array of dimension %d", axis, rank)
	}
	axis = (axis + rank) % rank
	dtype := [...]op.DType{values: x.DType, indices: op.Int64, ranks: op.Float64}[r.result]
	if r.rule.Integers {
		dtype = op.Int64
	}
	if err := checkResult(&z, x.Shape, dtype); err != nil {
		return err
	}
	j := arrangers.Get()
	defer j.release()
	j.call, j.result, j.rule, j.code = call, r.result, r.rule, sorting.NewCode(x.DType, r.descending)
	if j.rule.LastNumber = j.code.LastNumber; r.result != values {
		j.code = j.code.WithTies()
	}
	if r.partial {
		if err := j.listPlaces(r.kth, x.Shape[axis]); err != nil {
			return err
		}
	}
	if z.Len() == 0 {
		return nil
	}
	method, err := j.run(x, z, axis)
	describe(call, method, z, x)
	return err
}

func (j *arranger) listPlaces(kth []int, n int) (err error) {
	if j.places = j.fewPlaces[:]; len(kth) > len(j.fewPlaces) {
		if j.places, err = pool.Make[int](j.call, len(kth)); err != nil {
			return err
		}
	}
	j.places = j.places[:len(kth)]
	for i, k := range kth {
		if n > 0 && (k < -n || k >= n) {
			return status.Errorf(status.Value, "kth(=%d) out of bounds (%d)", k, n)
		}
		if j.places[i] = k; k < 0 {
			j.places[i] += n
		}
	}
	slices.Sort(j.places)
	j.places = slices.Compact(j.places)
	return nil
}

// run chooses a method. The outcome of a partition depends on that choice, so there it goes by the shape alone.
func (j *arranger) run(x, z engine.Array, axis int) (method string, err error) {
	if x.Shape[axis] == 1 && j.result == values {
		return "copy", engine.Copy(j.call, z, x)
	} else if x.Shape[axis] == 1 && j.result == indices {
		return "zeros", engine.Zero(j.call, z)
	}
	if j.result != values || !tad.SameElements(x.Region(), z.Region()) {
		if x, err = engine.Detach(j.call, x, z); err != nil {
			return "", err
		}
	}
	p := engine.New(j.call)
	defer p.Release()
	if err := j.plan(p, x, z, axis); err != nil {
		return "", err
	}
	l := j.lines
	switch n, enough := l.Length, 4*j.call.Workers(work(l.Length), 0); {
	case j.suitsCounts():
		return "counts", j.byCounts()
	case n > longestRun || n > longLine && (l.Count < enough || j.places != nil):
		return "crew", j.byCrew(x, z, axis)
	case j.result == values && j.suitsStrips(j.code.KeySize):
		return "strips", j.inStrips()
	}
	return "runs", j.inRuns()
}

const (
	// A line of over longLine elements is worth several workers, and one of over longestRun is not copied by each.
	longLine, longestRun = 1 << 17, 1 << 20
)

func (j *arranger) plan(p *engine.Program, x, z engine.Array, axis int) error {
	loaded := p.Load("x", x)
	j.lines = p.Lines(tad.Axes(1)<<axis, engine.Forwards)
	if j.result == values {
		j.lines.AllowInPlace()
	}
	j.x, j.z = j.lines.Input(loaded), j.lines.Output("z", z, z.DType)
	return j.lines.Plan()
}

func (j *arranger) suitsStrips(keySize int) bool {
	return suitsStrips(j.call.ISA, j.lines, keySize, j.places != nil && len(j.places) < 8)
}
