package main

import (
	"cmp"
	"fmt"
	"strings"

	"ndops/native/_gen/catalogue"
	"ndops/native/_gen/emit"
	"ndops/native/op"
)

// pythonForms holds each family's signature and body. % marks the place of the op's parameters.
var pythonForms = map[op.Family]struct{ signature, body, doc string }{
	op.Transform: {"x: ArrayLike%, out: Array | None = None", "elementwise(#, %, None, x, out)",
		"Elementwise. `out` may be `x`."},
	op.Binary: {"x: ArrayLike, y: ArrayLike%, out: Array | None = None", "elementwise(#, %, None, x, y, out)",
		"Elementwise, with NumPy's broadcasting and promotion. `out` may be an input."},
	op.AlongAxes: {"x: ArrayLike, axis: Axis = -1%, out: Array | None = None", `along(#, %, axis, None, "K", False, x, out)`,
		"Along `axis`: an int, a tuple, or None for the whole array."},
	op.Reduce: {"x: ArrayLike%, axis: Axis = None, *, dtype: DTypeLike | None = None, keepdims: bool = False, out: Array | None = None",
		"reduce(#, %, axis, dtype, keepdims, x, out)", "Along `axis`: an int, a tuple, or None for the whole array."},
	op.IndexReduce: {"x: ArrayLike%, axis: Axis = None, *, keepdims: bool = False, out: Array | None = None",
		"reduce(#, %, axis, None, keepdims, x, out)", "Along `axis`. With a tuple or None, the position counts through those axes in C order."},
	op.SummaryStats: {"x: ArrayLike, axis: Axis = None, *%, dtype: DTypeLike | None = None, keepdims: bool = False, out: Array | None = None",
		"reduce(#, %, axis, dtype, keepdims, x, out)", "Along `axis`: an int, a tuple, or None for the whole array."},
}

func writePython(ops []catalogue.Op) {
	var table, functions strings.Builder
	var names []string
	for _, o := range ops {
		fmt.Fprintf(&table, "    %q: Op(%d, %q),\n", o.Name, o.Number, o.Family)
		form, found := pythonForms[o.Family]
		if o.OwnPython || !found {
			continue
		}
		var declared, packed string
		for _, p := range o.Params {
			declared += fmt.Sprintf(", %s: float", p.Name)
			if !p.Required {
				declared += fmt.Sprintf(" = %v", p.Default)
			}
			packed += fmt.Sprintf(" + number(%s, %[1]q)", p.Name)
		}
		body := strings.NewReplacer("#", fmt.Sprint(o.Number), "%", cmp.Or(strings.TrimPrefix(packed, " + "), `b""`)).Replace(form.body)
		fmt.Fprintf(&functions, "\n\ndef %s(%s) -> Any:\n    \"\"\"%s.\n\n    %s\n    \"\"\"\n    return %s\n",
			o.Name, strings.Replace(form.signature, "%", declared, 1), o.Doc, form.doc, body)
		names = append(names, fmt.Sprintf("    %q,\n", o.Name))
	}
	head := "# " + emit.Mark + "\n# ruff: noqa: E501\n# fmt: off\n"
	emit.File("python/ndops/_binding/generated_ops.py", "# "+emit.Mark+"\n"+`"""The number and family of each op."""

from typing import NamedTuple


class Op(NamedTuple):
    number: int
    family: str


OPS = {
`+table.String()+"}\n")
	emit.File("python/ndops/_ops/generated.py", head+`"""A function for each op of the catalogue that needs no more than its family's."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._dispatch.elementwise import elementwise
from .._dispatch.reduce import along, reduce
from .._operands.numbers import number

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

    from .._dispatch.reduce import Axis
    from .._operands import Array

__all__ = [
`+strings.Join(names, "")+"]\n"+functions.String())
}
