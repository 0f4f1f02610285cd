package draw

import (
	"math/bits"
	"unsafe"

	"ndops/core/internal/engine"
	"ndops/core/internal/ints"
	"ndops/core/internal/matrix"
	"ndops/native/op"
	"ndops/native/pool"
	"ndops/native/status"
)

// A sample is the first steps of a shuffle of the numbers below n.
type sample struct {
	swaps
	result []int
	// places holds the number at each place. If the sample is sparse it is the result alone, and
	// those later places that a swap has reached are in moved.
	places []int
	moved  []movedNumber
	slots  [batchSwaps]int
}

// A movedNumber is an entry of a hash table. A place of 0 marks a free one, since that place is in the result.
type movedNumber struct{ place, number int }

var samples pool.Recycler[sample]

// CheckSample refuses an output that cannot take distinct numbers below n.
func CheckSample(n int, z *engine.Array) error {
	switch err := z.CheckOutput("the output"); {
	case err != nil:
		return err
	case !integers.has(z.DType):
		return status.Errorf(status.Type, "sample: the output must be %s, not %v", integers.name, z.DType)
	case z.Len() > n:
		return status.Errorf(status.Value, "sample: cannot take %d of %d values without replacement", z.Len(), n)
	case n > 0 && uint64(n-1) > greatest(z.DType):
		return status.Errorf(status.Value, "sample: %v cannot index %d values", z.DType, n)
	}
	return nil
}

// Sample fills z with distinct numbers below n, and takes a position for each.
func Sample(s Stream, n int, z engine.Array, o *pool.Options) (err error) {
	c := pool.Begin("sample", o)
	defer c.End(&err)
	if err := CheckSample(n, &z); err != nil || z.Len() == 0 {
		return err
	}
	if c.Traced() {
		engine.Describe(c, "sample", z)
	}
	numbers, k := z, z.Len()
	if !isList(&z) {
		if numbers, err = engine.Temporary(c, op.Int64, z.Shape); err != nil {
			return err
		}
	}
	j := samples.Get()
	defer j.release()
	j.result = unsafe.Slice((*int)(numbers.Data), k)
	switch j.places = j.result; {
	case n/8 > k:
		j.moved, err = pool.Make[movedNumber](c, 3*k)
	case n > k:
		j.places, err = pool.Make[int](c, n)
	}
	if err != nil {
		return err
	}
	j.isa, j.key, j.first, j.n = c.ISA, s.Key, s.take(uint64(k)), n
	longest := max(len(j.places), len(j.moved))
	if err := c.Run((*sampleStart)(j), ints.CeilDiv(longest, startedAtOnce), c.Workers(longest, 0)); err != nil {
		return err
	}
	if err := c.Run(j, 1, 1); err != nil || numbers.Data == z.Data {
		return err
	}
	return engine.Copy(c, z, numbers)
}

// isList reports whether z's elements have 8 bytes and follow each other in C order.
func isList(z *engine.Array) bool {
	for d, stride := len(z.Shape)-1, 1; d >= 0; d, stride = d-1, stride*z.Shape[d] {
		if z.Shape[d] > 1 && z.Strides[d] != stride {
			return false
		}
	}
	return z.DType.Size() == 8
}

func (j *sample) release() {
	j.result, j.places, j.moved = nil, nil, nil
	samples.Put(j)
}

// A sampleStart puts each number in its own place.
type sampleStart sample

const startedAtOnce = 1 << 18

func (j *sampleStart) Do(_ *pool.Worker, task int) {
	from := task * startedAtOnce
	places := stretch(j.places, from)
	for i := range places {
		places[i] = from + i
	}
	clear(stretch(j.moved, from))
}

func stretch[T any](list []T, from int) []T {
	return list[min(from, len(list)):min(from+startedAtOnce, len(list))]
}

func (j *sample) Do(w *pool.Worker, _ int) {
	j.each(w, len(j.result), batchSwaps, func(from int, partners []int) {
		if j.moved != nil {
			j.swapSparse(from, partners)
			return
		}
		j.exchange(matrix.Address(j.places), 8, 8, from, partners)
		if len(j.result) < j.n {
			copy(j.result[from:], j.places[from:][:len(partners)])
		}
	})
}

func (j *sample) swapSparse(from int, partners []int) {
	const golden = 0x9e3779b97f4a7c15
	slots, own := j.slots[:len(partners)], j.result[from:]
	for k, partner := range partners {
		slot, _ := bits.Mul64(uint64(partner)*golden, uint64(len(j.moved)))
		slots[k] = int(slot)
	}
	j.ahead(slots, matrix.Address(j.moved), 16, 16, func(k, end int) {
		for ; k < end; k++ {
			other := j.find(partners[k], slots[k])
			own[k], *other = *other, own[k]
		}
	})
}

// find is where a place's number is kept. In the hash table it looks from a slot on.
func (j *sample) find(place, slot int) *int {
	if place < len(j.places) {
		return &j.places[place]
	}
	for ; ; slot++ {
		if slot == len(j.moved) {
			slot = 0
		}
		entry := &j.moved[slot]
		if entry.place == 0 {
			*entry = movedNumber{place, place}
		}
		if entry.place == place {
			return &entry.number
		}
	}
}
