"""Elementwise values that are not stored, but computed within each program that needs them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..._binding.generated_ops import OPS
from ..._operands import DType
from ..steps import CONVERT, Shape, View, broadcast_shapes

# What an op costs, in additions. Reading an array counts as one.
_CHEAP = """abs absolute negative square add subtract multiply maximum minimum where clip astype copyto relu floor ceil
    equal not_equal less less_equal greater greater_equal logical_and logical_or logical_not bitwise_and bitwise_or"""
_COSTS = {OPS[name].number: 1 for name in _CHEAP.split() if name in OPS}
_COSTS |= {OPS[name].number: 4 for name in ("divide", "reciprocal", "sqrt")}
_OTHER_COST = 14


class Expression:
    """A view to load, or an op of other expressions. Where it only repeats, its shape has length 1."""

    __slots__ = ("args", "arrays", "cost", "dtype", "length", "loads", "op", "params", "shape", "size", "view")

    view: View | None
    op: int
    params: bytes
    args: Sequence[Expression]
    dtype: DType
    shape: Shape
    size: int
    loads: frozenset[View]
    arrays: frozenset[View | Expression]  # that a pass goes through: the library also stores what is broadcast
    length: int  # at least the number of its ops
    cost: int  # for each element


def load(view: View) -> Expression:
    e = Expression()
    e.view = view = view.without_repeats()
    e.dtype, e.shape, e.size, e.loads = view.dtype, view.shape, math.prod(view.shape), frozenset((view,))
    e.arrays, e.length, e.cost = (frozenset(), 0, 0) if e.size == 1 else (e.loads, 0, 1)
    return e


def apply(op: int, params: bytes, args: Sequence[Expression], dtype: DType) -> Expression:
    if op == CONVERT and args[0].dtype == dtype:
        return args[0]
    e = Expression()
    e.view, e.op, e.params, e.args, e.dtype = None, op, params, args, dtype
    e.shape = broadcast_shapes([arg.shape for arg in args])
    e.size = size = math.prod(e.shape)
    e.loads, e.arrays, e.length, e.cost = args[0].loads, args[0].arrays, 1, _COSTS.get(op, _OTHER_COST)
    for i, arg in enumerate(args):
        if i:
            if arg in args[:i]:
                continue
            e.loads |= arg.loads
            e.arrays |= arg.arrays
        e.length += arg.length
        if arg.size == size:
            e.cost += arg.cost
        elif arg.view is None and arg.size > 1:
            e.arrays |= {arg}
    return e


class Selection(NamedTuple):
    """Which elements of an array a view shows: index i of the view is `start + Σ i[d]·moves[d]` in the array."""

    shape: Shape
    start: Sequence[int]
    moves: Sequence[Sequence[int]]


def selection(whole: View, part: View) -> Selection | None:
    """How a view picks from a dense array in the same buffer, or None if it runs across the array's dimensions."""
    if part.dtype != whole.dtype or not part.size:
        return None
    dims = [dim for dim in whole.order() if whole.strides[dim]]

    def index_at(offset: int) -> list[int] | None:
        index = [0] * len(whole.shape)
        for dim in dims:
            index[dim], offset = divmod(offset, whole.strides[dim])
        return None if offset else index

    if (start := index_at(part.offset)) is None:
        return None
    moves = []
    for stride in part.strides:
        if (neighbour := index_at(part.offset + stride)) is None:
            return None
        moves.append([there - here for there, here in zip(neighbour, start, strict=True)])
    for dim, length in enumerate(whole.shape):
        reaches = [move[dim] * (n - 1) for move, n in zip(moves, part.shape, strict=True)]
        if start[dim] + sum(r for r in reaches if r < 0) < 0 or start[dim] + sum(r for r in reaches if r > 0) >= length:
            return None
    return Selection(part.shape, start, moves)


def select_view(view: View, picked: Selection) -> View:
    """The same choice from an operand that broadcasts to the array."""
    strides = ((0,) * len(picked.start) + view.strides)[len(view.strides) :]
    offset = view.offset + sum(map(int.__mul__, picked.start, strides))
    moved = tuple([sum(map(int.__mul__, move, strides)) for move in picked.moves])
    return View(view.buffer, offset, picked.shape, moved, view.dtype)


def select(e: Expression, picked: Selection, done: dict[Expression, Expression]) -> Expression:
    """Part of an elementwise result is the op of the same parts of its operands."""
    if not e.shape:
        return e
    if e not in done:
        if e.view is not None:
            done[e] = load(select_view(e.view, picked))
        else:
            done[e] = apply(e.op, e.params, [select(arg, picked, done) for arg in e.args], e.dtype)
    return done[e]
