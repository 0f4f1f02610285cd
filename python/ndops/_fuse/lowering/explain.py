"""Describes scheduled work."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from typing import Any

from ..._binding import library
from ..steps import Step
from .memory import is_call
from .plan import Packer
from .program import Program

_PAGE = 4096
_LONGEST_LOOP = 64  # lines


def explain(work: Sequence[Program | Step]) -> list[str]:
    """A line for each pass over memory, each product and each call. The passes of each program count from 1."""
    lines, known = [], dict[Any, list[str]]()
    for item in work:
        if isinstance(item, Program):
            key = item.text(), *[view[2:] for view in (*item.inputs, *item.outputs)]
            lines += known.get(key) or known.setdefault(key, _passes(item))
        else:
            ins, outs = (", ".join(f"{v.dtype}{v.shape}" for v in views) for views in (item.inputs, item.outputs))
            lines.append(f"call: {ins or 'nothing'} -> {item.op if is_call(item) else 'matmul'} -> {outs or 'nothing'}")
    return _without_repeats(lines)


def _without_repeats(lines: list[str]) -> list[str]:
    kept, start = [], 0
    while start < len(lines):
        length, times = 1, 1
        for tried in range(1, _LONGEST_LOOP):
            body, count = lines[start : start + tried], 1
            while lines[start + count * tried : start + (count + 1) * tried] == body:
                count += 1
            if count > 2 and tried * count > length * times:
                length, times = tried, count
        body = lines[start : start + length]
        kept += body if times == 1 else [f"{times} times:", *[f"    {line}" for line in body]]
        start += length * times
    return kept


def _passes(program: Program) -> list[str]:
    packer, length, tables, start = Packer(), ctypes.c_int64(), list[int](), _PAGE
    for views in program.inputs, program.outputs:
        addresses = []
        for view in views:  # the library touches no element, so any addresses will do that lie apart
            low, high = view.bounds()
            addresses.append(start + view.offset - low)
            start += (high - low) // _PAGE * _PAGE + _PAGE
        tables += packer.words(addresses), packer.words([*map(packer.shape_info, views)])
    operands = [*map(ctypes.c_void_p, (packer.program(program), *tables))]

    def write(capacity: int) -> bytes:
        text = ctypes.create_string_buffer(capacity)
        where = text, ctypes.c_int64(capacity), ctypes.byref(length)
        library.check(library.handle.ndops_explain_fused(*operands, *where))
        return text.value

    write(0)
    return write(length.value + 1).decode().splitlines()
