"""Stand-ins for pandas and xarray objects, whose methods skip NaN and whose operators match labels."""

from __future__ import annotations

import operator
import sys
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._dispatch.reduce import axes_of
from ..._ops import array as nd
from ..reads import Reading
from . import library_calls, numpy_calls, ops, reductions, subscripts
from .foreign import HANDED_OVER, ForeignTracer, plain_index
from .messages import unsupported
from .standins import ArrayTracer, is_array_tracer

_NEUTRAL = {"prod": 1, "cumsum": 0, "any": False, "all": True}  # for the reductions without a nan form
_BY_POSITION = "align them before the call, or use .to_numpy() to pair elements by position"


class Dimension(NamedTuple):
    name: Any  # None in pandas
    labels: tuple[Reading, Any] | None  # an object, and the number or the name of its dimension


def _equal_labels(one: Any, its_dimension: Any, other: Any, others_dimension: Any) -> bool:
    first, second = (
        x.get_index(dim) if hasattr(type(x), "get_index") else x.axes[dim]
        for x, dim in ((one, its_dimension), (other, others_dimension))
    )
    return bool(first.equals(second))


class LabelledTracer(ForeignTracer):
    """What pandas and xarray share. A program pairs elements by position, so it holds only while labels agree."""

    dimensions: tuple[Dimension, ...]

    def _like(self, result: Any, dimensions: Sequence[Dimension]) -> Any:
        """A computed object of the same library."""
        if not is_array_tracer(result) or result.ndim != len(dimensions):
            return result  # the library has no such result
        labelled = type(self)(result, self.library_type)
        labelled.dimensions = tuple(dimensions)
        return labelled

    def _align(self, called: str, operands: Sequence[Any]) -> tuple[list[Any], list[Dimension]]:
        """Operands that broadcast by position as the library would by label, and the dimensions of their result."""
        widest = max((x for x in operands if type(x) is type(self)), key=lambda x: x.ndim)
        dimensions, aligned = [*widest.dimensions], [*operands]
        for i, x in enumerate(operands):
            if type(x) is not type(self) or x is widest:
                continue
            aligned[i], places = x._placed(called, dimensions)
            for place, dimension in zip(places, x.dimensions, strict=True):
                if dimensions[place].labels is None:
                    dimensions[place] = dimension
                elif dimension.labels and not self._same_labels(dimensions[place].labels, dimension.labels):
                    raise unsupported(f"{called} of operands whose labels differ", _BY_POSITION)
        return aligned, dimensions

    def _placed(self, called: str, dimensions: Sequence[Dimension]) -> tuple[ArrayTracer, Sequence[int]]:
        """This operand as it broadcasts against some dimensions, and which of them its own are."""
        return self, range(len(dimensions) - self.ndim, len(dimensions))

    def _same_labels(self, one: Any, other: Any) -> bool:
        return one == other or bool(self.recording.readings.guard(_equal_labels, *one, *other))

    def call_ufunc(self, ufunc: np.ufunc, method: str, inputs: Sequence[Any], options: dict[str, Any]) -> Any:
        if method == "reduce" and ufunc.__name__ in reductions.REDUCERS:
            return self._reduce(reductions.REDUCERS[ufunc.__name__], {"axis": 0, **options}, skipna=False)
        if method != "__call__" or ufunc.signature or ufunc.nout > 1:
            raise self._refuse(f"np.{ufunc.__name__}" + f".{method}" * (method != "__call__"))
        aligned, dimensions = self._align(f"np.{ufunc.__name__}", inputs)
        return self._like(super().call_ufunc(ufunc, method, aligned, options), dimensions)

    def call_function(self, function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        if (name := function.__name__) not in HANDED_OVER or function not in reductions.NAMES:
            return super().call_function(function, args, kwargs)
        return self._apply(HANDED_OVER[name], reductions.named_arguments(name, args[1:], kwargs), skipna=True)

    def _apply(self, name: str, options: dict[str, Any], skipna: bool) -> Any:
        """One of the library's methods, with every default spelled out that differs from NumPy's."""
        if not hasattr(self.passes_for(), name):
            return numpy_calls.by_name(name, self, options)
        if name == "clip":
            lo, hi = (self.recording.capture.adopt(options.pop(bound, None)) for bound in ("lo", "hi"))
            return self._clip(lo, hi, options)
        if name == "round":
            return self._like(numpy_calls.by_name(name, self, options), self.dimensions)
        return self._reduce(name, options, skipna)

    def _clip(self, lo: Any, hi: Any, options: dict[str, Any]) -> Any:
        aligned, dimensions = self._align("clip", [self, lo, hi])
        return self._like(nd.clip(*aligned, **options), dimensions)

    def _reduce(self, name: str, options: dict[str, Any], skipna: bool) -> Any:
        x: Any = self
        if skipna and self.dtype.kind not in "biu":
            if name in _NEUTRAL:
                x = nd.where(nd.isnan(x), _NEUTRAL[name], x)
            else:
                name = f"nan{name}"
        result = numpy_calls.by_name(name, x, options)
        if name == "cumsum":
            return self._like(result, self.dimensions)
        axes, keepdims = axes_of(options.get("axis"), self.ndim), options.get("keepdims")
        kept = [(dim, dimension) for dim, dimension in enumerate(self.dimensions) if keepdims or dim not in axes]
        return self._like(result, [d._replace(labels=None) if dim in axes else d for dim, d in kept])

    def call_method(self, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        if name in reductions.FUNCTIONS:
            return self._call_own(name, args, kwargs)
        result = super().call_method(name, args, kwargs)
        return self._like(result, self.dimensions) if name in ("astype", "copy") else result

    def _call_own(self, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        raise NotImplementedError

    def __iter__(self) -> Iterator[Any]:
        raise self._refuse("iteration")

    def __contains__(self, item: Any) -> bool:
        raise self._refuse("`in`")

    @property
    def values(self) -> ArrayTracer:
        return self._as_numpy()

    @property
    def T(self) -> ArrayTracer:  # noqa: N802
        return self._ask_original(".T", getattr, "T")

    def __getitem__(self, index: Any) -> Any:
        parts = subscripts.parts_of(index)
        if any(not (part is None or part is ... or type(part) in (int, str, slice)) for part in parts):
            raise self._refuse("indexing with an array")
        index = plain_index(parts if type(index) is tuple else parts[0])
        if self._has_index(parts) and all(part is ... or type(part) in (int, str, slice) for part in parts):
            return self._ask_original(f"the index {index!r}", operator.getitem, index)
        return super().__getitem__(index)

    def _has_index(self, parts: Sequence[Any]) -> bool:
        """Whether the library gives an index a meaning. If not, it has NumPy's."""
        return True


class PandasTracer(LabelledTracer):
    """A Series or a DataFrame."""

    precedence = 2
    nullable = False  # whether NaN may stand for pd.NA, which spreads through comparisons

    @classmethod
    def of(cls, plain: ArrayTracer, original: Reading) -> PandasTracer:
        tracer = cls(plain, type(original.value), original)
        tracer.dimensions = tuple(Dimension(None, (original, dim)) for dim in range(plain.ndim))
        tracer.nullable = plain.recording.readings.guard(_is_nullable, original)
        return tracer

    def passes_for(self) -> type:
        pandas = sys.modules["pandas"]
        return self.library_type if self.original else pandas.Series if self.ndim == 1 else pandas.DataFrame

    def _like(self, result: Any, dimensions: Sequence[Dimension]) -> Any:
        if dimensions and type(result := super()._like(result, dimensions)) is PandasTracer:
            result.nullable = self.nullable
        return result

    def _has_index(self, parts: Sequence[Any]) -> bool:
        return type(...) not in map(type, parts) and (len(parts) == 1 or slice not in map(type, parts))

    def _refuse_if(self, condition: Any, what: str, instead: str) -> None:
        """For values that pandas treats in a way of its own. Each call looks for them."""
        library_calls.check(nd.any(ops.array_of(self.recording, condition)), unsupported(what, instead))

    def call_ufunc(self, ufunc: np.ufunc, method: str, inputs: Sequence[Any], options: dict[str, Any]) -> Any:
        result, name = super().call_ufunc(ufunc, method, inputs, options), ufunc.__name__
        if name in ("floor_divide", "remainder") and result.dtype.kind in "iu":
            what = f"np.{name} of pandas integers by 0, which gives floats"
            self._refuse_if(nd.equal(inputs[1], 0), what, "convert them with astype(float)")
        for x in inputs:
            if type(x) is PandasTracer and x.nullable:
                result.nullable = True
                if result.dtype == bool and x.dtype.kind == "f":
                    self._refuse_if(nd.isnan(x), f"np.{name} of pd.NA", "use fillna before the call")
        return result

    def _call_own(self, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        skipna = kwargs.pop("skipna", True)
        options = reductions.named_arguments(name, args, kwargs)
        if name not in ("clip", "round") and hasattr(self.passes_for(), name):
            axis = options.get("axis", 0)
            options["axis"] = {"index": 0, "rows": 0, "columns": 1}.get(axis, axis) if type(axis) is str else axis
            if name in ("std", "var"):
                options.setdefault("ddof", 1)
        return self._apply(name, options, skipna)

    def _clip(self, lo: Any, hi: Any, options: dict[str, Any]) -> Any:
        result = super()._clip(lo, hi, options)
        if bounds := [bound for bound in (lo, hi) if bound is not None]:
            disordered = nd.logical_not(nd.less_equal(bounds[0], bounds[-1]))
            self._refuse_if(disordered, "pandas' clip with NaN or reversed bounds", "use np.minimum and np.maximum")
        return result

    def _reduce(self, name: str, options: dict[str, Any], skipna: bool) -> Any:
        if self.ndim == 2 and options.get("axis") is None:
            # What None means here depends on the method and on the version of pandas, so a small frame is asked.
            if np.ndim(getattr(sys.modules["pandas"].DataFrame(np.eye(2)), name)(axis=None)):
                options["axis"] = 0
        result = super()._reduce(name, options, skipna)
        if name == "cumsum" and skipna and self.dtype.kind not in "biu":
            return self._like(nd.where(nd.isnan(self), np.nan, result), self.dimensions)
        return result


def _describe(x: Any) -> tuple[tuple[Any, bool], ...]:
    return tuple((name, name in getattr(x, "xindexes", ())) for name in x.dims)


def _is_nullable(x: Any) -> bool:
    return not all(isinstance(dtype, np.dtype) for dtype in (x.dtypes if x.ndim == 2 else [x.dtype]))


class XarrayTracer(LabelledTracer):
    """A DataArray or a Variable."""

    precedence = 3

    @classmethod
    def of(cls, plain: ArrayTracer, original: Reading) -> XarrayTracer:
        tracer = cls(plain, type(original.value), original)
        described = plain.recording.readings.guard(_describe, original)
        tracer.dimensions = tuple(Dimension(name, (original, name) if indexed else None) for name, indexed in described)
        return tracer

    @property
    def dims(self) -> tuple[Any, ...]:
        return tuple(dimension.name for dimension in self.dimensions)

    def _placed(self, called: str, dimensions: Sequence[Dimension]) -> tuple[ArrayTracer, Sequence[int]]:
        names = tuple(dimension.name for dimension in dimensions)
        places = [place for place, name in enumerate(names) if name in self.dims]
        if tuple(names[place] for place in places) == self.dims:
            if names[len(names) - self.ndim :] == self.dims:
                return self, places
            return self._as_numpy()[tuple(slice(None) if name in self.dims else None for name in names)], places
        instead = "give them the same dimensions in the same order with xr.broadcast, or reduce with keepdims=True"
        raise unsupported(f"{called} of operands with the dimensions {names} and {self.dims}", instead)

    def _call_own(self, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        skipna, dim = kwargs.pop("skipna", None), kwargs.pop("dim", None)
        options = reductions.named_arguments(name, args, kwargs)
        if dim is None and args:
            dim = options.get("axis")
        if dim is ...:
            options["axis"] = None
        elif dim is not None:
            several = isinstance(dim, tuple | list)
            axes = tuple(self._axis(one) for one in (dim if several else [dim]))
            options["axis"] = axes if several else axes[0]
        return self._apply(name, options, skipna is None or skipna)

    def _axis(self, dim: Any) -> Any:
        if type(dim) is str and dim not in self.dims:
            raise ValueError(f"{dim!r} is not among the dimensions {self.dims}")
        return self.dims.index(dim) if type(dim) is str else dim

    def _reduce(self, name: str, options: dict[str, Any], skipna: bool) -> Any:
        return super()._reduce(name, options, skipna and name not in ("any", "all"))
