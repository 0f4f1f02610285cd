"""Errors name the call that was refused, and say what to write instead."""

import functools
import inspect
import itertools

import numpy as np
import pytest

import ndops as nd

X = np.arange(6.0).reshape(2, 3)


@pytest.mark.parametrize(
    ("name", "args", "keyword", "instead"),
    [
        ("add", (X, X), "where", r"nd.where\(mask, result"),
        ("exp", (X,), "dtype", r"nd.astype\(x, dtype\)"),
        ("clip", (X, 0, 1), "where", "nd.where"),
        ("copyto", (X, X), "where", "nd.where"),
        ("matmul", (X, X.T), "dtype", "nd.astype"),
        ("sum", (X,), "where", r"nd.where\(mask, x, neutral"),
        ("max", (X,), "initial", "afterwards"),
        ("var", (X,), "mean", "leave it out"),
    ],
)
def test_numpys_keywords_have_an_alternative(name, args, keyword, instead):
    with pytest.raises(TypeError, match=rf"^{name}\(\) .*'{keyword}': .*{instead}"):
        getattr(nd, name)(*args, **{keyword: None})
    assert all(p.kind != p.VAR_KEYWORD for p in inspect.signature(getattr(nd, name)).parameters.values())


def test_a_misspelt_keyword_is_refused_as_python_would():
    with pytest.raises(TypeError, match=r"^sum\(\) got an unexpected keyword argument 'axes'$"):
        nd.sum(X, axes=0)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: np.exp(x, dtype="f4"), "np.exp with dtype=: .*nd.astype"),
        (lambda x: np.add(x, 1, where=x > 0), r"np.add with where=: .*nd.where\(mask, result"),
        (lambda x: x.sum(where=x > 0), "np.sum with where=: .*neutral"),
        (lambda x: np.add.reduce(x, initial=1), "np.add.reduce with initial=: .*afterwards"),
        (lambda x: nd.summary(x), r"the call of nd.summary at .*test_messages.py:\d+"),
        (nd.summary, "the call of nd.summary"),
        (lambda x: np.unique(x), r"test_messages.py:\d+: .*np.unique\(x\)"),
        (lambda x: x & x, r"test_messages.py:\d+: .*x & x"),
        (lambda x: None, "NoneType.*\n  in <lambda>"),
    ],
)
def test_a_fuse_error_names_the_call(function, message):
    with pytest.raises(TypeError, match=message):
        nd.fuse(function)(X)


def test_a_fuse_error_about_shapes_has_its_line():
    with pytest.raises(ValueError, match=r"broadcast.*\n  at .*x \+ x.T"):
        nd.fuse(lambda x: x + x.T)(X)


@pytest.mark.parametrize("function", [nd.var, nd.max, nd.norm2])
def test_a_dtype_of_a_lower_kind_has_an_alternative(function):
    with pytest.raises(TypeError, match="leave int32 out of the call, and convert the result with nd.astype"):
        function(X, dtype=np.int32)


def test_the_functions_own_error_is_left_alone():
    def refuses(x):
        raise ValueError("mine")

    with pytest.raises(ValueError, match="^mine$"):
        nd.fuse(refuses)(X)


def test_tracing_stops_at_the_limit(monkeypatch):
    monkeypatch.setattr("ndops._fuse.tracing.recording.MAX_STEPS", 300)
    counter = itertools.count()
    with pytest.raises(ValueError, match="may have 300 steps: fuse the body of its loop"):
        nd.fuse(lambda x: functools.reduce(np.add, counter, x))(X)
    assert next(counter) == 301


@pytest.mark.parametrize("axis", [None, 0, 31, ()])
@pytest.mark.parametrize("keepdims", [False, True])
def test_several_results_at_the_highest_rank(axis, keepdims):
    x = X.reshape(2, *[1] * 30, 3)
    summary, (low, high) = nd.summary(x, axis, keepdims=keepdims), nd.minmax(x, axis, keepdims=keepdims)
    for found, function in (summary.mean, np.mean), (summary.merge(summary).max, np.max), (low, np.min), (high, np.max):
        np.testing.assert_array_equal(found, function(x, axis, keepdims=keepdims), strict=True)


def test_softmax_along_no_axis_is_ones_as_in_scipy():
    assert nd.softmax(X, ()).tolist() == nd.fuse(lambda x: nd.softmax(x, ()))(X).tolist() == [[1] * 3] * 2
