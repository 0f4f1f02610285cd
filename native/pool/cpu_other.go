//go:build !amd64 && !arm64

package pool

func setDefaultFloatMode() {}

func relax() {}
