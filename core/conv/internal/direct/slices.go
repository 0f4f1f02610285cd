package direct

import (
	"ndops/core/internal/ints"
	"ndops/native/kernel/conv/abi"
	"ndops/native/pool"
)

// A filter gradient sums over the whole batch. To spread that over workers, its blocks are cut into
// slices whose sums are kept apart and then added in order. The cut depends on shapes alone.
type slices struct {
	machine
	dw       Filter
	blocks   cut
	partials uintptr    // a packed filter for each slice
	steps    []abi.Step // from the first slice to each other one
	terms    []abi.Term // one for each task of the merge
	merges   cut        // the inputs that a task of the merge takes
}

const (
	mostSlices     = 64
	partialsBudget = 8 << 20
)

// set cuts the blocks. A slice is worth its copy of the gradient if it multiplies each weight a few thousand times.
func (s *slices) set(c *pool.Call, m machine, dw Filter, blocks, pixels, tasksPerSlice int) error {
	*s = slices{machine: m, dw: dw}
	count := min(ints.CeilDiv(mostSlices, tasksPerSlice), partialsBudget/s.sliceBytes(), pixels/2048)
	if tasksPerSlice < 4 {
		count = max(count, min(4, pixels/256, partialsBudget/s.sliceBytes()))
	}
	s.blocks = cut{blocks, ints.CeilDiv(blocks, max(count, 1))}
	if s.blocks.count() == 1 {
		return nil
	}
	partials, err := c.Alloc(s.blocks.count() * s.sliceBytes())
	if err != nil {
		return err
	}
	s.partials = addressOf(partials)
	s.merges = cut{dw.Shape[1], balanced(dw.Shape[1], 16<<10/(s.sliceBytes()/dw.Shape[1]), 1)}
	if s.steps, err = shared[abi.Step](c, s.blocks.count()-1); err != nil {
		return err
	}
	for i := range s.steps {
		s.steps[i].B = (i + 1) * s.sliceBytes()
	}
	s.terms, err = shared[abi.Term](c, s.merges.count())
	return err
}

func (s *slices) sliceBytes() int { return s.dw.Groups * s.dw.elements() * s.size }

// target is where the sums of some blocks go.
func (s *slices) target(blocks interval) Filter {
	if s.partials == 0 {
		return s.dw
	}
	return s.dw.packed(s.partials+uintptr(blocks.first/s.blocks.size*s.sliceBytes()), s.size, s.dw.Groups*s.dw.Shape[0]*s.size)
}

func (s *slices) merge(c *pool.Call, workers int) error {
	if s.partials == 0 {
		return nil
	}
	return c.Run(s, s.merges.count(), workers)
}

// Do adds the slices for some inputs.
func (s *slices) Do(_ *pool.Worker, task int) {
	term := &s.terms[task]
	groups, outs, ins := interval{n: s.dw.Groups}, interval{n: s.dw.Shape[0]}, s.merges.take(&task)
	sum := s.target(interval{}).part(groups, outs, ins)
	*term = abi.Term{To: sum.Address, From: sum.Address, Factor: s.bits(1)}
	term.Steps, term.StepsEnd = bounds(s.steps)
	s.Axpy(addressOfValue(term), 1, sum.Groups*sum.elements())
	s.copyFilter(s.dw.part(groups, outs, ins), sum)
}

// zeroFilter is the gradient of a convolution that has no terms.
func (m *machine) zeroFilter(dw Filter) {
	if dw.elements() > 0 {
		m.copyFilter(dw, Filter{View: View{Address: zerosAddress()}})
	}
}
