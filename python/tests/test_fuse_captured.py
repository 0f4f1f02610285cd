"""What a fused function takes from outside itself is never stale."""

import collections
import dataclasses
import enum
import functools
import itertools
import math
import random
import sys
import types

import numpy as np
import pytest

import ndops as nd

X = np.arange(4.0)
WEIGHTS, RATE = np.ones(4), 0.5
Pair = collections.namedtuple("Pair", "low high")


def follows(function, *changes, traced_anew=False):
    fused = nd.fuse(function)
    for change in (lambda: None), *changes:
        for _ in range(3):  # a number is a constant at first, and then an input
            change()
            np.testing.assert_allclose(fused(X), function(X), 1e-15, strict=True)
    assert ("traced anew" in fused.explain(X)) == traced_anew


def helper(x):
    return x * RATE + (2 * WEIGHTS).sum()


def test_globals(monkeypatch):
    module = sys.modules[__name__]
    monkeypatch.setattr(module, "WEIGHTS", np.ones(4))
    follows(
        lambda x: x * WEIGHTS + x * (2 * WEIGHTS) + helper(x) * math.sqrt(RATE) + abs(-x),
        lambda: np.add(WEIGHTS, 1, out=WEIGHTS),
        lambda: monkeypatch.setattr(module, "WEIGHTS", WEIGHTS[::-1] * X),
        lambda: monkeypatch.setattr(module, "WEIGHTS", np.float32([3])),
        lambda: monkeypatch.setattr(module, "RATE", RATE + 1),
        lambda: monkeypatch.setattr(module, "RATE", 3),
        lambda: monkeypatch.setattr(module, "helper", np.square),
        lambda: monkeypatch.setattr(module, "abs", np.exp, raising=False),
    )


def test_closures_defaults_and_partials():
    w, k, default = np.ones(4), 1.0, np.ones(4)

    def inner(x, by=default, *, shift=(default,)):
        return x * (by + 1) * k - shift[0]

    def rebind():
        nonlocal w, k
        w, k = w + X, k * 2

    bound = functools.partial(inner, by=default)
    follows(
        lambda x: inner(x) * np.exp(-w) + bound(w[::-1]) + (lambda: k)(),
        rebind,
        lambda: np.add(default, X, out=default),
    )


@dataclasses.dataclass
class Settings:
    step: float = 0.1
    scale = 2.0

    @property
    def half(self):
        return self.step / 2

    def __call__(self, x):
        return x * type(self).scale


def test_attributes_and_items(monkeypatch):
    settings, space, module = Settings(), types.SimpleNamespace(w=np.ones(4)), types.ModuleType("constants")
    table, module.G = {"layers": [Pair(1.0, np.ones(4))], "name": "a"}, 9.8

    def function(x):
        x = settings(x) * settings.half + space.w**2 * module.G + Settings.scale + len(table["name"])
        return sum(Pair(x * low, high + 1).low * high for low, high in table["layers"])

    follows(
        function,
        lambda: setattr(settings, "step", settings.step + 1),
        lambda: monkeypatch.setattr(Settings, "scale", Settings.scale + 1),
        lambda: setattr(space, "w", space.w + X),
        lambda: setattr(module, "G", module.G * 2),
        lambda: table["layers"].append(Pair(2, X + 1)),
        lambda: table["layers"].reverse(),
        lambda: table.update(name=table["name"] * 2),
    )


def test_objects_that_are_one_or_two():
    slow = Settings()
    fused = nd.fuse(lambda x, mode: x * (2 if mode is slow else 3))
    for mode in Settings(), slow, Settings(), slow:
        assert fused(X, mode)[1] == (2 if mode is slow else 3)


@pytest.mark.parametrize("length", [4, 20_000])
def test_a_function_may_look_at_captured_elements(length):
    w = np.ones(length)

    def function(x):
        return x * float(w[0]) if (w * 2).mean() > 2.5 else x + len(np.unique(w)) + x[int(w[1])]

    follows(function, lambda: np.add(w[:2], 0.25, out=w[:2]), lambda: np.add(w, 0.1, out=w), traced_anew=length > 4)


def test_a_function_may_assign_to_a_captured_array():
    class Rod:
        def __init__(self):
            self.u = np.arange(5.0) ** 2

        def plain(self, by):
            self.u[1:] += by * self.u[:-1]
            self.u *= 2

        fused = nd.fuse(plain)

    one, other = Rod(), Rod()
    for by in 1.0, 2.0, 3.0:
        Rod.fused(one, by), other.plain(by)
        np.testing.assert_array_equal(one.u, other.u)


def draws(x, rng):
    noise = rng.normal(size=4)
    rng.random(3)  # unused, but it moves the stream on
    rng.shuffle(noise)
    noise[1:] += x[1:]
    return noise + rng.normal(x, 2.0) + np.random.rand(4)


def draws_numbers_too(x, rng):
    noise = rng.normal(x) + np.random.randn(4)
    return noise * rng.random(4) if rng.random() < 0.5 else noise + random.random()


@pytest.mark.parametrize(
    "function", [draws, draws_numbers_too, lambda x, rng: x + np.random.default_rng(rng).random(4)]
)
def test_random_numbers_are_those_of_the_plain_run(function):
    def run(function):
        np.random.seed(1), random.seed(2)
        rng = np.random.default_rng(3)
        return [function(X, rng) for _ in range(6)]

    np.testing.assert_array_equal(run(nd.fuse(function)), run(function))
    assert ("traced anew" in nd.fuse(function).explain(X, np.random.default_rng())) == (function is not draws)


