"""Batches of images that are stored as a sparse matrix."""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._operands import DType
from .._operands.arrays import address_of, as_array, operand

_STRUCT = struct.Struct("I4q6P")  # ndops_sparse_images


class SparseImages:
    """A scipy.sparse matrix of any format, read as one image of `image_shape` (C, H, W) to a row.

    CSR is used without a copy. Its columns may be unsorted, and repeated ones add up.
    A sparse vector is one image without a batch axis.

    >>> y = nd.conv2d(nd.SparseImages(csr, (3, 32, 32)), w)
    """

    def __init__(self, matrix: Any, image_shape: Sequence[int]) -> None:
        if not hasattr(matrix, "tocsr"):
            raise TypeError(f"matrix must be a scipy.sparse matrix or array, not {type(matrix).__name__}")
        image = tuple(map(operator.index, image_shape))
        if len(image) != 3 or min(image) < 0:
            raise ValueError(f"image_shape is {image}, but needs the 3 axes (C, H, W)")
        if len(matrix.shape) > 2 or matrix.shape[-1] != math.prod(image):
            raise ValueError(
                f"the matrix has shape {matrix.shape}, but images of shape {image} need {math.prod(image)} columns"
            )
        self.matrix = matrix.tocsr()
        self.shape: tuple[int, ...] = (*self.matrix.shape[:-1], *image)

    @property
    def dtype(self) -> DType:
        """The type of the stored values."""
        dtype: DType = self.matrix.dtype
        return dtype

    def __repr__(self) -> str:
        return f"SparseImages(shape={self.shape}, dtype={self.dtype}, entries={self.matrix.nnz})"


class SparseOperand:
    """The C argument for sparse images. It is valid while this object lives."""

    def __init__(self, images: SparseImages, dtype: DType) -> None:
        matrix = images.matrix
        values = np.asarray(matrix.data).astype(dtype, copy=False)
        self._arrays = as_array(matrix.indptr, "indptr"), as_array(matrix.indices, "indices"), as_array(values, "data")
        self._words = [word for array in self._arrays for word in operand(array)]
        addresses = map(address_of, self._words)
        self.argument = _STRUCT.pack(_STRUCT.size, math.prod(images.shape[:-3]), *images.shape[-3:], *addresses)
