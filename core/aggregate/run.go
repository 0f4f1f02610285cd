package aggregate

import (
	"fmt"
	"math/bits"
	"sync/atomic"

	"ndops/core"
	"ndops/native/kernel"
	"ndops/native/pool"
	"ndops/native/status"
)

// Run checks every index, code and length of the batch, and only then carries it out. An error
// names the item, counting from 0, and the update within it.
func Run(batch Batch, mode Mode, o *core.Options) (err error) {
	j := jobs.Get()
	defer j.recycle()
	c := pool.Begin("aggregate", (*pool.Options)(o))
	defer c.End(&err)
	if mode != InOrder && mode != LockFree {
		return refuse("there is no mode %d", mode)
	}
	j.batch, j.isa, j.checking = batch, c.ISA, true
	if err := j.run(c, 1, 1); err != nil {
		return err
	}
	if c.Traced() {
		c.Describe("batch", fmt.Sprintf("%d items", batch.Len()), 0)
	}
	workers := 1
	if mode == LockFree {
		workers = min(c.Workers(j.cost, 0), j.parts)
	}
	if err := c.Reserve(workers, j.scratchBytes); err != nil {
		return err
	}
	j.checking = false
	return j.run(c, j.parts, workers)
}

// A place is an update of an item.
type place struct{ item, update int }

// A job goes over a batch twice. The first pass checks it, and cuts it into parts of like cost.
type job struct {
	batch    Batch
	isa      kernel.ISA
	checking bool
	refusal  atomic.Pointer[error]

	cost, scratchBytes int
	parts              int
	starts             [1025]place // of each part, and the end of the last
}

// A desk is what a worker needs for one part.
type desk struct {
	binding
	pace
}

var (
	jobs  pool.Recycler[job]
	desks pool.ByWorker[desk]
)

func (j *job) recycle() {
	j.batch = nil
	j.refusal.Store(nil)
	jobs.Put(j)
}

func (j *job) run(c *pool.Call, tasks, workers int) error {
	err := c.RunInOrder(j, tasks, workers)
	if refusal := j.refusal.Load(); err == nil && refusal != nil {
		return *refusal
	}
	return err
}

func (j *job) Do(w *pool.Worker, part int) {
	d := desks.Of(w).Get()
	defer func() {
		*d = desk{}
		desks.Of(w).Put(d)
	}()
	d.worker = w
	if j.checking {
		j.check(&d.pace, &d.binding)
	} else if j.refusal.Load() == nil {
		j.carryOut(&d.pace, &d.binding, j.starts[part], j.starts[part+1])
	}
}

// refuse records an error. update is −1 if the fault lies with the whole item.
func (j *job) refuse(b *binding, item, update int, cause error) {
	where := fmt.Sprintf("item %d (%v)", item, b.op)
	if update >= 0 && b.counter != 0 {
		where += fmt.Sprintf(", update %d", update)
	}
	err := status.Errorf(status.Of(cause), "%s: %v", where, cause)
	j.refusal.CompareAndSwap(nil, &err)
}

func (j *job) check(p *pace, b *binding) {
	j.cost, j.scratchBytes, j.parts, j.starts[0] = 0, 0, 1, place{}
	items, partCost, sinceCut := j.batch.Len(), 1<<17, 0
	for item := range items {
		if err := b.bind(j.batch, item); err != nil {
			j.refuse(b, item, -1, err)
			return
		}
		j.scratchBytes = max(j.scratchBytes, b.scratchBytes(j.isa))
		d, u, cost, values := decoder{binding: b}, update{}, b.cost(), b.rows()
		d.checkNoise()
		for i := range b.updates {
			if err := d.decode(i, &u); err != nil {
				j.refuse(b, item, i, err)
				return
			}
			if sinceCut >= partCost {
				if j.parts == len(j.starts)-1 {
					j.mergeParts()
					partCost = min(2*partCost, hugeCost)
				}
				j.starts[j.parts], sinceCut = place{item, i}, 0
				j.parts++
			}
			sinceCut, j.cost = sinceCut+cost, min(j.cost+cost, hugeCost)
			if p.stopped(values * costOfRow) {
				return
			}
		}
		if p.stopped(costOfItem) {
			return
		}
	}
	j.starts[j.parts] = place{items, 0}
}

func (j *job) mergeParts() {
	j.parts /= 2
	for i := range j.parts {
		j.starts[i] = j.starts[2*i]
	}
}

func (j *job) carryOut(p *pace, b *binding, from, to place) {
	for ; from.item < to.item || from.update < to.update && from.item == to.item; from = (place{from.item + 1, 0}) {
		update, err := -1, b.bind(j.batch, from.item)
		end := b.updates
		if from.item == to.item {
			end = min(end, to.update)
		}
		if err == nil && b.dtype == core.Float32 {
			update, err = apply[float32](j.isa, p, b, from.update, end)
		} else if err == nil {
			update, err = apply[float64](j.isa, p, b, from.update, end)
		}
		if err != nil {
			j.refuse(b, from.item, update, err)
		}
		if err != nil || p.stopped(costOfItem) {
			return
		}
	}
}

// Costs count elements of a cheap op such as add.
const (
	costOfRow  = 32
	costOfItem = 512
	hugeCost   = 1 << 52
)

// product is a·b, or hugeCost if that is less. As a size in bytes, hugeCost cannot be allocated.
func product(a, b int) int {
	if high, low := bits.Mul64(uint64(a), uint64(b)); high == 0 && low < hugeCost {
		return int(low)
	}
	return hugeCost
}

// rows is the most rows that an update touches.
func (b *binding) rows() int {
	return min(3+b.negative+b.listLength(Context)+b.listLength(Points), hugeCost)
}

func (b *binding) listLength(name Name) int {
	if !b.given.has(name) {
		return 0
	}
	return b.arguments[name].width
}

func (b *binding) cost() int {
	if c := &b.arguments[C]; b.op == Gemm {
		return product(c.height*c.width, 1+b.width/8) + costOfRow
	}
	return product(b.rows(), b.width+costOfRow)
}

// A pace counts a worker's work, and looks at the clock only now and then.
type pace struct {
	worker *pool.Worker
	work   int
	halted bool
}

func (p *pace) stopped(work int) bool {
	if p.work += work; p.work >= 1<<18 {
		p.work, p.halted = 0, p.worker.Stopped()
	}
	return p.halted
}