def test_what_is_unknown_is_asked_by_each_call():
    counter, generator = itertools.count(), nd.random.Generator(0)
    fused = nd.fuse(lambda x: x * next(counter))
    assert [fused(X)[1] for _ in range(3)] == [0, 1, 2]
    noisy = nd.fuse(lambda x: x + generator.random(4))
    assert not np.array_equal(noisy(X), noisy(X))

    def imports(x):
        import numpy
        from numpy.random import rand

        return numpy.zeros(4) + rand(4) + x

    fused = nd.fuse(imports)
    assert not np.array_equal(fused(X), fused(X))


def test_state_that_feeds_back_advances_with_each_call():
    time, seen, clock = 0.0, [], types.SimpleNamespace(ticks=0)

    @nd.fuse
    def advance(x):
        nonlocal time
        time += 0.5
        clock.ticks += 1
        seen.append(time)
        return x * 0 + [time, clock.ticks, len(seen), seen[0]]

    assert [advance(X).tolist() for _ in range(3)] == [[0.5, 1, 1, 0.5], [1, 2, 2, 0.5], [1.5, 3, 3, 0.5]]
    assert (time, clock.ticks, seen) == (1.5, 3, [0.5, 1, 1.5])


def test_a_counter_that_nothing_reads_counts_traces():
    count, counts, log = 0, {"calls": 0}, []

    @nd.fuse
    def double(x):
        nonlocal count
        count += 1
        counts["calls"] += 1
        log.append(x.shape)
        return 2 * x

    for x in X, X, X[1:], X:
        np.testing.assert_array_equal(double(x), 2 * x)
    assert (count, counts, log) == (2, {"calls": 2}, [(4,), (3,)])


def test_the_attributes_of_an_object_are_never_mere_counters():
    class Clock:
        steps = 0

        @nd.fuse
        def tick(self, x):
            self.steps += 1
            return x + 1

    clock = Clock()
    assert [(clock.tick(X)[0], clock.steps) for _ in range(3)] == [(1, 1), (1, 2), (1, 3)]


def test_a_function_that_needs_the_very_objects_gets_them():
    settings, w = Settings(), np.ones(4)
    follows(
        lambda x: x * dataclasses.asdict(settings)["step"] + np.frombuffer(memoryview(w)),
        lambda: setattr(settings, "step", settings.step + 1),
        lambda: np.add(w, X, out=w),
        traced_anew=True,
    )


def test_a_traced_value_cannot_be_kept():
    kept = []
    with pytest.raises(TypeError, match="storing a traced value.*return the value"):
        nd.fuse(lambda x: kept.append(x + 1) or x)(X)
    assert kept == []


def test_a_changed_result_changes_no_later_call():
    fused = nd.fuse(lambda x: (np.arange(3.0), np.zeros(3), np.linspace(0, 1, 5000), x))
    for result in fused(X):
        result += 1
    assert [result[0] for result in fused(X)] == [0, 0, 0, 0]


def test_a_number_that_varies_still_looks_like_a_number():
    def questions(x, y):
        asked = [hasattr(y, "__len__"), hasattr(y, "shape"), getattr(y, "size", 7), (y > 1) is True]
        return x * [*asked, hasattr(x.sum(), "__len__"), isinstance(x.sum(), collections.abc.Iterable)]

    fused = nd.fuse(questions)
    for y in 0.5, 1.5, 2.5:
        assert fused(np.ones(6), y).tolist() == questions(np.ones(6), y).tolist()


def test_globals_as_a_dict(monkeypatch):
    follows(
        lambda x: x * globals().get("RATE", 7) + ("LATE" in globals()),
        lambda: monkeypatch.setitem(globals(), "LATE", 1),
    )


def test_an_assignment_that_changed_nothing_at_first(monkeypatch):
    state = types.SimpleNamespace(ready=True)

    @nd.fuse
    def mark(x):
        global RATE
        state.ready, RATE = True, 1
        return x + 1

    for ready, rate in (True, 1), (True, 0), (False, 1):
        state.ready = ready
        monkeypatch.setitem(globals(), "RATE", rate)
        mark(X)
        assert state.ready and RATE == 1


def test_what_only_looks_constant():
    table = np.ones(1, [("a", "f8")])
    record = table[0]

    class Mode(enum.Enum):
        FAST = 1

        def rate(self):
            return record["a"]

    def change():
        table["a"] += 1

    vectorized, ufunc = np.vectorize(lambda v: v + record["a"]), np.frompyfunc(lambda v: v + record["a"], 1, 1)
    follows(lambda x: x * vectorized(np.arange(4.0)), change)
    for function in lambda x: x * record["a"], lambda x: x * Mode.FAST.rate(), lambda x: x * ufunc(2.0):
        follows(function, change, traced_anew=True)


def test_attributes_that_a_function_gains():
    def count():
        count.calls = getattr(count, "calls", 0) + 1
        return count.calls

    fused = nd.fuse(lambda x: x * count())
    assert [fused(X)[1] for _ in range(3)] == [1, 2, 3]
