import bz2
import gzip
import io
import lzma
import os
import signal
import sys
import threading
import tracemalloc

import numpy as np
import pytest
from references import aggregate as formulas

import ndops as nd
from ndops.word2vec import _corpus

train = nd.word2vec.train
modes = pytest.mark.parametrize(
    "mode",
    [{"sg": sg, "hs": hs, "negative": n} for sg in (True, False) for hs, n in [(False, 5), (True, 0), (True, 12)]],
    ids=lambda mode: "-".join(f"{name}={value}" for name, value in mode.items()),
)


def topics(sentences=1500):
    """Each sentence draws on one of six sets of ten words."""
    rng = np.random.default_rng(0)
    return [[f"{i % 6}é{word}" for word in rng.integers(0, 10, 8)] for i in range(sentences)]


TOPICS = topics()
QUICK = {"vector_size": 8, "epochs": 1, "min_count": 1, "deterministic": True}


@modes
def test_nearest_words_share_a_topic(isa, mode):
    with nd.threads(2):
        words, vectors = train(TOPICS, vector_size=20, sample=0, epochs=3, **mode)
    assert vectors.shape == (60, 20) and vectors.dtype == np.float32
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    topic = np.array([word[0] for word in words])
    assert (topic[np.argsort(-unit @ unit.T)[:, :10]] == topic[:, None]).all()


@pytest.mark.parametrize("sg", [True, False])
def test_training_is_the_aggregates_at_a_falling_rate(isa, sg):
    """With a window of 1, no subsampling and no noise, only the starting vectors are random."""
    sentences = [list("abacab"), list("c"), list("caab")]
    settings = {"vector_size": 5, "window": 1, "min_count": 1, "sg": sg, "hs": True, "negative": 0, "sample": 0}
    settings |= {"alpha": 0.5, "min_alpha": 0.1, "dtype": np.float64, "deterministic": True}
    words, syn0 = train(sentences, epochs=0, **settings)
    assert words == list("abc") and 0.1 < abs(syn0).max() <= 1 / 5
    syn1, paths = np.zeros((2, 5)), [([1], [0]), ([0, 1], [1, 1]), ([0, 1], [0, 1])]
    position, total = 0, 4 * sum(len(sentence) + 1 for sentence in sentences)
    for sentence in sentences * 4:
        rows = [words.index(word) for word in sentence]
        for i, (points, codes) in enumerate(paths[row] for row in rows):
            tree = {"syn1": syn1, "points": points, "codes": codes, "alpha": 0.5 - 0.4 * (position + i) / total}
            context = rows[max(i - 1, 0) : i] + rows[i + 1 : i + 2]
            if sg:
                for row in context:
                    formulas.skip_gram(syn0, row, **tree)
            else:
                formulas.cbow(syn0, context, **tree)
        position += len(sentence) + 1
    np.testing.assert_allclose(train(sentences, epochs=4, **settings)[1], syn0, rtol=1e-11)


@modes
def test_deterministic_at_any_thread_count(mode):
    results = []
    for threads, seed in (1, 7), (2, 7), (5, 7), (1, 8):
        with nd.threads(threads):
            results.append(train(TOPICS, **QUICK | {"epochs": 2}, seed=seed, **mode)[1].tobytes())
    assert results[0] == results[1] == results[2] != results[3]


def test_vocabulary_is_by_count_and_then_by_first_use():
    words, tokens = _corpus.encode([list("xbac"), [], ("c", "b", "a", "c", "y")], min_count=2)
    assert words == ["c", "b", "a"] and tokens.tolist() == [1, 2, 0, -1, 0, 1, 2, 0, -1]


def test_one_word_is_enough():
    words, vectors = train([["a"] * 9], hs=True, sample=0)
    assert words == ["a"] and np.isfinite(vectors).all()


@pytest.mark.parametrize(
    "start, space, newline, end",
    [("", " ", "\n", "\n"), ("\ufeff", " ", "\r\n", "\r\n"), ("", " \t", "\r", ""), (" ", "\xa0", " \n\n", "\n\n")],
)
@pytest.mark.parametrize("block", [1 << 16, 7])
def test_every_kind_of_input_gives_the_same_vectors(tmp_path, monkeypatch, start, space, newline, end, block):
    sentences = TOPICS[:200]
    words, vectors = train(sentences, **QUICK, sample=0)
    path = tmp_path / "a corpus.txt"
    path.write_bytes((start + newline.join(map(space.join, sentences)) + end).encode())
    monkeypatch.setattr(_corpus, "_BLOCK", block)
    for source in path, str(path), (iter(sentence) for sentence in sentences), np.array(sentences):
        other_words, other_vectors = train(source, **QUICK, sample=0)
        assert other_words == words
        np.testing.assert_array_equal(other_vectors, vectors)


@pytest.mark.parametrize("one_line", [False, True])
def test_memory_is_four_bytes_a_token(tmp_path, one_line):
    line, lines = "ab cd ef gh ij " * 20, 6000
    (tmp_path / "corpus").write_text((line if one_line else line + "\n") * lines)
    tracemalloc.start()
    train(tmp_path / "corpus", **QUICK)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4.4 * 100 * lines + 3e6  # the blocks in hand take the rest


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_gensim_loads_what_is_saved(tmp_path, dtype):
    from gensim.models import KeyedVectors

    words, vectors = train(TOPICS + [["%s", "日本", '"']], **QUICK, dtype=dtype)
    nd.word2vec.save(tmp_path / "vectors.txt", words, vectors)
    loaded = KeyedVectors.load_word2vec_format(tmp_path / "vectors.txt", datatype=dtype)
    assert loaded.index_to_key == words
    np.testing.assert_array_equal(loaded.vectors, vectors)


