//go:build amd64 || arm64

package pool

// setDefaultFloatMode makes this thread round to nearest, keep subnormals and mask all traps.
func setDefaultFloatMode()

// relax tells the processor that this is a spin loop.
func relax()
