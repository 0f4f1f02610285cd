package main

import (
	"cmp"
	"fmt"
	"strings"

	"ndops/native/_gen/emit"
	"ndops/native/catalogue"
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

const pythonFunction = `

@hide_refused
def %s(%s, **refused: None) -> Any:
    """%s.

    %s
    """
    if refused:
        refuse_keywords(%[1]q, refused%[5]s)
    return %s
`

func truthInputs(o catalogue.Op) int {
	switch {
	case o.Traits&op.Logical != 0:
		return o.Family.Inputs()
	case o.Traits&(op.Selects|op.TestsFirst|op.TestsLast) == op.Selects:
		return 1
	}
	return 0
}

// writePythonDTypes writes out the rules of package op that Python needs before it can call the library.
func writePythonDTypes() {
	var rows strings.Builder
	for _, t := range op.ByWidth {
		fmt.Fprintf(&rows, "    %q: Info(%d, %d, {int: %q, float: %q, complex: %q}),\n", t, op.Flags(t), op.KindOf(t),
			op.Weak(op.KindInt, t), op.Weak(op.KindFloat, t), op.Weak(op.KindComplex, t))
	}
	emit.File("python/ndops/_binding/generated_dtypes.py", "# "+emit.Mark+"\n"+`"""What native/op says of each dtype."""

from typing import NamedTuple


class Info(NamedTuple):
    flags: int  # its word in shape-info
    kind: int  # a result may be stored in a dtype of its own kind or a higher one
    weak: dict[type, str]  # the dtype that each type of Python number takes beside it


DTYPES = {
`+rows.String()+"}\n")
}

func writePython(ops []catalogue.Op) {
	var table, truths, functions, aliases strings.Builder
	var names []string
	for _, o := range ops {
		fmt.Fprintf(&table, "    %q: Op(%d, %q),\n", o.Name, o.Number, o.Family)
		if count := truthInputs(o); count > 0 {
			fmt.Fprintf(&truths, "    %d: %d,  # %s\n", o.Number, count, o.Name)
		}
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
		reduces := ""
		if strings.HasPrefix(body, "reduce(") {
			reduces = ", reduces=True"
		}
		fmt.Fprintf(&functions, pythonFunction, o.Name, strings.Replace(form.signature, "%", declared, 1), o.Doc, form.doc, reduces, body)
		names = append(names, fmt.Sprintf("    %q,\n", o.Name))
		for _, alias := range o.Aliases {
			fmt.Fprintf(&aliases, "%s = %s\n", alias, o.Name)
			names = append(names, fmt.Sprintf("    %q,\n", alias))
		}
	}
	head := "# " + emit.Mark + "\n# ruff: noqa: E501\n# fmt: off\n"
	emit.File("python/ndops/_binding/generated_ops.py", "# "+emit.Mark+"\n"+`"""The number and family of each op."""

from typing import NamedTuple


class Op(NamedTuple):
    number: int
    family: str


OPS = {
`+table.String()+`}

# By op number: how many of the first inputs count only as true or false. They have no part in the common dtype.
TRUTH_INPUTS = {
`+truths.String()+"}\n")
	writePythonDTypes()
	emit.File("python/ndops/_ops/generated.py", head+`"""A function for each op of the catalogue that needs no more than its family's."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._dispatch.elementwise import elementwise
from .._dispatch.keywords import hide_refused, refuse_keywords
from .._dispatch.reduce import along, reduce
from .._operands.numbers import number

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

    from .._dispatch.reduce import Axis
    from .._operands import Array

__all__ = [
`+strings.Join(names, "")+"]\n"+functions.String()+"\n\n"+aliases.String())
}
