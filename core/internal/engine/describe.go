package engine

import (
	"fmt"
	"strings"

	"ndops/native/pool"
)

// Describe tells the log and the profile what a traced call reads and writes.
func Describe(call *pool.Call, kernel string, output Array, inputs ...Array) {
	text, bytes := "", output.Len()*output.DType.Size()
	for _, a := range inputs {
		text, bytes = text+a.String()+" ", bytes+a.Len()*a.DType.Size()
	}
	call.Describe(kernel, text+"-> "+output.String(), bytes)
}

// describe is Describe for a program.
func (p *Program) describe() {
	var text strings.Builder
	for _, o := range p.operands {
		if o.Data != nil {
			fmt.Fprint(&text, map[bool]string{true: " ", false: " -> "}[o.role == input], o.Array)
		}
	}
	p.call.Describe(p.driver, strings.TrimSpace(text.String()), p.bytes())
}
