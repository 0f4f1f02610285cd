import copy
import math
import pickle
import subprocess
import threading

import ml_dtypes
import numpy as np
import pytest
from references import aggregate as formulas

import ndops as nd
from ndops.aggregate import CBOW, Axpy, Dot, Gemm, HierarchicSoftmax, NegativeSampling, SkipGram, noise_table, run

floats = pytest.mark.parametrize("dtype", [np.float32, np.float64])
LAYOUTS = ["padded", "fortran", "gaps", "reversed"]
CANARY = 77.0


class Tables:
    """Random arrays with canaries around and between their elements, and a float64 twin of each."""

    def __init__(self, dtype, layout="padded"):
        self.rng, self.dtype, self.layout, self.made = np.random.default_rng(0), dtype, layout, []

    def make(self, *shape, scale=0.5):
        room = np.full([2 * n + 2 for n in shape], CANARY, self.dtype, order="F" if self.layout == "fortran" else "C")
        cuts = {"gaps": lambda n: slice(1, 2 * n + 1, 2), "reversed": lambda n: slice(n, 0, -1)}
        cut = tuple(map(cuts.get(self.layout, lambda n: slice(1, n + 1)), shape))
        room[cut] = self.rng.uniform(-scale, scale, shape)
        twin = room.astype(np.float64)
        self.made.append((room, twin))
        return room[cut], twin[cut]

    def check(self, roundings):
        for room, twin in self.made:
            np.testing.assert_allclose(room, twin, rtol=0, atol=roundings * np.finfo(self.dtype).eps)


@floats
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("n", [0, 1, 100, 3077])
def test_dot_and_axpy(isa, dtype, layout, n):
    tables = Tables(dtype, layout)
    (x, x64), (y, y64) = tables.make(n), tables.make(n)
    before, after = Dot(x, y), Dot(x, y, np.empty(()))
    expected = math.fsum(x64 * y64)
    run([before, Axpy(x, y, -0.75), after])
    y64 -= 0.75 * x64
    tables.check(1)
    assert before.out.dtype == dtype and before.out == pytest.approx(
        expected, rel=float(np.finfo(dtype).eps), abs=1e-14
    )
    assert after.out == pytest.approx(math.fsum(x64 * y), rel=1e-15, abs=1e-14)


def test_dot_sums_float32_in_float64(isa):
    ones = np.broadcast_to(np.float32(1), 2**24 + 2)
    run(item := Dot(ones, ones))
    assert item.out == 2**24 + 2


@floats
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("m, k, n", [(1, 1, 1), (5, 7, 3), (4, 0, 3), (0, 2, 3), (9, 2, 1), (53, 530, 270)])
def test_gemm_honours_leading_dimensions(isa, dtype, layout, m, k, n):
    tables = Tables(dtype, layout)
    (a, a64), (b, b64), (c, c64), (d, d64) = (tables.make(*shape) for shape in [(m, k), (k, n), (m, n), (n, m)])
    d[...] = np.nan
    run([Gemm(a, b, c, 0.5, -2), Gemm(b.T, a.T, d)])
    c64[...], d64[...] = 0.5 * a64 @ b64 - 2 * c64, (a64 @ b64).T
    tables.check(2 + k / 8)


@floats
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("inferring", [False, True])
@pytest.mark.parametrize(
    "op, formula", [(HierarchicSoftmax, formulas.hierarchic_softmax), (NegativeSampling, formulas.negative_sampling)]
)
def test_single_rounds(isa, dtype, layout, inferring, op, formula):
    tables = Tables(dtype, layout)
    (h, h64), (w, w64), (e, e64) = tables.make(40, 37, scale=2), tables.make(40, 37, scale=2), tables.make(40, 37)
    assert 5 < np.sum(abs(np.sum(h * w, 1)) > 6) < 35
    bits = tables.rng.integers(0, 2, 40)
    run(op(h, w, e, bits, 0.125, inferring=inferring))
    for i, bit in enumerate(bits):
        formula(h64[i], w64[i], e64[i], bit, 0.125, inferring)
    tables.check(8)


