"""The angle of complex numbers, which NumPy also gives in degrees."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from .._binding.generated_ops import OPS
from .._dispatch.elementwise import elementwise
from .._operands import Array
from .generated import multiply

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["angle"]


def angle(z: ArrayLike, deg: bool = False, out: Array | None = None) -> Any:
    """The angle of z from the positive real axis: in [−π, π], or with `deg` in [−180, 180]."""
    radians = elementwise(OPS["angle"].number, b"", None, z, out)
    if not deg:
        return radians
    return multiply(radians, 180 / math.pi, out=radians if out is not None or radians.ndim else None)
