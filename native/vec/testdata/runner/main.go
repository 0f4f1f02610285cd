// Command runner prints the output of the kernels that a test adds to it.
package main

import (
	"bytes"
	"os"
	"unsafe"
)

// These are global, so that they are not on a stack that could move.
var in, out []byte

func run(kernel func(in, out uintptr), input string, outputBytes int) {
	const untouched = 0xa5
	in, out = []byte(input), bytes.Repeat([]byte{untouched}, outputBytes)
	kernel(uintptr(unsafe.Pointer(&in[0])), uintptr(unsafe.Pointer(&out[0])))
	os.Stdout.Write(out)
}

func main() {}