@floats
@pytest.mark.parametrize("f", [6, -6, 5.999, 100, -100, 1e30, np.inf, -np.inf, np.nan])
@pytest.mark.parametrize("bit", [0, 1])
def test_large_and_special_products(isa, dtype, f, bit):
    for op, formula in (HierarchicSoftmax, formulas.hierarchic_softmax), (NegativeSampling, formulas.negative_sampling):
        rows = np.array([[1, 0.5], [f, 0], [0, 0]], dtype)
        expected = rows.astype(np.float64)
        run(op(*rows, bit, 0.5))
        with np.errstate(invalid="ignore"):
            formula(*expected, bit, 0.5)
        np.testing.assert_allclose(rows, expected, rtol=1e-6 if dtype == np.float32 else 1e-13, atol=1e-37)


def round_columns(rng, updates, rows):
    """Few rows and long lists, so that rows repeat within an update and draws hit the target."""
    return {
        "alpha": rng.uniform(0, 0.1, updates),
        "points": rng.integers(0, rows, (updates, 11), np.int32),
        "codes": rng.integers(0, 2, (updates, 11)).astype(bool),
        "code_length": rng.integers(0, 12, updates, np.uint8),
        "target": rng.integers(0, rows, updates)[::-1],
        "seed": rng.integers(0, 2**64, updates, np.uint64),
    }


@floats
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("variant", ["skip", "skip infer", "skip tied", "cbow", "cbow infer", "cbow frozen"])
def test_skip_gram_and_cbow(isa, dtype, layout, variant):
    updates, rows, width = 12, 23, 21
    op, formula = (SkipGram, formulas.skip_gram) if "skip" in variant else (CBOW, formulas.cbow)
    rng = np.random.default_rng(1)
    columns = round_columns(rng, updates, rows)
    shared = {"negative": 10, "noise": rng.integers(0, rows, 50)}
    if op is CBOW:
        columns |= {"context": rng.integers(0, rows, (updates, 6)), "context_length": np.arange(updates) % 7}
    if variant == "cbow frozen":
        columns["num_labels"], shared["freeze_words"] = columns["context_length"] // 2, True
    if variant in ("skip", "skip tied"):
        columns["row"] = columns["target"] if "tied" in variant else rng.integers(0, rows, updates)

    def fresh():
        tables = Tables(dtype, layout)
        pairs = {name: tables.make(rows, width) for name in ("syn0", "syn1", "syn1neg")}
        if "infer" in variant:
            pairs["inference"] = tables.make(width)
        if "tied" in variant:
            pairs["syn1neg"] = pairs["syn0"]
        return tables, *({name: pair[side] for name, pair in pairs.items()} for side in (0, 1))

    singles = [{name: column[i] for name, column in columns.items()} for i in range(updates)]
    tables, ours, twins = fresh()
    run([op(**ours, **shared, **single) for single in singles])
    for single in singles:
        formula(**twins, **shared, **single)
    tables.check(8)

    _, columnar, _ = fresh()
    run(op(**columnar, **shared, **columns))
    for name in ours:
        np.testing.assert_array_equal(columnar[name], ours[name])


def test_one_seed_counts_up():
    def trained(seed):
        syn0, syn1neg = np.random.default_rng(0).random((2, 50, 4))
        run(SkipGram(syn0, [1, 2, 3], alpha=0.1, syn1neg=syn1neg, target=0, negative=2, noise=range(50), seed=seed))
        return syn1neg

    np.testing.assert_array_equal(trained(2**64 - 2), trained(np.array([2**64 - 2, 2**64 - 1, 0], np.uint64)))


def test_a_long_mixed_list_runs_in_order():
    rng = np.random.default_rng(0)
    table, scale, probe, turn = (
        rng.random((9, 4)),
        np.zeros(()),
        rng.random(4) / 100,
        np.array([[0.6, 0.8], [-0.8, 0.6]]),
    )
    expected, items = table.copy(), []
    for i, j in rng.integers(0, 9, (3000, 2)):
        square = table[j].reshape(2, 2)
        items += Dot(table[i], probe, scale), Axpy(table[i], table[j], scale), Gemm(turn, square, square)
        expected[j] += expected[i] @ probe * expected[i]
        expected[j] = (turn @ expected[j].reshape(2, 2)).ravel()
    run(iter(items))
    np.testing.assert_allclose(table, expected, rtol=0, atol=1e-11, equal_nan=False)
    run([])


