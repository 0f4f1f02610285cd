"""Every executor keeps to its operands, however they lie, and reports memory that it cannot reach."""

import ctypes
import itertools
import mmap
import os
import struct
import tempfile

import numpy as np
import pytest

import ndops as nd

from .calls import CALLS, cases, tables, through_c
from .support import PAGE, Fence, isolated, sized, untouched


@isolated
def test_operands_between_guard_pages():
    fences = [Fence() for _ in range(4)]
    nd.env.debug = True  # guards the scratch space too
    for width, dtype in itertools.product(sized((1, 7, 17, 33), range(1, 68)), (np.float32, np.float64)):
        for name, case in cases(2 + width % 19, width, dtype).items():
            for table in tables():
                for at_end, order in itertools.product((False, True), "CF"):
                    placed = [f.place(a, at_end, order) for f, a in zip(fences, case.operands(), strict=False)]
                    case.check(placed, (name, table, width, dtype, at_end, order))


@isolated
def test_integer_and_complex_products_between_guard_pages():
    fences, rng = [Fence() for _ in range(3)], np.random.default_rng(0)
    nd.env.debug = True
    for dtype, m, k, n in itertools.product(["?", "i4", "i8", "c8", "c16"], (1, 7), (3, 37), (1, 3, 19, 67)):
        a, b = (rng.integers(3, size=shape).astype(dtype) for shape in [(m, k), (k, n)])
        for table, at_end, order in ((t, e, o) for t in tables() for e in (False, True) for o in "CF"):
            placed = [f.place(x, at_end, order) for f, x in zip(fences, (a, b, np.zeros((m, n), dtype)), strict=True)]
            assert np.array_equal(nd.matmul(*placed), a @ b), (dtype, m, k, n, table, at_end, order)


@isolated
def test_labels_and_indices_between_guard_pages():
    fences, rng = [Fence(), Fence()], np.random.default_rng(0)
    nd.env.debug = True
    for dtype, n, width, at_end in itertools.product(["i1", "i8"], (3, 37), (1, 9, 131), (False, True)):
        x = fences[0].place(rng.integers(9, size=(n, width)).astype(np.float32), at_end, "C")
        labels = fences[1].place(np.arange(n, dtype=dtype) % 3, at_end, "C")
        for table in tables():
            assert np.array_equal(nd.group_reduce(x, labels, "sum"), [x[i::3].sum(0) for i in range(3)]), table
            assert np.array_equal(nd.take(x, labels, 0), x[labels]), table


@isolated
def test_canaries_around_and_between_the_elements_of_outputs():
    for rows, width in sized([(9, 19)], [(2, 1), (9, 19), (33, 64), (500, 37)]):
        for name, case in cases(rows, width).items():
            for table, step, order in ((t, s, o) for t in tables() for s in (1, 2, -3) for o in "CF"):
                # The canaries are zeros for bool, whose other values would not survive a comparison.
                shapes = [[length * abs(step) + 2 for length in a.shape] for a in case.answers]
                if max(map(np.prod, shapes)) > 1 << 24:
                    continue
                wholes = [
                    np.full(shape, 0 if a.dtype == bool else -7, a.dtype, order)
                    for shape, a in zip(shapes, case.answers, strict=True)
                ]
                outputs = [w[(slice(1, -1),) * w.ndim][(slice(None, None, step),) * w.ndim] for w in wholes]
                with nd.threads(abs(step)):
                    case.check(case.inputs + outputs, (name, table, step, order))
                for whole, output in zip(wholes, outputs, strict=True):
                    output[...] = canary = 0 if whole.dtype == bool else -7
                    assert (whole == canary).all(), (name, table, step, order)


def with_long_stride(array, axis, stride):
    strides = [s // array.itemsize for s in np.empty(array.shape, array.dtype).strides]
    strides[axis] = stride
    moved = untouched(array.shape, array.dtype, strides)
    moved[...] = array
    return moved


@isolated
def test_strides_past_4_gb():
    # A few of the first overflow a 32-bit gather index. One of the second overflows any 32-bit number.
    for stride in sized([2**32 + 2**14], [2**28 + 2**14, 2**32 + 2**14]):
        for name, case in cases(18, 17).items():
            for which, operand in enumerate(case.operands()):
                for axis in range(operand.ndim):
                    moved = with_long_stride(operand, axis, stride)
                    for table in tables():
                        operands = case.operands()
                        moved[...], operands[which] = operand, moved
                        case.check(operands, (name, table, which, axis))


def truncated(array):
    with tempfile.TemporaryFile() as file:
        file.write(array.tobytes())
        file.flush()
        mapped = np.ndarray(array.shape, array.dtype, mmap.mmap(file.fileno(), 0))
        os.ftruncate(file.fileno(), array.nbytes // 2 // PAGE * PAGE)
    return mapped


@isolated
def test_a_truncated_map_under_any_operand_is_an_error():
    for name, case in cases(600, 33).items():
        for which, operand in enumerate(case.operands()):
            operands = case.operands()
            operands[which] = truncated(operand)
            for _, threads in ((table, threads) for table in tables() for threads in (1, 3)):
                print(name, which, flush=True)
                with nd.threads(threads), pytest.raises(OSError, match="truncated"):
                    case.run(*operands)
        case.check(label=name)
    assert nd.env.device_counter(0) == 0


@isolated
def test_a_call_that_cannot_get_scratch_space_writes_nothing():
    refused = set()
    for name, case in cases(600, 33).items():
        for limit in (1, 1 << 12, 1 << 15, 1 << 18):
            operands = case.operands()
            nd.env.set_group_limit(0, limit)
            try:
                with nd.threads(3):
                    case.check(operands, (name, limit))
            except MemoryError:
                refused.add(name)
                if name != "axpy":  # which fills its output in a call of its own
                    assert all((z == z.dtype.type(99)).all() for z in case.outputs(operands)), (name, limit)
            assert nd.env.device_counter(0) == 0, name
    assert len(refused) > len(CALLS) // 3


@pytest.mark.parametrize("skip_gram", [0, 1])
@isolated
def test_word2vec_keeps_to_its_operands(skip_gram):
    """It has no reference, and so no entry in calls.py: vectors in plain memory stand for one."""
    tokens = np.random.default_rng(0).integers(0, 40, 3000, np.int32)
    settings = struct.pack("I3i3qQ3dP", 80, skip_gram, 1, 1, 3, 3, 1, 0, 0, 0.025, 1e-4, 0)

    def train(corpus, vectors):
        through_c("exec_word2vec", ctypes.c_void_p(corpus.ctypes.data), ctypes.c_int64(corpus.size), vectors, settings)
        return vectors

    fences = Fence(), Fence()
    for width, _ in ((width, table) for width in sized((17,), range(1, 68)) for table in tables()):
        plain = train(tokens, np.zeros((40, width), np.float32))
        blank, whole = np.zeros_like(plain), np.full((42, width + 2), -7, np.float32)
        for at_end in (False, True):
            assert (train(fences[0].place(tokens, at_end, "C"), fences[1].place(blank, at_end, "C")) == plain).all()
        assert (train(tokens, with_long_stride(blank, 0, 2**32 + 2**14)) == plain).all()
        assert (train(tokens, whole[1:-1, 1:-1]) == plain).all() and (whole == -7).sum() == whole.size - plain.size
        for operands in ((truncated(tokens), blank), (tokens, truncated(blank))):
            with pytest.raises(OSError, match="truncated"):
                train(*operands)
