"""Word vectors, trained on the kernels of the aggregates.

>>> words, vectors = nd.word2vec.train("corpus.txt")
>>> nd.word2vec.save("vectors.txt", words, vectors)
"""

from __future__ import annotations

import ctypes
import operator
import os
import struct
import sys
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .._binding import library
from .._operands import Array, arrays
from .._operands.numbers import integer
from . import _corpus
from ._files import open_by_suffix

__all__ = ["save", "train"]

_PARAMS = struct.Struct("IiiiqqqQdddP")  # ndops_word2vec_params


def train(
    sentences: Iterable[Iterable[Any]] | str | os.PathLike[str],
    vector_size: int = 100,
    window: int = 5,
    min_count: int = 5,
    sg: bool = True,
    hs: bool = False,
    negative: int = 5,
    sample: float = 1e-3,
    epochs: int = 5,
    seed: int = 0,
    deterministic: bool = False,
    progress: bool = True,
    *,
    alpha: float = 0.025,
    min_alpha: float | None = None,
    dtype: DTypeLike = np.float32,
) -> tuple[list[Any], Array]:
    """Return the words that occur at least `min_count` times, most frequent first, and a vector for each.

    `sentences` is lists of words, which are read once, or the path of a UTF-8 text file with a
    sentence on each line. The file is compressed if its name ends in .gz, .bz2 or .xz.

    `sg` chooses skip-gram over CBOW. `hs` turns on hierarchical softmax, and
    `negative` is the noise words of an update; at least one must be on. Words with a larger share
    of the corpus than `sample` are thinned out. The rate falls linearly from `alpha` to
    `min_alpha`, which by default is 0.0001, or `alpha` if that is less.

    Workers update the tables without locks, so results vary from run to run. With `deterministic`,
    one worker trains, and the vectors depend on the arguments and the kernel table alone.
    `progress` shows a bar if standard error is a terminal.
    """
    vector_size, min_count = integer("vector_size", vector_size), integer("min_count", min_count)
    window, negative, epochs = integer("window", window), integer("negative", negative), integer("epochs", epochs)
    seed = operator.index(seed)
    if not 0 <= seed < 1 << 64:
        raise ValueError(f"seed must be from 0 to 2**64 - 1, not {seed}")
    if vector_size < 1:
        raise ValueError(f"vector_size must be at least 1, not {vector_size}")
    rates = float(sample), float(alpha), min(1e-4, float(alpha)) if min_alpha is None else float(min_alpha)
    dtype = np.dtype(dtype).newbyteorder("=")
    done = ctypes.c_int64()

    def fit(tokens: Array, words: int, epochs: int) -> Array:
        vectors = np.empty((words, vector_size), dtype)
        switches = bool(sg), bool(hs), bool(deterministic)
        params = _PARAMS.pack(_PARAMS.size, *switches, negative, window, epochs, seed, *rates, ctypes.addressof(done))
        corpus = arrays.pointer(tokens), ctypes.c_int64(len(tokens))
        library.call("exec_word2vec", *corpus, *arrays.operand(vectors), params)
        return vectors

    fit(np.zeros(1, np.int32), 1, min(epochs, 0))  # refuses bad settings before a generator is used up
    if isinstance(sentences, (str, bytes, os.PathLike)):
        sentences = _corpus.read_lines(sentences)
    bar = _terminal_bar() if progress else None
    if bar is None:
        words, tokens = _corpus.encode(sentences, min_count)
        return words, fit(tokens, len(words), epochs)
    with bar(sentences, desc="reading", unit=" sentences", unit_scale=True, leave=False) as counted:
        words, tokens = _corpus.encode(counted, min_count)
    with bar(total=epochs * len(tokens), desc="training", unit=" tokens", unit_scale=True) as shown:
        with _following(done, shown):
            return words, fit(tokens, len(words), epochs)


def _terminal_bar() -> Any:
    """The tqdm class, or None if no bar can be shown."""
    if sys.stderr is None or not sys.stderr.isatty():
        return None
    try:
        from tqdm import tqdm
    except ImportError:
        warnings.warn("a progress bar needs tqdm: pip install tqdm, or pass progress=False", stacklevel=3)
        return None
    return tqdm


@contextmanager
def _following(counter: ctypes.c_int64, bar: Any) -> Iterator[None]:
    """Move the bar from another thread: a callback from the library would swallow KeyboardInterrupt."""
    finished = threading.Event()

    def follow() -> None:
        while not finished.wait(0.1):
            bar.update(counter.value - bar.n)
        bar.update(counter.value - bar.n)

    thread = threading.Thread(target=follow, name="ndops progress", daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()


def save(path: str | os.PathLike[str], words: Iterable[Any], vectors: ArrayLike) -> None:
    """Write word2vec's text format in UTF-8, with the digits to read every value back exactly.

    A name that ends in .gz, .bz2 or .xz gives a compressed file.
    """
    table = arrays.as_array(vectors, "vectors")
    names = [word if isinstance(word, bytes) else str(word).encode() for word in words]
    if table.ndim != 2 or len(table) != len(names):
        raise ValueError(f"vectors must have a row for each of the {len(names)} words, but has shape {table.shape}")
    if table.dtype.kind == "c":
        raise TypeError(f"vectors is {table.dtype}, and the format holds real numbers")
    for i, name in enumerate(names):
        if name.split() != [name]:
            raise ValueError(
                f"word {i} is {name.decode(errors='replace')!r}, and the format cannot hold white space "
                "or an empty word: join its parts with '_'"
            )
    line = b"%b" + (b" %.17g" if table.itemsize > 4 else b" %.9g") * table.shape[1] + b"\n"
    with open_by_suffix(path, "wb") as file:
        file.write(b"%d %d\n" % table.shape)
        file.writelines(line % (name, *row.tolist()) for name, row in zip(names, table, strict=True))