@pytest.mark.parametrize("lock_free", [False, True])
def test_a_million_updates(lock_free):
    rows = np.random.default_rng(0).permutation(10**6)
    table = np.zeros((10**6, 2), np.float32)
    with nd.threads(3):
        run(Axpy([1, -1], table, rows, y_index=rows), lock_free=lock_free)
    np.testing.assert_array_equal(table, np.arange(10**6)[:, None] * [1, -1])


def test_stacks_and_indices():
    rng = np.random.default_rng(0)
    a, b, c = rng.random((4, 2, 3)), rng.random((3, 5)), np.zeros((2, 2, 5))
    dots = Dot(a[:, 0], a[:, 1], y_index=[3, 3, 0, 1])
    run([Gemm(a, b, c, beta=1, c_index=[0, 1, 0, 0]), dots])
    np.testing.assert_allclose(c, [(a[0] + a[2] + a[3]) @ b, a[1] @ b], rtol=1e-14)
    np.testing.assert_allclose(dots.out, np.sum(a[:, 0] * a[[3, 3, 0, 1], 1], 1), rtol=1e-14)


@pytest.mark.parametrize("x, y", [(np.s_[:-1], np.s_[1:]), (np.s_[::-1], np.s_[:]), (np.s_[:], np.s_[:])])
def test_overlapping_input_is_read_first(isa, x, y):
    values = np.arange(3000.0)
    expected = values.copy()
    expected[y] += 2 * values[x]
    run(Axpy(values[x], values[y], 2))
    np.testing.assert_array_equal(values, expected)


def test_inputs_may_be_read_only_swapped_or_mapped(tmp_path):
    y = np.memmap(tmp_path / "y", np.float32, "w+", shape=(2, 3))
    x = np.frombuffer(np.arange(3, dtype=">f4").tobytes(), ">f4")
    run(Axpy(x, y, y_index=np.array([1, 1], ">i2")))
    np.testing.assert_array_equal(y, [[0, 0, 0], [0, 2, 4]])
    frozen = np.load(np.save(tmp_path / "t.npy", np.ones((2, 3), np.float32)) or tmp_path / "t.npy", mmap_mode="r")
    run(CBOW(frozen, [0], alpha=1, syn1neg=frozen, target=0, inference=y[0]))
    np.testing.assert_allclose(y[0], 1 / (1 + math.exp(1.5)), rtol=1e-6)


def test_items_pickle_and_copy():
    item = Axpy(np.ones(2), np.zeros(2), 3)
    for twin in pickle.loads(pickle.dumps(item)), copy.deepcopy(item):
        run([twin, twin])
        assert twin.y.tolist() == [6, 6] and item.y.tolist() == [0, 0]
    assert repr(item) == "Axpy(x=float64(2,), y=float64(2,), alpha=3)"


def test_threads_keep_their_own_batches():
    sums = np.zeros((8, 4))

    def work(i):
        for _ in range(20):
            run([Axpy(np.ones(4), sums[i], i)] * 500)

    threads = [threading.Thread(target=work, args=(i,)) for i in range(8)]
    [thread.start() for thread in threads], [thread.join() for thread in threads]
    np.testing.assert_array_equal(sums[:, 0], 10_000 * np.arange(8))


