package draw

import (
	"unsafe"

	"ndops/native/kernel"
	"ndops/native/kernel/generated/array"
	"ndops/native/kernel/move"
	"ndops/native/kernel/philox"
	"ndops/native/memory"
	"ndops/native/op"
)

// A worker's buffers. Those that come in threes are named by their first.
const (
	resultBuffer = iota
	stagingBuffer
	positionBuffer
	pairBuffer
	candidateBuffer
	refusedBuffer
	pendingBuffer
	wordBuffer
	argumentBuffer = wordBuffer + 3
	derivedBuffer  = argumentBuffer + 3
	compactBuffer  = derivedBuffer + 3
	bufferCount    = compactBuffer + 3
)

// bufferBytes leaves room for a vector of constants, and for the words that random.Words writes past its end.
func (s *sweep) bufferBytes() int {
	return memory.Align(s.capacity*max(8, s.job.z.DType.Size()) + 4*philox.Granule + kernel.VectorBytes)
}

// An operand is a kernel's view of a tile: contiguous elements, or with step 0 one value that fills a vector.
type operand struct {
	address uintptr
	step    int
}

func elements[T any](o operand, n int) []T { return unsafe.Slice((*T)(kernel.Pointer(o.address)), n) }

// at is element i, whether or not the operand is a constant.
func at[T any](o operand, i int) T { return *(*T)(kernel.Pointer(o.address + uintptr(i*o.step))) }

// A block is one worker's tile.
type block struct {
	*job
	sweep *sweep
	isa   kernel.ISA
	args  kernel.Args

	scratch     uintptr
	bufferBytes int
	warm        bool // an earlier tile has left the constants in the buffers

	origins       [operandCount]int
	rows, columns int
	n             int
	loaded        [maxArguments]operand
	result        op.DType
	out           operand    // where the draws may go: the output itself if that needs no further step
	ahead         [2]uintptr // memory for the cipher to prefetch, or 0
	refusal       error

	_ [64]byte // workers write their blocks side by side
}

func (b *block) begin(s *sweep, scratch []byte) {
	b.job, b.sweep, b.isa, b.warm = s.job, s, s.job.call.ISA, false
	b.scratch, b.bufferBytes = uintptr(unsafe.Pointer(&scratch[0])), s.bufferBytes()
	b.result, b.ahead = s.job.resultType(), [2]uintptr{}
}

func (b *block) buffer(index, size int) operand {
	return operand{b.scratch + uintptr(index*b.bufferBytes), size}
}

// apply runs a map over n elements.
func (b *block) apply(k *kernel.Kernel, n int, operands ...operand) {
	b.args.N = n
	for i, o := range operands {
		b.args.Data[i], b.args.Step[i] = o.address, o.step
	}
	k.Run(b.isa, &b.args)
}

// locate moves to a tile, and loads its arguments.
func (b *block) locate(tile int) {
	s := b.sweep
	copy(b.origins[:], s.loop.Origins[:])
	extents := [2]int{s.loop.Dims[s.dims[0]].Len, s.loop.Dims[s.dims[1]].Len}
	s.grid.Locate(tile, b.origins[:], s.dims, &extents)
	b.columns, b.rows, b.n = extents[0], extents[1], extents[0]*extents[1]
	for i, t := range s.types {
		switch {
		case t == 0 || s.constant[i] && b.warm:
		case s.constant[i]:
			b.loaded[i] = b.load(i, 1, kernel.VectorBytes/t.Size())
			b.loaded[i].step = 0
		default:
			b.loaded[i] = b.load(i, b.rows, b.columns)
		}
	}
}

// place is where an operand of the loop has its part of the tile.
func (b *block) place(index int) move.Block {
	dims := &b.sweep.loop.Dims
	return move.Block{Address: uintptr(b.origins[index]), Col: dims[b.sweep.dims[0]].Strides[index], Row: dims[b.sweep.dims[1]].Strides[index]}
}

func (o operand) matrix(columns int) move.Block {
	return move.Block{Address: o.address, Row: columns * o.step, Col: o.step}
}

func contiguous(place move.Block, size, rows, columns int) bool {
	return (columns == 1 || place.Col == size) && (rows == 1 || place.Row == columns*size)
}

// load makes an argument contiguous, in the wanted dtype.
func (b *block) load(i, rows, columns int) operand {
	place, from, to := b.place(firstArgument+i), b.arguments[i].DType, b.sweep.types[i]
	source, target := operand{place.Address, from.Size()}, b.buffer(argumentBuffer+i, to.Size())
	if !contiguous(place, source.step, rows, columns) {
		if source = target; from != to {
			source = b.buffer(stagingBuffer, from.Size())
		}
		move.Copy(b.isa, source.step, source.matrix(columns), place, rows, columns)
	}
	if from == to {
		return source
	}
	b.apply(&array.Casts[from][to], rows*columns, source, target)
	return target
}

// derive computes parameters of the given sizes from the arguments: once, if those are constants.
func (b *block) derive(k *kernel.Kernel, from []operand, sizes ...int) (derived [3]operand) {
	var all [kernel.MaxData]operand
	constant := true
	for i, o := range from {
		all[i], constant = o, constant && o.step == 0
	}
	for i, size := range sizes {
		all[len(from)+i] = b.buffer(derivedBuffer+i, size)
		if derived[i] = all[len(from)+i]; constant {
			derived[i].step = 0
		}
	}
	if !constant {
		b.apply(k, b.n, all[:len(from)+len(sizes)]...)
	} else if !b.warm {
		b.apply(k, kernel.VectorBytes/4, all[:len(from)+len(sizes)]...)
	}
	return derived
}

func (b *block) check() { b.refusal = b.recipe.check(b) }

// draw runs the recipe, and converts and scatters its draws as the output needs.
func (b *block) draw() {
	place, t := b.place(outputOperand), b.z.DType
	z, dense := operand{place.Address, t.Size()}, contiguous(place, t.Size(), b.rows, b.columns)
	b.out, b.ahead = b.buffer(resultBuffer, b.result.Size()), [2]uintptr{}
	if dense {
		if b.ahead[0] = z.address; b.result == t {
			b.out = z
		}
	}
	if x := b.loaded[0]; b.sweep.types[0] != 0 && x.step != 0 {
		b.ahead[1] = x.address
	}
	drawn := b.recipe.draw(b)
	if b.result != t {
		converted := z
		if !dense {
			converted = b.buffer(stagingBuffer, z.step)
		}
		b.apply(&array.Casts[b.result][t], b.n, drawn, converted)
		drawn = converted
	}
	if drawn != z {
		move.Copy(b.isa, z.step, place, drawn.matrix(b.columns), b.rows, b.columns)
	}
}
