"""Each pointer of each C function, those inside structs too, is made NULL and wild in turn."""

import ctypes
import itertools
import re
import struct
from pathlib import Path

import numpy as np
import pytest

import ndops as nd
from ndops._binding import library

from .support import Fence, isolated

OK, BAD_VALUE, FAULT = 0, 1, 7
FLOAT32, INT64 = 8192, 262144
EXP, LEAKY_RELU, ADD, CLIP, SUM, ARGMAX, VAR, DOT, SOFTMAX = 42, 118, 200, 301, 400, 500, 600, 700, 800
IMAGE = (1, 1, 2, 2)


class Arguments:
    """Builds the valid arguments of a call, but for pointer number `victim`, which is `bad`."""

    def __init__(self, victim, bad):
        self.victim, self.bad = victim, bad
        self.held, self.optional = [], []

    def to(self, content, optional=False):
        self.held.append(ctypes.create_string_buffer(content))
        self.optional.append(optional)
        return self.bad if len(self.held) - 1 == self.victim else ctypes.addressof(self.held[-1])

    def pack(self, layout, *fields, optional=False):
        return self.to(struct.pack(layout, *fields), optional)

    def sized(self, layout, *fields, optional=False):
        layout = f"I{layout}0q"
        return self.pack(layout, struct.calcsize(layout), *fields, optional=optional)

    def room(self, optional=False):
        return self.pack("I2044x", 2048, optional=optional)

    def array(self, *shape, values=None, dtype=np.float32, optional=False):
        x = np.ones(shape, dtype) if values is None else np.array(values, dtype)
        return self.to(x.tobytes()), self.to(nd.shape_info(x).tobytes(), optional)

    def dims(self):
        return self.pack("q", 1), 1

    def number(self):
        return self.pack("qq", INT64, 1)

    def options(self):
        return self.sized("iPP", 1, 0, 0, optional=True)

    def plain(self):
        return 0, 0, self.options()

    def conv(self):
        return self.sized("9q", 1, 1, 1, 1, 0, 0, 0, 0, 1, optional=True), self.options()

    def pool(self):
        return self.sized("9qii", 1, 1, 1, 1, 0, 0, 1, 1, 0, 0, 0), self.options()

    def images(self, count):
        return [word for _ in range(count) for word in self.array(*IMAGE)]

    def weights(self):
        return self.array(1, 1, 1, 1)

    def sparse(self):
        offsets, columns = (self.array(values=values, dtype=np.int64) for values in ([0, 1], [2]))
        return self.sized("4q6P", *IMAGE, *offsets, *columns, *self.array(1))

    def state(self, optional=True):
        return self.sized("IQQ", 0, 1, 0, optional=optional)

    def axpy(self):
        arguments = [(1, *self.array(4), 0, 0), (3, *self.array(4), 0, 0), (20, 0, 0, 0, 0.5)]
        return self.to(b"".join(struct.pack("iPPqd", *argument) for argument in arguments))

    def fused(self):
        program = self.sized("iiiPP", 1, 1, 1, self.pack("8i7q", EXP, 1, *[0] * 13), self.pack("i", 1))
        return program, *(self.pack("P", word) for word in (*self.array(4), *self.array(4)))


def matrices(a, count):
    return [word for _ in range(count) for word in a.array(2, 2)]


def indexed(a, *shape):
    return *a.array(2, 2), *a.array(*shape, dtype=np.int64), 0, *a.array(2, 2)


def found(a):
    return *a.array(2, 1), *a.array(2, 1, dtype=np.int64), a.options()


def positions(a):
    return *a.array(2, 2, dtype=np.int64), a.options()


