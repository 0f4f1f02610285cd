//go:build !amd64 && !arm64

package host

// Other processors keep the mode that they have.
const DefaultFloats, FlushingFloats FloatMode = 0, 0

func swapFloatMode(FloatMode) FloatMode { return DefaultFloats }

func relax() {}

func publishCode([]byte) {}
