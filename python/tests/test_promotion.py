"""The rules of native/op, which Python reads, against NumPy's."""

import itertools

import numpy as np
import pytest

import ndops as nd
from ndops._operands.dtypes import same_kind, weak_type

DTYPES = [np.dtype(code) for code in "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split()]


@pytest.mark.parametrize("number", [1, 1.0, 1j])
def test_a_python_number_beside_each_dtype(number):
    assert weak_type(type(number), None) == np.result_type(number)
    for dtype in DTYPES:
        expected = np.result_type(dtype, number)
        assert weak_type(type(number), dtype) == nd.add(np.ones(1, dtype), number).dtype == expected


def test_each_pair_of_dtypes():
    for a, b in itertools.product(DTYPES, repeat=2):
        assert nd.add(np.ones(1, a), np.ones(1, b)).dtype == np.result_type(a, b)
        assert same_kind(a, b) == np.can_cast(b, a, "same_kind")