ENTRIES = {
    "ndops_result_type": lambda a: [LEAKY_RELU, a.pack("q", FLOAT32), 1, a.number(), 1, a.room()],
    "ndops_shape_info": lambda a: [1, a.pack("q", 3), a.pack("q", 1, optional=True), FLOAT32, a.room()],
    "ndops_tads": lambda a: [
        a.to(nd.shape_info(np.ones((2, 2))).tobytes()), *a.dims(), a.room(), a.room(), a.room(True)
    ],
    "ndops_merge_summaries": lambda a: [a.pack("q6d", *[1] * 7), a.pack("q6d", *[1] * 7), 1],
    "exec_transform": lambda a: [LEAKY_RELU, *matrices(a, 2), a.number(), 1, a.options()],
    "exec_transform_along": lambda a: [SOFTMAX, *matrices(a, 1), *a.dims(), *matrices(a, 1), *a.plain()],
    "exec_pairwise": lambda a: [ADD, *matrices(a, 3), *a.plain()],
    "exec_scalar": lambda a: [ADD, *matrices(a, 1), a.number(), *matrices(a, 1), *a.plain()],
    "exec_scalar_along": lambda a: [ADD, *matrices(a, 1), *a.array(2), *a.dims(), *matrices(a, 1), *a.plain()],
    "exec_broadcast": lambda a: [ADD, *matrices(a, 1), *a.array(2), *a.dims(), *matrices(a, 1), *a.plain()],
    "exec_ternary": lambda a: [CLIP, *matrices(a, 4), *a.plain()],
    "exec_reduce": lambda a: [SUM, *matrices(a, 1), *a.dims(), *a.array(2), *a.plain()],
    "exec_reduce3": lambda a: [DOT, *matrices(a, 2), *a.dims(), *a.array(2), *a.plain()],
    "exec_index_reduce": lambda a: [ARGMAX, *matrices(a, 1), *a.dims(), *a.array(2, dtype=np.int64), *a.plain()],
    "exec_summary_stats": lambda a: [VAR, *matrices(a, 1), *a.dims(), *a.array(2), a.number(), 1, a.options()],
    "exec_histogram": lambda a: [*a.array(4), a.pack("2d", 0, 2), a.room(), 1, a.options()],
    "exec_weighted_histogram": lambda a: [*a.array(4), *a.array(4), a.pack("2d", 0, 2), *a.array(1), a.options()],
    "exec_bincount": lambda a: [*a.array(4, dtype=np.int64), *a.array(4, optional=True), *a.array(2), a.options()],
    "exec_group_reduce": lambda a: [VAR, *indexed(a, 2), a.number(), 1, a.options()],
    "exec_group_choose": lambda a: [0, *indexed(a, 2), a.options()],
    "exec_take": lambda a: [*indexed(a, 2), a.options()],
    "exec_take_along_axis": lambda a: [*indexed(a, 2, 2), a.options()],
    "exec_covariance": lambda a: [0, *matrices(a, 1), 0, 0, 1.0, 1, 1, *matrices(a, 1), a.options()],
    "exec_fused": lambda a: [*a.fused(), a.options()],
    "ndops_explain_fused": lambda a: [*a.fused(), a.room(), 100, a.room()],
    "exec_gemm": lambda a: [*matrices(a, 3), 1.0, 1.0, a.options()],
    "exec_matmul": lambda a: [*matrices(a, 3), a.options()],
    "exec_gram": lambda a: [*matrices(a, 2), a.options()],
    "exec_cdist": lambda a: [DOT, *matrices(a, 3), a.options()],
    "exec_nearest": lambda a: [DOT, *matrices(a, 2), 1, *found(a)],
    "exec_top_k": lambda a: [*matrices(a, 1), 1, 1, *found(a)],
    "exec_bottom_k": lambda a: [*matrices(a, 1), 1, 1, *found(a)],
    "exec_sort": lambda a: [*matrices(a, 1), 0, 0, *matrices(a, 1), a.options()],
    "exec_argsort": lambda a: [*matrices(a, 1), 0, 0, *positions(a)],
    "exec_partition": lambda a: [*matrices(a, 1), *a.dims(), 0, *matrices(a, 1), a.options()],
    "exec_argpartition": lambda a: [*matrices(a, 1), *a.dims(), 0, *positions(a)],
    "exec_rank": lambda a: [*matrices(a, 1), 0, 1, 0, *positions(a)],
    "exec_quantile": lambda a: [*matrices(a, 1), *a.dims(), a.pack("d", 0.5), 1, 0, 0, *a.array(2), a.options()],
    "exec_searchsorted": lambda a: [
        *a.array(2), *matrices(a, 1), 0, *a.array(2, dtype=np.int64, optional=True), *positions(a)
    ],
    "exec_move": lambda a: [13, *matrices(a, 2), a.sized("iqqdd", 0, 2, 1, 0, 0), 0, *matrices(a, 1), a.options()],
    "exec_ewm": lambda a: [2, *matrices(a, 1), a.sized("iiidq", 0, 0, 0, 0.5, 0), 0, *matrices(a, 1), a.options()],
    "exec_interpolate": lambda a: [
        *matrices(a, 1), *a.array(values=[1, 2], optional=True), a.pack("d", 2, optional=True), 0, *matrices(a, 1),
        a.options(),
    ],
    "exec_diff": lambda a: [*matrices(a, 1), 1, 0, *a.array(1, 2), a.options()],
    "exec_conv2d": lambda a: [*a.images(1), *a.weights(), *a.array(1, optional=True), *a.images(1), *a.conv()],
    "exec_conv2d_backward_data": lambda a: [*a.images(1), *a.weights(), *a.images(1), *a.conv()],
    "exec_conv2d_backward_filter": lambda a: [*a.images(2), *a.weights(), *a.conv()],
    "exec_conv2d_sparse": lambda a: [a.sparse(), *a.weights(), *a.array(1, optional=True), *a.images(1), *a.conv()],
    "exec_conv2d_backward_data_sparse": lambda a: [a.sparse(), *a.weights(), *a.images(1), *a.conv()],
    "exec_conv2d_backward_filter_sparse_x": lambda a: [a.sparse(), *a.images(1), *a.weights(), *a.conv()],
    "exec_conv2d_backward_filter_sparse_dy": lambda a: [*a.images(1), a.sparse(), *a.weights(), *a.conv()],
    "exec_im2col": lambda a: [*a.images(1), *a.array(1, 1, *IMAGE), *a.conv()],
    "exec_col2im": lambda a: [*a.array(1, 1, *IMAGE), *a.images(1), *a.conv()],
    "exec_max_pool2d": lambda a: [*a.images(2), *a.array(*IMAGE, dtype=np.int64, optional=True), *a.pool()],
    "exec_max_pool2d_backward": lambda a: [*a.images(3), *a.pool()],
    "exec_avg_pool2d": lambda a: [*a.images(2), *a.pool()],
    "exec_avg_pool2d_backward": lambda a: [*a.images(2), *a.pool()],
    "exec_random": lambda a: [16, a.state(), *matrices(a, 3), a.number(), 1, a.options()],
    "exec_random_at": lambda a: [5, a.state(), a.pack("2q", 2, 1), *matrices(a, 3), *a.plain()],
    "ndops_random_advance": lambda a: [a.state(), 1, a.state()],
    "ndops_random_child": lambda a: [a.state(), 1, a.state(False)],
    "exec_shuffle": lambda a: [a.state(), *matrices(a, 1), 0, a.options()],
    "exec_sample": lambda a: [a.state(), 5, *a.array(2, dtype=np.int64), a.options()],
    "exec_weighted_sample": lambda a: [a.state(), *a.array(4), *a.array(2, dtype=np.int64), a.options()],
    "exec_linspace": lambda a: [*a.array(2), *a.array(2), 1, *matrices(a, 1), a.options()],
    "exec_aggregate": lambda a: [2, a.axpy(), 3, 0, a.options()],
    "exec_aggregate_batch": lambda a: [a.pack("iiP", 2, 3, a.axpy()), 1, 0, a.options()],
    "exec_word2vec": lambda a: [
        a.pack("4i", 0, 1, 0, 1), 4, *matrices(a, 1),
        a.sized("3i3qQ3dP", 1, 0, 1, 1, 1, 1, 0, 0, 0.025, 1e-4, a.room(True)), a.options(),
    ],
    "get_environment": lambda a: [a.room()],
    "ndops_memory_bandwidth": lambda a: [a.room()],
    "ndops_get_setting": lambda a: [0, a.room()],
    "ndops_is_debug_and_verbose": lambda a: [a.room()],
    "ndops_get_group_limit": lambda a: [0, a.room()],
    "ndops_group_counter": lambda a: [0, a.room()],
    "ndops_get_device_limit": lambda a: [0, a.room()],
    "ndops_device_counter": lambda a: [0, a.room()],
    "ndops_alloc": lambda a: [8, a.to(b"here", optional=True), a.room()],
    "ndops_get_leaks": lambda a: [a.room(), 1, a.room()],
    "ndops_get_profile": lambda a: [a.room(), 1, a.room()],
    "ndops_get_stats": lambda a: [a.room()],
}  # fmt: skip