T, V = np.zeros((5, 4), np.float32), np.zeros(4, np.float32)
HS, NS = {"alpha": 1, "syn1": T}, {"alpha": 1, "syn1neg": T, "target": 0}
REFUSALS = [
    (Axpy(V, T, y_index=[0, 5]), ValueError, r"\(Axpy\), update 1: y_index is 5, but y has length 5"),
    (Axpy(V, T, y_index=-1), ValueError, r"\(Axpy\): y_index is -1"),
    (Axpy(V, T, y_index=np.array([2**63], np.uint64)), ValueError, "but y has length 5"),
    (Axpy(V, T, y_index=[0.0]), TypeError, "y_index must hold integers, not float64"),
    (Axpy(V, T, [1, 2], y_index=[0]), ValueError, "alpha is for 2 updates, but y_index for 1"),
    (Axpy(V, V, y_index=0), ValueError, "y must be 2-dimensional"),
    (Axpy(V[:3], V), ValueError, "y has rows of length 4, but x of length 3"),
    (Axpy(np.zeros(4), V), TypeError, "y is float32, but x is float64"),
    (Axpy(V, np.zeros(4, np.float16)), TypeError, "y is float16, .* float32 or float64: convert"),
    (Axpy(V, np.zeros(4, ml_dtypes.bfloat16)), TypeError, "y is bfloat16, .* float32 or float64: convert"),
    (Axpy(V, np.lib.stride_tricks.as_strided(V, (4,), (0,))), ValueError, "y overlaps itself"),
    (Dot(T, T, np.zeros(())), ValueError, "out is one number"),
    (Gemm(T, T, T), ValueError, "does not give c"),
    (HierarchicSoftmax(V, T[0], T[1], 2, 1), ValueError, "code is 2, but must be from 0 to 1"),
    (NegativeSampling(V, T[0], T[1], -1, 1), ValueError, "label is -1"),
    (NegativeSampling(V, T, T, 1, 1, w_index=[0, 1], e_index=[2, 1]), ValueError, "update 1: w and e overlap"),
    (SkipGram(T, 5, **NS), ValueError, "row is 5, but syn0 has length 5"),
    (SkipGram(T, 0, alpha=1), ValueError, "nothing to train"),
    (SkipGram(T, **NS), ValueError, "either a row of syn0 or an inference vector"),
    (SkipGram(T, 0, **HS, points=[0, 9], codes=[0, 0]), ValueError, r"points\[1\] is 9, but syn1 has length 5"),
    (SkipGram(T, 0, **HS, points=[0, 1], codes=[0, 3]), ValueError, r"codes\[1\] is 3"),
    (SkipGram(T, 0, **HS, points=[0, 1], codes=[0]), ValueError, "2 points, but 1 codes"),
    (SkipGram(T, 0, **HS, points=[0], codes=[0], code_length=2), ValueError, "code_length is 2"),
    (SkipGram(T, 0, **HS, points=[0]), ValueError, "points needs codes"),
    (SkipGram(T, 0, **NS | {"target": 7}), ValueError, "target is 7"),
    (SkipGram(T, 0, **NS, negative=1, noise=[6], seed=0), ValueError, r"noise\[0\] is 6"),
    (SkipGram(T, 0, **NS, negative=1, noise=[], seed=0), ValueError, "noise is empty"),
    (SkipGram(T, 0, **NS, negative=1, noise=[0]), ValueError, "negative needs seed"),
    (SkipGram(T, 0, **NS, negative=2**40), ValueError, "negative must be from 0 to 65536"),
    (CBOW(T, [[0, 1], [2, -1]], **NS), ValueError, r"update 1: context\[1\] is -1"),
    (CBOW(T, [0], **NS, context_length=-1), ValueError, "context_length is -1"),
    (CBOW(T, [0], **NS, num_labels=2), ValueError, "num_labels is 2"),
    ((V, V), TypeError, "is of type tuple"),
]


@pytest.mark.parametrize("item, kind, message", REFUSALS, ids=[case[2] for case in REFUSALS])
def test_a_bad_item_is_named_and_nothing_changes(item, kind, message):
    y = np.zeros(4)
    with pytest.raises(kind, match=f"item 5000 .*{message}"):
        run([Axpy(np.ones(4), y)] * 5000 + [item])
    assert not y.any()


def test_what_cannot_be_updated_in_place_is_refused():
    Axpy(V, V)  # a layout that has been seen must be checked too
    with pytest.raises(ValueError, match="Axpy updates y in place, but it is read-only: pass a copy"):
        Axpy(V, np.frombuffer(bytes(16), np.float32))
    with pytest.raises(TypeError, match="must be a NumPy array, not list"):
        Axpy(V, [0.0] * 4)
    for y in V.astype(">f4"), np.zeros(17, np.uint8)[1:].view(np.float32):
        with pytest.raises(TypeError, match="byte-swapped or unaligned"):
            Axpy(V, y)
    with pytest.raises(OverflowError, match="y_index"):
        Axpy(V, T, y_index=2**64)


