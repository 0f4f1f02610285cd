"""Turns sentences into word numbers: 4 bytes for each token and for each end of a sentence."""

from __future__ import annotations

import array
import itertools
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from .._operands import Array
from ._files import open_by_suffix

END_OF_SENTENCE = -1
_REMEDY = "To use it, save it as UTF-8 or, if it is compressed, end its name in .gz, .bz2 or .xz"
_BLOCK = 1 << 16  # characters or tokens in hand at once, so that a corpus on one line needs no more memory


def _check_text(text: str, name: str, line: int) -> None:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        byte = ord(text[error.start]) - 0xDC00
        raise ValueError(f"{name} is not UTF-8 text: line {line} has the byte {byte:#x}. {_REMEDY}") from None
    if "\0" in text:
        raise ValueError(f"{name} holds a NUL character on line {line}, as UTF-16 and binary files do. {_REMEDY}")


def read_lines(path: str | bytes | os.PathLike[Any]) -> Iterator[Iterable[str]]:
    """The words of each line. Use each up before asking for the next."""
    name = os.fsdecode(path)
    if isinstance(path, str) and len(path.split()) > 1 and not os.path.exists(path):
        raise FileNotFoundError(f"there is no file {name[:200]!r}; to train on the text itself, pass [text.split()]")
    # A strict decoder would fail on a whole buffer, lines ahead of the reader. This one marks the bad bytes.
    with open_by_suffix(path, "rt", encoding="utf-8-sig", errors="surrogateescape") as file:
        number = 1

        def read() -> str:
            nonlocal number
            try:
                text = file.readline(_BLOCK)
            except MemoryError:
                raise
            except Exception as error:  # each decompressor has classes of its own, and names no file
                raise OSError(f"{name}, line {number}, cannot be read: {error}") from error
            if "\0" in text or not text.isascii():
                _check_text(text, name, number)
            number += text[-1:] == "\n"
            return text

        def pieces(text: str) -> Iterator[list[str]]:
            while text[-1:] != "\n" and (more := read()):
                words = text.split()
                text = words.pop() + more if text and not text[-1].isspace() else more
                yield words
            yield text.split()

        while line := read():
            yield line.split() if line[-1] == "\n" else itertools.chain.from_iterable(pieces(line))


def encode(sentences: Iterable[Iterable[Any]], min_count: int) -> tuple[list[Any], Array]:
    """The words that occur at least `min_count` times, most frequent first, and their tokens."""
    numbers: defaultdict[Any, int] = defaultdict(itertools.count().__next__)
    number_of, stream = numbers.__getitem__, array.array("i")
    for i, sentence in enumerate(sentences):
        if isinstance(sentence, (str, bytes, bytearray)):
            raise TypeError(
                f"sentence {i} is a string, not a list of words: pass [line.split() for line in lines], "
                "or the path of a text file"
            )
        try:
            if type(sentence) is list and len(sentence) <= _BLOCK:
                stream.fromlist(list(map(number_of, sentence)))  # quicker than extend
            else:
                stream.extend(map(number_of, sentence))
        except TypeError as error:
            raise TypeError(f"sentence {i} is not a list of words: {error}") from error
        if stream and stream[-1] != END_OF_SENTENCE:  # so that blank lines change nothing
            stream.append(END_OF_SENTENCE)

    # The end of a sentence, being -1, indexes one more entry after those of the words.
    tokens, counts = np.frombuffer(stream, np.int32), np.zeros(len(numbers) + 1, np.int64)
    for start in range(0, len(tokens), _BLOCK):
        np.add.at(counts, tokens[start : start + _BLOCK], 1)
    counts = counts[:-1]
    if not len(counts):
        raise ValueError("the vocabulary is empty: the sentences hold no words. Give text, or a fresh generator")
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= min_count)]
    if not len(order):
        raise ValueError(
            f"the vocabulary is empty: min_count is {min_count}, and no word occurs more than {counts.max()} times. "
            "Lower min_count, or give more text"
        )

    dropped = END_OF_SENTENCE - 1
    ranks = np.full(len(numbers) + 1, dropped, np.int32)
    ranks[order], ranks[-1] = np.arange(len(order)), END_OF_SENTENCE
    end = 0
    for start in range(0, len(tokens), _BLOCK):
        block = ranks[tokens[start : start + _BLOCK]]
        block = block[block != dropped]
        tokens[end : end + len(block)] = block
        end += len(block)
    seen = list(numbers)
    return [seen[number] for number in order.tolist()], tokens[:end]