def status_of(name, words):
    typed = (ctypes.c_double(word) if isinstance(word, float) else ctypes.c_uint64(word) for word in words)
    return getattr(library.handle, name)(*typed)


def test_no_function_is_left_out():
    headers = "".join(file.read_text() for file in Path(nd.get_include()).glob("*.h"))
    with_pointers = set(re.findall(r"^int32_t (\w+)\([^)]*\*", headers, re.MULTILINE))
    assert with_pointers == {*ENTRIES, "ndops_free", "ndops_get_gpu"}  # those two have no valid call here


@pytest.mark.parametrize("kind", ["NULL", "first page", "unreadable", "no such address"])
@isolated
def test_a_bad_pointer_gives_a_status(kind):
    fence = Fence()
    addresses = {"NULL": 0, "first page": 16, "no such address": 0xDEAD_BEEF_DEAD_BEE0}
    bad = addresses.get(kind, fence.room.ctypes.data + fence.ROOM)
    nd.env.detect_leaks = True  # so that ndops_alloc reads its site
    for name, build in ENTRIES.items():
        for victim in itertools.count():
            print(name, victim, flush=True)
            arguments = Arguments(victim, bad)
            status = status_of(name, build(arguments))
            message = (name, victim, status, library.handle.ndops_last_error())
            if victim == len(arguments.held):  # none was spoilt
                assert status == OK, message
                break
            elif name == "ndops_explain_fused" and victim in (3, 5) and bad:  # it touches no element
                assert status == OK, message
            elif bad:
                assert status == FAULT, message
            else:
                assert status == (OK if arguments.optional[victim] else BAD_VALUE), message
    assert status_of("ndops_free", [bad]) == (BAD_VALUE if bad else OK)
    assert status_of("ndops_get_gpu", [0, bad]) == (FAULT if bad else BAD_VALUE)
    nd.env.detect_leaks = False


@isolated
def test_an_empty_array_may_have_any_pointer():
    """Rust's empty vectors point at their alignment, and Go takes such a number on a growing stack for corruption."""
    info = nd.shape_info(np.empty((0, 2), np.float32)).tobytes()
    z = np.ones((2, 2), np.float32)
    library.call("exec_gram", ctypes.c_void_p(4), info, ctypes.c_void_p(z.ctypes.data), nd.shape_info(z).tobytes())
    assert not z.any()
