"""`nd.fuse` on methods."""

import dataclasses
import pickle
import weakref

import numpy as np
import pytest

import ndops as nd

X = np.arange(6.0).reshape(2, 3)


class Layer:
    traces = 0

    def __init__(self, w, bias=0.5, axis=1):
        self.w, self.bias, self.axis = w, bias, axis

    @property
    def doubled(self):
        return 2 * self.w

    def shift(self, x):
        return x + self.bias

    @nd.fuse
    def scale(self, x):
        return x * self.doubled

    @nd.fuse
    def __call__(self, x):
        Layer.traces += 1
        return self.shift(self.scale(x)).sum(self.axis)

    @staticmethod
    @nd.fuse
    def square(x):
        return x * x

    @nd.fuse
    def update(self, x):
        self.w = x + 1


def expected(layer, x):
    return (x * 2 * layer.w + layer.bias).sum(layer.axis)


def test_a_method_follows_its_objects_attributes_without_a_new_trace():
    first, second = Layer(np.ones(3)), Layer(np.arange(3.0), 2.0)
    first(X), second(X)  # after these, it knows that the bias changes
    traces = Layer.traces
    for layer in first, second, first:
        np.testing.assert_array_equal(layer(X), expected(layer, X))
        layer.w, layer.bias = layer.w + 1, layer.bias * 2
        np.testing.assert_array_equal(layer(X), expected(layer, X))
    assert Layer.traces == traces


@pytest.mark.parametrize("change", [{"axis": 0}, {"w": np.ones((2, 1), np.float32)}, {"w": 3}, {"bias": X}])
def test_an_attribute_of_another_kind_gets_another_program(change):
    layer = Layer(np.arange(3.0))
    layer(X)
    vars(layer).update(change)
    np.testing.assert_array_equal(layer(X), expected(layer, X))


def test_a_method_has_all_that_a_function_has():
    layer, out = Layer(np.arange(3.0)), np.empty((2, 3))
    assert layer.scale(X, out=out) is out
    copied = pickle.loads(pickle.dumps(layer.scale))
    for result in out, Layer.scale(layer, X), copied(X), nd.fuse(lambda x: layer.scale(x))(X):
        np.testing.assert_array_equal(result, X * 2 * layer.w)
    assert "multiply" in layer.scale.explain(X)
    np.testing.assert_array_equal(layer.square(X), X * X)


def test_a_function_that_a_class_refers_to_is_no_method():
    halve = nd.fuse(lambda x: x / 2)

    @dataclasses.dataclass
    class Settings:
        activation: object = halve

    for function in halve, Settings().activation:
        np.testing.assert_array_equal(function(X), X / 2)


def test_super_and_slots():
    class Negated(Layer):
        @nd.fuse
        def scale(self, x):
            return -super().scale(x)

    @dataclasses.dataclass(slots=True)
    class Offset:
        by: float

        @nd.fuse
        def add(self, x):
            return x + self.by

    np.testing.assert_array_equal(Negated(np.ones(3)).scale(X), -2 * X)
    for by in 1.0, 2.0:
        np.testing.assert_array_equal(Offset(by).add(X), X + by)


def test_a_method_keeps_neither_its_object_nor_its_arrays_alive():
    layer = Layer(np.ones(3, np.int8))
    layer(X)
    gone = weakref.ref(layer), weakref.ref(layer.w)
    del layer
    assert gone[0]() is None and gone[1]() is None


def test_a_method_may_not_assign_to_its_object():
    with pytest.raises(TypeError, match=r"assignment to self\.w"):
        Layer(np.ones(3)).update(X)


def test_a_method_follows_the_layers_that_it_calls():
    class Stack:
        def __init__(self):
            self.layers = [Layer(np.ones(3)), Layer(np.arange(3.0))]

        @nd.fuse
        def __call__(self, x):
            return self.layers[1](self.layers[0].scale(x))

    stack = Stack()
    first, second = stack.layers
    for function in stack, nd.fuse(lambda x: stack(x)):
        function(X)
        second.bias += 1
        function(X)
        traces = Layer.traces
        first.w, second.w, second.bias = first.w + 1, second.w * 3, second.bias + 1
        np.testing.assert_array_equal(function(X), expected(second, X * 2 * first.w))
        assert Layer.traces == traces


def test_an_attribute_that_hides_a_method_gets_another_program():
    plain, changed = Layer(np.ones(3)), Layer(np.ones(3))
    changed.shift = np.negative
    for _ in range(2):
        np.testing.assert_array_equal(plain(X), expected(plain, X))
        np.testing.assert_array_equal(changed(X), -2 * X.sum(1))


def test_an_attribute_may_be_missing_none_or_a_number():
    class Scale:
        traces = 0

        @nd.fuse
        def __call__(self, x):
            Scale.traces += 1
            by = getattr(self, "by", 3.0)
            return x if by is None else x * by**2

    number, none, missing = Scale(), Scale(), Scale()
    number.by, none.by = 2.0, None
    for _ in range(2):
        for scale, factor in (number, 4), (none, 1), (missing, 9):
            np.testing.assert_array_equal(scale(X), X * factor)
    assert Scale.traces == 3


def test_a_shape_of_the_objects_own_is_not_taken_for_an_arrays():
    class Mean:
        @nd.fuse
        def __call__(self, x):
            return x.sum(0) / len(x)

    mean = Mean()
    for x in X, X.T:
        mean.shape = [*x.shape]
        np.testing.assert_array_equal(mean(x), x.mean(0))


def test_functions_in_a_class_that_take_no_object():
    class Kernels:
        halve = nd.fuse(lambda x: x / 2)

        @nd.fuse
        @staticmethod
        def double(x):
            return 2 * x

    np.testing.assert_array_equal(Kernels.halve(X), X / 2)
    np.testing.assert_array_equal(Kernels().double(X), 2 * X)


def test_vars_of_the_object_are_never_stale():
    class Scale:
        @nd.fuse
        def __call__(self, x):
            return x * vars(self).get("by", 1)

    scale = Scale()
    np.testing.assert_array_equal(scale(X), X)
    scale.by = 2
    np.testing.assert_array_equal(scale(X), 2 * X)
