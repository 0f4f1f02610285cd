package engine

import "ndops/native/pool"

// Describe tells the log and the profile what a traced call reads and writes.
func Describe(call *pool.Call, kernel string, output Array, inputs ...Array) {
	text, bytes := "", output.Len()*output.DType.Size()
	for _, a := range inputs {
		text, bytes = text+a.String()+" ", bytes+a.Len()*a.DType.Size()
	}
	call.Describe(kernel, text+"-> "+output.String(), bytes)
}