def test_a_mask_is_not_taken_for_row_numbers():
    table = np.zeros((3, 2))
    with pytest.raises(TypeError, match="y_index must hold integers, not bool"):
        nd.aggregate.run(nd.aggregate.Axpy([1, 2], table, y_index=np.array([True, False, True])))
    assert not table.any()


def test_a_rate_beyond_float64_overflows():
    with pytest.raises(OverflowError):
        nd.aggregate.Axpy([1, 2], np.zeros(2), 10**400)


def test_noise_table_takes_huge_counts_and_refuses_bad_settings():
    assert nd.aggregate.noise_table([1e300, 0, 3e300], size=10, power=2).tolist() == [0] + [2] * 9
    with pytest.raises(ValueError, match="power"):
        nd.aggregate.noise_table([1, 2], power=math.nan)
    with pytest.raises(TypeError, match="size"):
        nd.aggregate.noise_table([1, 2], size=2.5)


def test_noise_table():
    np.testing.assert_array_equal(np.bincount(noise_table([16, 0, 81, 1], size=72)), [16, 0, 54, 2])
    with pytest.raises(ValueError, match="not all 0"):
        noise_table([0, 0])


def test_from_c(compile_c, tmp_path):
    source = tmp_path / "aggregates.c"
    source.write_text(r"""
        #include <assert.h>
        #include <string.h>
        #include "ndops.h"
        int main(void) {
            /* Column-major 2 x 2 matrices with a leading dimension of 3 */
            float a[] = {1, 2, -1, 3, 4, -1}, c[] = {0, 0, -1, 0, 0, -1}, expected[] = {7, 10, -1, 15, 22, -1};
            int64_t info[] = {2, 2, 2, 1, 3, NDOPS_FLOAT32, 0, 'f'};
            ndops_argument product[] = {{NDOPS_ARG_A, a, info, 0, 0}, {NDOPS_ARG_B, a, info, 0, 0},
                {NDOPS_ARG_C, c, info, 0, 0}, {NDOPS_ARG_ALPHA, NULL, NULL, 0, 1}, {NDOPS_ARG_BETA, NULL, NULL, 0, 1}};
            assert(exec_aggregate(NDOPS_AGGREGATE_GEMM, product, 5, NDOPS_IN_ORDER, NULL) == NDOPS_OK);
            ndops_aggregate batch[] = {{NDOPS_AGGREGATE_GEMM, 5, product}, {NDOPS_AGGREGATE_AXPY, 3, NULL}};
            assert(exec_aggregate_batch(batch, 2, NDOPS_IN_ORDER, NULL) == NDOPS_BAD_VALUE);
            assert(strstr(ndops_last_error(), "item 1 (Axpy): arguments is NULL"));
            assert(exec_aggregate_batch(batch, -1, NDOPS_IN_ORDER, NULL) == NDOPS_BAD_VALUE);
            assert(exec_aggregate_batch(NULL, 0, NDOPS_LOCK_FREE, NULL) == NDOPS_OK);
            assert(memcmp(c, expected, sizeof c) == 0);

            int32_t tokens[] = {0, 1, NDOPS_END_OF_SENTENCE, 1, 0};
            int64_t done = 0, rows[] = {2, 2, 3, 3, 1, NDOPS_FLOAT32, 1, 'c'};
            ndops_word2vec_params settings = NDOPS_DEFAULT_WORD2VEC_PARAMS;
            settings.progress = &done;
            assert(exec_word2vec(tokens, 5, c, rows, &settings, NULL) == NDOPS_OK && done == 25 && c[0] != 7);
            assert(exec_word2vec(tokens, 5, c, rows, NULL, NULL) == NDOPS_BAD_VALUE);
            return 0;
        }
    """)
    subprocess.run([compile_c(source)], check=True)
