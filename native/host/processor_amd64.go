package host

const (
	DefaultFloats  FloatMode = 0x1f80
	FlushingFloats           = DefaultFloats | 1<<15 | 1<<6 // the bits FTZ and DAZ
)

func swapFloatMode(mode FloatMode) (before FloatMode)

func relax()

// publishCode has nothing to do, since the instruction cache sees every write.
func publishCode([]byte) {}
