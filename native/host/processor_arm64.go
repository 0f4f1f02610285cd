package host

const (
	DefaultFloats  FloatMode = 0
	FlushingFloats FloatMode = 1 << 24 // the bit FZ
)

func swapFloatMode(mode FloatMode) (before FloatMode)

func relax()

// publishCode makes the instruction cache see what was written to pages.
//
//go:noescape
func publishCode(pages []byte)
