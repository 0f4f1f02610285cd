package host

const (
	DefaultFloats  FloatMode = 0
	FlushingFloats FloatMode = 1 << 24 // the bit FZ
)

func swapFloatMode(mode FloatMode) (before FloatMode)

func relax()
