package kernel

import "unsafe"

// A Kernel is one routine, indexed by instruction set. Where a set has no form of its own, the entry is its fallback's.
//
// Kernels see contiguous runs of any length, with element alignment. They touch nothing outside
// them, allocate nothing and validate nothing. There are three shapes:
//
//	map:        for i < N:              outputs[i] = f(inputs[i])
//	inner fold: for r < Rows, i < N:    state[r] = step(state[r], inputs[r][i])
//	outer fold: for r < Rows, i < N:    state[Lane+i] = step(state[Lane+i], inputs[r][i])
type Kernel [ISACount]func(*Args)

// Args are the arguments of a Kernel, which leaves them as they were. They escape, so a caller
// that must not allocate keeps them in scratch or in a pooled value.
type Args struct {
	N, Rows int
	// Data holds the addresses of the inputs, and of a map's outputs. An output may be exactly an input.
	Data [MaxData]uintptr
	// Step is, for a map, the bytes between elements: the element's size, or 0 for an input that is
	// one value repeated over VectorBytes. For a fold it is the bytes between rows.
	Step [MaxData]int
	// State holds a reduction's running values; Other is a second state that a merge reads.
	State, Other State
	// Scalars are values that all elements share, each in the low bytes of its word.
	Scalars [8]uint64
	// First is the position of the first element, for formulas that ask where they are.
	First int
	// Lane is where in the state an outer fold starts.
	Lane int
	// Left is where a SIMD map that met a hard argument notes how many elements it has not done.
	Left int
	// Ahead is a hint for each of Data: how many bytes past the current element a kernel may prefetch.
	// A fold uses the first for all its inputs.
	Ahead [MaxData]int
}

const (
	// MaxData bounds the inputs and outputs of one kernel.
	MaxData = 8
	// VectorBytes is the widest vector of any instruction set.
	VectorBytes = 64
	// SlotBytes is the distance between the slots of a State. A slot holds SlotLanes values of
	// 8 bytes, and padding that lets a kernel use whole vectors from any lane.
	SlotBytes = SlotLanes*8 + 2*VectorBytes
	// SlotLanes is the number of reductions, with values of up to 8 bytes, that a State holds side by side.
	SlotLanes = 1024
)

// A State is the address of consecutive slots. Each slot is an array with one value per reduction.
type State uintptr

// At points to a byte within a slot.
func (s State) At(slot, offset int) unsafe.Pointer {
	return Pointer(uintptr(s) + uintptr(slot*SlotBytes+offset))
}

// Pointer turns an address into a pointer. Addresses are kept as integers because loops step past
// their arrays; the memory is off the Go heap, or is kept alive and in place by the caller.
func Pointer(address uintptr) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&address)) }

// Run runs the kernel's entry for isa.
func (k *Kernel) Run(isa ISA, a *Args) {
	f := k[isa]
	if f(a); a.Left != 0 {
		k.finish(f, a)
	}
}

// RunRows runs the kernel on each of some rows, moving each of Data on by its step.
func (k *Kernel) RunRows(isa ISA, a *Args, rows int, steps *[MaxData]int) {
	for f := k[isa]; rows > 0; rows-- {
		if f(a); a.Left != 0 {
			k.finish(f, a)
		}
		// Most maps have up to three operands, and a loop over them would cost as much as a short row.
		a.Data[0] += uintptr(steps[0])
		a.Data[1] += uintptr(steps[1])
		a.Data[2] += uintptr(steps[2])
		if steps[3]|steps[4]|steps[5]|steps[6]|steps[7] != 0 {
			for i := 3; i < MaxData; i++ {
				a.Data[i] += uintptr(steps[i])
			}
		}
	}
}

// finish completes a map that stopped at a hard argument: the portable entry takes a few elements,
// and then the fast one goes on.
func (k *Kernel) finish(fast func(*Args), a *Args) {
	const few = 16
	original := *a
	skip := func(elements int) {
		for i := range a.Data {
			a.Data[i] += uintptr(elements * a.Step[i])
		}
		a.First += elements
	}
	for a.Left != 0 {
		left := a.Left
		skip(a.N - left)
		a.N, a.Left = min(left, few), 0
		k[Portable](a)
		skip(a.N)
		a.N = left - a.N
		fast(a)
	}
	*a = original
	a.Left = 0
}
