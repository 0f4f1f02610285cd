"""From the keys of a `groupby` to an integer label for each row."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import ndops as nd

from .._operands import Array


class Keys(NamedTuple):
    labels: Array  # negative for a row that is in no group
    groups: int  # one more than the greatest label that there can be
    kept: Array | slice  # the labels that the result has a row for
    rows: Any  # the index of the result


def keys_of(plain: Any) -> Keys:
    """pandas' own grouper reads the keys, so that every kind of key means what it does there."""
    grouper = plain._grouper
    if plain.sort and len(grouper.groupings) == 1 and not hasattr(grouper, "bins"):
        values = grouper.groupings[0].grouping_vector
        if isinstance(values.dtype, np.dtype) and values.dtype.kind in "iu":
            if keys := _close_integers(np.asarray(values), grouper.names[0]):
                return keys
    return Keys(grouper.ids, len(grouper.result_index), slice(None), grouper.result_index)


def _close_integers(values: Array, name: Any) -> Keys | None:
    """Integers that lie close together are labels already, and need no hash table."""
    least, most = nd.minmax(values)
    span = int(most) - int(least) + 1
    if span > len(values) // 2 or span > np.iinfo(values.dtype).max:
        return None
    if 0 <= least <= span:
        least = values.dtype.type(0)
    labels = nd.subtract(values, least) if least else values
    sizes = nd.bincount(labels)
    kept = np.flatnonzero(sizes)
    return Keys(labels, len(sizes), kept, pd.Index(kept.astype(values.dtype) + least, name=name))
