// Package tape notes the kernel calls of a small op, so that C can repeat them on other arrays of the same layouts.
// Entering Go, checking the arguments and choosing the kernels take twice as long as all of NumPy's call.
//
// capi/tape.h has the same structs, and capi/tape.c plays them.
package tape

import (
	"strings"
	"sync/atomic"
	"unsafe"

	"ndops/native/env"
	"ndops/native/kernel"
	"ndops/native/pool"
)

const (
	// MaxOperands bounds the arrays of a call. The last is its output.
	MaxOperands = 4
	// MaxSteps bounds the length of a tape.
	MaxSteps = 12
	// ScratchBytes is the space that a tape may use.
	ScratchBytes = 64 << 10
)

// A Kind is what a step does.
type Kind int

const (
	Run     Kind = iota // calls a kernel
	RunLong             // calls a map's kernel twice, so that most of its last output is aligned
	Fill                // copies Scalars to Data[1]
	Repeat              // repeats the N bytes at Data[0] over a vector at Data[1]
	Gather              // copies Rows × N elements of Lane bytes from Data[0] to Data[1]. Step has their rows, then their columns.
	Expect              // gives up unless the N bytes at Data[0] are those of Scalars
)

// A Place is an offset into the scratch space, or into an operand.
type Place struct{ base, offset int }

// InScratch is a place in the scratch space.
func InScratch(offset int) Place { return Place{0, offset} }

// Operand is the first element of an operand.
func Operand(i int) Place { return Place{1 + i, 0} }

// A Step has offsets in Args.Data, and in Args.State one into the scratch space.
type Step struct {
	Kind   Kind
	Entry  uintptr // of the kernel's assembly
	Kernel uintptr
	Places int // how many of Args.Data it uses
	Bases  [kernel.MaxData]uint8
	Args   kernel.Args
}

// A Tape lies in C's memory. It has no steps if its call cannot be repeated.
type Tape struct {
	Operands  int
	Addresses [MaxOperands]uintptr // in the call that is recorded
	Bytes     [MaxOperands]int

	// It holds while the values at Settings are those of Seen and, if it heeds threads, Options.Threads is Threads.
	Settings              uintptr
	Seen                  [env.SettingCount]int64
	HeedsThreads, Threads int

	ISA         int
	Slow        int // enough so to let other Python threads run
	UsesScratch int
	Length      int
	Steps       [MaxSteps]Step
}

// One call at a time is recorded, and it is known by the address of its options.
var recording struct {
	options pool.Options
	tape    atomic.Pointer[Tape]
}

// Begin returns options like o that make a call write t. That call must end before the next Begin.
func Begin(t *Tape, o pool.Options) *pool.Options {
	t.Settings = uintptr(unsafe.Pointer(env.Current()))
	for s := range env.SettingCount {
		t.Seen[s] = s.Get()
	}
	t.HeedsThreads, t.Threads, t.ISA = 1, o.Threads, int(t.Seen[env.ISA])
	t.Slow, t.UsesScratch, t.Length = 0, 0, 0
	recording.options = o
	recording.tape.Store(t)
	return &recording.options
}

// For returns the tape that a call with these options should write, or nil.
func For(o *pool.Options) *Tape {
	if o != &recording.options || env.Watching() || env.FlushSubnormals.On() {
		return nil
	}
	return recording.tape.Load()
}

// Resume completes a map whose assembly has stopped at a hard argument.
func Resume(k *kernel.Kernel, isa kernel.ISA, a *kernel.Args) {
	whole, done := *a, a.N-a.Left
	for i := range a.Data {
		a.Data[i] += uintptr(done * a.Step[i])
	}
	a.N, a.Left = a.Left, 0
	k.Run(isa, a)
	*a = whole
	a.Left = 0
}

// Add appends a step that has no kernel, and reports whether it could.
func (t *Tape) Add(kind Kind, a *kernel.Args, places ...Place) bool {
	if t.Length == MaxSteps {
		return false
	}
	s := &t.Steps[t.Length]
	*s = Step{Kind: kind, Places: len(places), Args: *a}
	for i, place := range places {
		s.Bases[i], s.Args.Data[i] = uint8(place.base), uintptr(place.offset)
		if place.base == 0 {
			t.UsesScratch = 1
		}
	}
	if a.State != 0 {
		t.UsesScratch = 1
	}
	t.Length++
	return true
}

// Call appends a call of a kernel, and reports whether it could. Only generated assembly runs without Go's runtime.
func (t *Tape) Call(kind Kind, k *kernel.Kernel, a *kernel.Args, places ...Place) bool {
	f := k[t.ISA]
	entry, name := assemblyEntry(**(**uintptr)(unsafe.Pointer(&f)))
	if !strings.HasPrefix(name, "ndops/native/kernel/generated/") || !t.Add(kind, a, places...) {
		return false
	}
	s := &t.Steps[t.Length-1]
	s.Entry, s.Kernel = entry, uintptr(unsafe.Pointer(k))
	return true
}