@pytest.mark.parametrize("words", [["a", "b c"], ["a", "b\n"], ["a", ""], ["a"]])
def test_what_the_format_cannot_hold_is_not_saved(tmp_path, words):
    with pytest.raises(ValueError, match="word 1 is|a row for each"):
        nd.word2vec.save(tmp_path / "vectors.txt", words, np.ones((2, 2)))
    assert not (tmp_path / "vectors.txt").exists()


@pytest.mark.parametrize(
    "sentences, kind, message",
    [
        ([["a"], "b c"], TypeError, r"sentence 1 is a string.*line\.split\(\)"),
        ([[["a"]]], TypeError, "sentence 0 is not a list of words"),
        ([3], TypeError, "sentence 0 is not a list of words"),
        ("some words", FileNotFoundError, r"text\.split\(\)"),
        ([[], []], ValueError, "vocabulary is empty: the sentences hold no words"),
        ([["a", "a", "b"]], ValueError, "no word occurs more than 2 times. Lower min_count"),
    ],
)
def test_bad_sentences(sentences, kind, message):
    with pytest.raises(kind, match=message):
        train(sentences)


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-le"])
def test_other_encodings_are_refused(tmp_path, encoding):
    (tmp_path / "corpus").write_text("a b\n" + ("café\n" if encoding == "latin-1" else ""), encoding)
    with pytest.raises(ValueError, match="save it as UTF-8"):
        train(tmp_path / "corpus", min_count=1)


@pytest.mark.parametrize(
    "setting, kind",
    [
        *[
            ({name: -1}, ValueError)
            for name in "vector_size window negative sample epochs seed alpha min_alpha".split()
        ],
        ({"negative": 0}, ValueError),
        ({"sample": np.nan}, ValueError),
        ({"window": 2.5}, TypeError),
        ({"epochs": 2**70}, ValueError),
    ],
    ids=str,
)
def test_bad_settings_are_refused_before_reading(setting, kind):
    sentences = iter(TOPICS)
    with pytest.raises(kind, match=next(iter(setting))):
        train(sentences, **setting)
    assert next(sentences) is TOPICS[0]


def test_half_precision_is_refused():
    with pytest.raises(TypeError, match="float16: train in float32 or float64"):
        train(TOPICS, dtype=np.float16)


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    "stream, progress, shown", [(Terminal, True, True), (Terminal, False, False), (io.StringIO, True, False)]
)
def test_progress_bar(monkeypatch, stream, progress, shown):
    monkeypatch.setattr(sys, "stderr", stream())
    train(TOPICS, **QUICK, progress=progress)
    assert "training: 100%" in sys.stderr.getvalue() if shown else sys.stderr.getvalue() == ""


@pytest.mark.parametrize("deterministic", [False, True])
def test_ctrl_c_ends_endless_training(monkeypatch, deterministic):
    monkeypatch.setattr(sys, "stderr", Terminal())

    def sentences():
        yield from TOPICS
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
    try:
        with pytest.raises(KeyboardInterrupt):
            train(sentences(), epochs=10**9, deterministic=deterministic)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert "ndops progress" not in [thread.name for thread in threading.enumerate()]
    assert len(train(TOPICS, **QUICK)[0]) == 60


COMPRESSORS = {"txt": io, "gz": gzip, "GZ": gzip, "bz2": bz2, "xz": lzma}


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_files_are_compressed_as_their_suffix_says(tmp_path, suffix):
    corpus, saved = tmp_path / f"corpus.txt.{suffix}", tmp_path / f"vectors.txt.{suffix}"
    with COMPRESSORS[suffix].open(corpus, "wb") as file:
        file.write("\ufeffun été chaud\r\nun été\r\n".encode())
    options = {"vector_size": 2, "min_count": 1, "deterministic": True, "sample": 0}
    words, vectors = nd.word2vec.train(corpus, **options)
    expected = nd.word2vec.train([["un", "été", "chaud"], ["un", "été"]], **options)
    assert (words, vectors.tolist()) == (expected[0], expected[1].tolist())
    nd.word2vec.save(str(saved), ["été"], [[0.5, 2]])
    with COMPRESSORS[suffix].open(saved, "rb") as file:
        assert file.read().decode() == "1 2\nété 0.5 2\n"


@pytest.mark.parametrize("suffix", ["txt", "gz"])
@pytest.mark.parametrize(("bad", "message"), [(b"caf\xe9", "line 5003 has the byte 0xe9"), (b"\0", "on line 5003,")])
def test_a_bad_byte_is_found_by_file_and_line(tmp_path, suffix, bad, message):
    with COMPRESSORS[suffix].open(path := tmp_path / f"corpus.{suffix}", "wb") as file:
        file.write(b"a b\r\n" * 5000 + b"long " * 40_000 + b"\n\nun " + bad + b" noir\nend\n")
    with pytest.raises(ValueError, match=f"corpus.{suffix} .*{message}"):
        nd.word2vec.train(path)


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz"])
def test_a_damaged_archive_is_named(tmp_path, suffix):
    whole = COMPRESSORS[suffix].compress(b"a b\n" * 100)
    for content in whole[:-9], whole[:12] + b"\xff" * 30, b"plain text that is not compressed\n":
        (path := tmp_path / f"corpus.{suffix}").write_bytes(content)
        with pytest.raises(OSError, match=f"corpus.{suffix}, line .* cannot be read"):
            nd.word2vec.train(path)
