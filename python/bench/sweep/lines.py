"""Draws of the ops along one axis: order statistics, windows, scans, groups and gathers."""

from __future__ import annotations

import random
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import ndops as nd

from .. import contests, peers
from ..cases import Call, Contest, close_to, peer, with_gaps
from ..groups.groups import grouping_peers
from ..groups.windows import on_one_line
from .operands import INTEGERS, MAIN, Drawn, Operand, log_uniform, operand

NUMBERS = MAIN * 8 + INTEGERS


def with_axis(r: random.Random, size: int, dtypes: list[str]) -> tuple[Operand, int]:
    x = operand(r, size, dtypes)
    return x, r.randrange(len(x.shape))


def with_bottleneck(name: str, *arguments: Any, **keywords: Any) -> dict[str, Call]:
    function = getattr(peer("bottleneck"), name, None)
    return {"bottleneck": lambda: function(*arguments, **keywords)} if function else {}


def order(r: random.Random, size: int) -> Drawn:
    name = r.choice(["sort", "sort", "argsort", "median", "nanmedian", "quantile"])
    x, axis = with_axis(r, min(size, 10**7), MAIN if name == "nanmedian" else NUMBERS)
    options: dict[str, Any] = {"argsort": {"stable": True}, "quantile": {"q": [0.1, 0.9]}}.get(name, {})

    def build() -> Contest:
        a = with_gaps(x.make(), 0.1) if name == "nanmedian" else x.make()
        ours, theirs = getattr(nd, name), getattr(np, name)
        rivals = {"numpy": lambda: theirs(a, axis=axis, **options), **with_bottleneck(name, a, axis)}
        if "sort" in name:
            rivals |= peers.with_torch(lambda torch, t: getattr(torch, name)(t, dim=axis, **options), a)
        expected = theirs(contests.wide(a), axis=axis, **options)
        check = contests.rounded_from(expected, a.dtype, atol=1e-12)
        return Contest(lambda: ours(a, axis=axis, **options), rivals, check, a.nbytes + expected.size * a.itemsize)

    return f"{name} {x} axis={axis}", build


def window(r: random.Random, size: int) -> Drawn:
    name = r.choice(["mean", "sum", "std", "max", "median"])
    x, axis = with_axis(r, min(size, 10**7), MAIN)
    length = log_uniform(r, min(2, x.shape[axis]), min(500, x.shape[axis]))

    def reference(line: np.ndarray) -> np.ndarray:
        return getattr(np, name)(sliding_window_view(np.append(np.full(length - 1, np.nan), line), length), 1)

    def build() -> Contest:
        a, ours = x.make(), getattr(nd, f"move_{name}")
        rivals = with_bottleneck(f"move_{name}", a, length, axis=axis)
        return Contest(lambda: ours(a, length, axis=axis), rivals, on_one_line(a, axis, reference), 2 * a.nbytes)

    return f"move_{name} {length} {x} axis={axis}", build


def scan(r: random.Random, size: int) -> Drawn:
    name = r.choice(["cummax", "ffill", "diff"])
    x, axis = with_axis(r, size, MAIN if name == "ffill" else NUMBERS)

    def filled(line: np.ndarray) -> np.ndarray:
        return line[np.maximum.accumulate(np.arange(len(line)) * (line == line))]

    def build() -> Contest:
        a, ours = with_gaps(x.make(), 0.1) if name == "ffill" else x.make(), getattr(nd, name)
        if name == "ffill":
            rivals, check = with_bottleneck("push", a, axis=axis), on_one_line(a, axis, filled)
        else:
            theirs: Any = np.diff if name == "diff" else np.maximum.accumulate
            rivals = {"numpy": lambda: theirs(a, axis=axis)}
            rivals |= peers.with_torch(lambda torch, t: getattr(torch, name)(t, dim=axis), a)
            check = close_to(theirs(a, axis=axis), rtol=0)
        return Contest(lambda: ours(a, axis=axis), rivals, check, 2 * a.nbytes)

    return f"{name} {x} axis={axis}", build


def group(r: random.Random, size: int) -> Drawn:
    how, in_order = r.choice(["nansum", "nanmean", "nanstd", "nanmax"]), r.random() < 0.3
    x, axis = with_axis(r, min(size, 10**7), MAIN)
    groups = log_uniform(r, 1, x.shape[axis] / 4)

    def build() -> Contest:
        a, labels = x.make(), np.arange(x.shape[axis]) * groups // x.shape[axis]
        labels = labels if in_order else np.random.default_rng(0).permutation(labels)
        first = getattr(np, how)(contests.wide(a.compress(labels == 0, axis)), axis)
        check = contests.rounded_from(first, a.dtype, atol=1e-8)
        rivals = grouping_peers(a, labels, how, axis, groups)
        return Contest(
            lambda: nd.group_reduce(a, labels, how, axis, groups=groups),
            {
                name: call for name, call in rivals.items() if name != "flox"
            },  # it compiles for seconds, and calls numbagg
            lambda result: check(result.take(0, axis)),
            a.nbytes + labels.nbytes,
        )

    return f"{how} by {groups} {'sorted' if in_order else 'random'} labels {x} axis={axis}", build


def take(r: random.Random, size: int) -> Drawn:
    x, axis = with_axis(r, size, NUMBERS)

    def build() -> Contest:
        a, indices = x.make(), np.random.default_rng(0).integers(0, x.shape[axis], x.shape[axis])
        rivals = {"numpy": lambda: a.take(indices, axis)}
        rivals |= peers.with_torch(lambda _, t, i: t.index_select(axis, i), a, indices)
        return Contest(lambda: nd.take(a, indices, axis), rivals, close_to(a.take(indices, axis), rtol=0), 2 * a.nbytes)

    return f"take {x} axis={axis}", build
