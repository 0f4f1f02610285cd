"""Random NumPy programs, with views, assignments and loops, give under `nd.fuse` exactly what they give without it.

Every op is exact or wraps around, so that no tolerance can hide a wrong element.
"""

import random

import numpy as np
import pytest

import ndops as nd
from ndops._fuse.lowering import schedule
from ndops._fuse.tracing import composed, numpy_calls, ops

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
ARGUMENTS = "a", "b", "c", "k", "n"


class Writer:
    """Writes a function line by line, and keeps the lines that NumPy accepts."""

    def __init__(self, seed):
        self.random = r = random.Random(seed)
        self.shape = tuple(r.choice([1, 2, 3, 4, 4, 5, 6, 6, 9]) for _ in range(r.choice([1, 2, 2, 2, 3])))
        self.dtypes = [r.choice(["f8", "f8", "f4", "i8", "i4"])] * 3 + [r.choice(["f8", "f4", "i2", "i8"])]
        self.arrangement = r.choice(["apart"] * 4 + ["same", "shifted", "interleaved"])
        self.layouts = [r.choice(["C", "C", "C", "F", "reversed"]) for _ in range(4)]
        self.lines, self.count = [], 0
        self.scope = {"np": np} | self.inputs(0)

    def inputs(self, call):
        """The arguments, and the captured w and s."""
        rng, arrays = np.random.default_rng(call), []
        for dtype, layout in zip(self.dtypes, self.layouts, strict=True):
            x = rng.integers(-4, 9, self.shape).astype(dtype, order="F" if layout == "F" else "C")
            arrays.append(x[::-1] if layout == "reversed" else x)
        both = rng.integers(-4, 9, (2 * self.shape[0], *self.shape[1:])).astype(self.dtypes[0])
        if call % 3 != 1:  # the same function also meets arrays that lie apart
            pairs = {"same": arrays[:1] * 2, "interleaved": (both[::2], both[1::2])}
            pairs["shifted"] = both[: self.shape[0]], both[1:][: self.shape[0]]
            arrays[:2] = pairs.get(self.arrangement, arrays[:2])
        return dict(zip("abcw", arrays, strict=True)) | {"k": 2.0 + call // 2, "n": 2 + call // 3, "s": 1 + call // 2}

    def arrays(self):
        return [name for name, x in self.scope.items() if name != "m" and isinstance(x, np.ndarray | np.generic)]

    def name(self):
        names = self.arrays()
        return self.random.choice(names[-3:] if self.random.random() < 0.5 else names)

    def index(self, shape, lengths=None):
        r, parts = self.random, []
        for dim, n in enumerate(shape):
            length = lengths[dim] if lengths else r.choice([n, n, max(n - 1, 0), max(n - 2, 0), n // 2, 1, None])
            if length is None:
                parts.append(r.choice([str(r.randrange(-n, max(n, 1))), "n - 2"]))
                continue
            step = r.choice([1, 1, 1, 2]) if 2 * length <= n else 1
            start = r.randint(0, max(0, n - length * step))
            if r.random() < 0.1 and length:
                parts.append(f"{start + (length - 1) * step}:{start - 1 if start else ''}:{-step}")
            else:
                parts.append(f"{start}:{start + length * step}:{step}")
        return f"[{', '.join(parts) or '...'}]"

    def operand(self, shape):
        """Something that broadcasts to a shape."""
        r = self.random
        for _ in range(6):
            x = self.scope[name := self.name()]
            if x.ndim <= len(shape):
                lengths = [
                    1 if r.random() < 0.1 or m > n else m
                    for n, m in zip(x.shape, shape[len(shape) - x.ndim :], strict=True)
                ]
                return name if [*x.shape] == lengths else name + self.index(x.shape, lengths)
        return r.choice(["k", "s", "n", "3", "(k * s - 1)"])

    def elementwise(self, shape, depth):
        r = self.random
        if depth == 0 or r.random() < 0.2:
            return self.operand(shape) if r.random() < 0.85 else r.choice(["k", "s", "2", "(n + s)"])
        x, y, z = (self.elementwise(shape, depth - 1) for _ in range(3))
        forms = [f"({x} + {y})", f"({x} - {y})", f"({x} - {y})", f"({x} * {y} % 7)", f"np.maximum({x}, {y})"]
        return r.choice([*forms, f"np.where({x} > {y}, {z}, {x})", f"abs({x})", f"(-{x})"])

    def value(self):
        r, x = self.random, self.name()
        shape = self.scope[x].shape
        axis, y = r.randrange(max(len(shape), 1)), self.name()
        kept = r.choice(["", ", keepdims=True"])
        whole = f"({x} + {self.elementwise(shape, 2)})"
        v = r.choice([x, whole])
        return r.choice([
            whole, whole, whole, v + self.index(shape), v + self.index(shape), f"{v}.T", f"{v}.copy()", f"{v}.ravel()",
            f"{v}.reshape({r.choice([-1, (2, -1), (-1, 3), shape[::-1]])})", f"{v}[None]", f"{v}[..., None]",
            f"({v} % 9).sum({axis}{kept})", f"{v}.max({axis}{kept})", f"{v}.min()", f"np.argmax({v}, {axis})",
            f"{x} - {v}.max({axis}, keepdims=True)", f"{x} - np.expand_dims({v}.min({axis}), {axis})",
            f"np.cumsum({v} % 9, {axis})", f"np.roll({v}, {r.choice(['n', 1, -1, 5])}, {r.choice([axis, axis, None])})",
            f"np.concatenate([{v}, {y}], {axis})", f"np.stack([{v}, {x}], {axis})", f"np.zeros({shape})",
            f"np.ones_like({v})", f"np.full({shape}, k)", f"np.arange({np.prod(shape, dtype=int)}).reshape({shape})",
            f"({v} % 5) @ ({y}.T % 5)", f"np.dot({v} % 5, {y}[0] % 5)", f"np.subtract.outer({v}[0], {y}[-1])",
            f"np.flip({v}, {axis})", f"np.swapaxes({v}, 0, -1)", f"np.diagonal({v})", f"np.sort({v}, {axis})",
            f"np.broadcast_to({v}, {(2, *shape)})", f"{v}.astype({r.choice(['float', 'np.int32', 'np.float32'])})",
            f"np.pad({v}, {r.choice([1, (0, 2)])}, {r.choice(['constant', 'edge', 'wrap', 'reflect', 'symmetric'])!r})",
            f"np.diff({v}, axis={axis})", f"{v}[[0, -1, 0]]", f"np.outer({v}[0], {y}[0])", f"np.tile({v}, 2)",
            f"np.array([{v}, {x}])", f"np.asarray({x})", f"np.{r.choice(['triu', 'tril'])}({v}, n - 3)",
            f"np.maximum.reduce({v})",
        ])  # fmt: skip

    def assignment(self):
        r, x = self.random, self.name()
        shape = self.scope[x].shape
        inner = f"[{', '.join('1:-1' if n > 2 else ':' for n in shape) or '...'}]"
        target = x + r.choice([self.index(shape), self.index(shape), inner, inner, "[...]"])
        value = self.elementwise(eval(target, self.scope).shape, 2)
        return r.choice([
            f"{target} = {value}", f"{target} = {value}", f"{target} = {value}", f"{target} += {value}",
            f"{x} -= {self.elementwise(shape, 1)}", f"np.maximum({value}, 1, out={target})",
            f"{x}[{x} > {self.elementwise(shape, 1)}] = s", f"{x}[[0, -1]] = {x}[[-1, 0]]",
            f"m = {x} > 2; {x}[m] = {x}[m] * 2 - 7; del m",
        ] if x != "w" else [f"{target} = {value}"])  # fmt: skip

    def statement(self):
        r = self.random
        if (choice := r.random()) < 0.5:
            self.count += 1
            return f"v{self.count} = {self.value()}"
        if choice < 0.85:
            return self.assignment()
        x, y = self.name(), self.name()
        swap = [f"{x}, {y} = {y}, {x}"] if "w" not in (x, y) and self.scope[x].shape == self.scope[y].shape else []
        return f"for _ in range({r.choice(['n', 3])}): " + "; ".join([self.assignment(), self.assignment(), *swap])

    def source(self):
        for _ in range(self.random.randint(3, 24)):
            try:
                exec(line := self.statement(), self.scope)
            except (ValueError, TypeError, IndexError):
                continue
            self.lines.append(line)
            for name in self.arrays():
                if self.scope[name].size > 2000:
                    del self.scope[name]
        results = [self.name() for _ in range(self.random.randint(1, 4))]
        return "\n    ".join([f"def f({', '.join(ARGUMENTS)}):", *self.lines, f"return {', '.join(results)},"])


def outcome(function, scope, inputs):
    scope.update(w=inputs["w"], s=inputs["s"])
    return [*function(*[inputs[name] for name in ARGUMENTS]), *[inputs[name] for name in "abcw"]]


def compare(seed):
    """Returns how many calls were compared."""
    writer = Writer(seed)
    source, scope = writer.source(), {"np": np, "__name__": __name__}
    exec(source, scope)
    fused = nd.fuse(scope["f"])
    for call in range(5):
        try:
            expected = outcome(scope["f"], scope, writer.inputs(call))
        except (ValueError, TypeError, IndexError):
            return call  # another n has made a line wrong
        context = (
            f"seed {seed}, call {call}, {writer.shape} {writer.dtypes} {writer.layouts} {writer.arrangement}\n{source}"
        )
        try:
            found = outcome(fused, scope, writer.inputs(call))
        except Exception as error:
            raise AssertionError(context) from error
        for one, other in zip(found, expected, strict=True):
            np.testing.assert_array_equal(one, other, context, strict=True)
    return 5


def treat_as_large(monkeypatch):
    """Small arrays then take the ways that are meant for large ones."""
    monkeypatch.setattr(schedule, "_LARGE", 1)
    monkeypatch.setattr(composed, "_THIN", 2)
    for module in composed, numpy_calls, ops:
        monkeypatch.setattr(module, "SMALL", 1)


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("count", [40, pytest.param(1500, marks=pytest.mark.slow)])
def test_random_programs_mean_what_they_do_in_numpy(count, large, monkeypatch):
    if large:
        treat_as_large(monkeypatch)
    assert sum(map(compare, range(large, 2 * count, 2))) > 4 * count
