package jit

import (
	"errors"
	"math"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"ndops/native/env"
	"ndops/native/host"
	"ndops/native/kernel"
	"ndops/native/pool"
	"ndops/native/vec"
	"ndops/native/vec/loop"
)

// The cache holds at most so many descriptions, and so many bytes of code. Past either, it drops the least recently used.
const (
	maxEntries   = 1024
	maxCodeBytes = 16 << 20
)

// A Loop is the compiled form of some steps. It stays in memory until each holder has released it.
type Loop struct {
	routine *Routine
	// MayStop says that some arguments are too hard for it.
	MayStop bool
	holders atomic.Int32 // the cache is one of them
}

// Run goes through a block, and reports whether it got to the end. Scratch is the address of ScratchBytes,
// and a multiple of kernel.VectorBytes.
func (l *Loop) Run(scratch uintptr, a *loop.ChainArgs) (done bool) {
	return l.routine.Call(scratch, uintptr(unsafe.Pointer(a)), 0, 0) == 0
}

// ScratchBytes is the space that a run needs.
func (l *Loop) ScratchBytes() int { return l.routine.ScratchBytes }

// Hold takes another hold on a loop that Find once gave, and reports whether the loop was still there.
func (l *Loop) Hold() bool {
	for holders := l.holders.Load(); holders > 0; holders = l.holders.Load() {
		if l.holders.CompareAndSwap(holders, holders+1) {
			return true
		}
	}
	return false
}

// Release gives up a hold.
func (l *Loop) Release() {
	if l.holders.Add(-1) == 0 {
		l.routine.Free()
	}
}

// An entry is what the cache knows of some steps.
type entry struct {
	loop    *Loop
	settled bool // it has been compiled, or cannot be
	work    int  // that has been done without it
	used    uint64
}

type key struct {
	isa   kernel.ISA
	steps string
}

var (
	cache struct {
		sync.Mutex
		entries   map[key]*entry
		codeBytes int
		clock     uint64
	}
	// compiling lets one caller compile at a time, while the others find what is there.
	compiling sync.Mutex
	// refused says that the system gives no executable memory.
	refused atomic.Bool
)

// Available reports whether Find may give loops for an instruction set.
func Available(isa kernel.ISA) bool {
	return host.RecoversInNewCode && isa.Target().Encode != nil && env.Compile.On() && !refused.Load()
}

// Worthwhile is the work, in additions, that takes several times as long as compiling a short loop does.
const Worthwhile = 1 << 23

// Find gives a hold on the loop for some steps, or nil if there is none. The caller is about to do so much work
// with them, and they are compiled once the work of all such calls is Worthwhile.
func Find(call *pool.Call, steps []Step, work int) *Loop {
	k := key{call.ISA, unsafe.String((*byte)(unsafe.Pointer(&steps[0])), len(steps)*int(unsafe.Sizeof(Step{})))}
	if l, due := lookUp(k, work); !due {
		return l
	}
	compiling.Lock()
	defer compiling.Unlock()
	l, due := lookUp(k, Worthwhile) // another caller may have come first
	// Compiling fills the Go heap. The runtime aborts if it then has no room to grow that, or for its collector's threads.
	if due && host.RoomForThreads(2) {
		var err error
		call.InDefaultMode(func() { l, err = compile(call.ISA.Target(), steps) })
		if errors.Is(err, os.ErrPermission) {
			refused.Store(true)
		}
		if err == nil || errors.Is(err, vec.ErrDeclined) { // a lack of memory may pass
			settle(k, l)
		}
	}
	return l
}

func compile(target *vec.Target, steps []Step) (*Loop, error) {
	chain := chainOf(target, steps)
	code, err := vec.Compile(chain.Kernel, target, target.Encode)
	if err != nil {
		return nil, err
	}
	routine, err := Load(code)
	if err != nil {
		return nil, err
	}
	l := &Loop{routine: routine, MayStop: chain.MayStop}
	l.holders.Store(1)
	return l, nil
}

// lookUp holds the loop of a key, or else reports whether it is time to compile one.
func lookUp(k key, work int) (l *Loop, due bool) {
	cache.Lock()
	defer cache.Unlock()
	e := touch(k)
	if e.loop != nil {
		e.loop.holders.Add(1)
	}
	e.work = min(e.work+min(work, Worthwhile), Worthwhile)
	return e.loop, !e.settled && e.work == Worthwhile
}

// settle records the outcome of compiling.
func settle(k key, l *Loop) {
	cache.Lock()
	defer cache.Unlock()
	e := touch(k)
	if e.loop, e.settled = l, true; l != nil {
		l.holders.Add(1)
		cache.codeBytes += l.bytes()
		evict()
	}
}

// bytes is the size of the loop's code.
func (l *Loop) bytes() int { return len(l.routine.pages) }

// touch finds or makes the entry of a key, whose text is the caller's memory.
func touch(k key) *entry {
	cache.clock++
	e := cache.entries[k]
	if e != nil {
		e.used = cache.clock
		return e
	}
	if cache.entries == nil {
		cache.entries = map[key]*entry{}
	}
	e = &entry{used: cache.clock}
	cache.entries[key{k.isa, strings.Clone(k.steps)}] = e
	evict()
	return e
}

func evict() {
	for len(cache.entries) > maxEntries || cache.codeBytes > maxCodeBytes {
		oldest, used := key{}, uint64(math.MaxUint64)
		for k, e := range cache.entries {
			if e.used < used {
				oldest, used = k, e.used
			}
		}
		if l := cache.entries[oldest].loop; l != nil {
			cache.codeBytes -= l.bytes()
			l.Release()
		}
		delete(cache.entries, oldest)
	}
}
