"""What each elementwise op should give, in NumPy and mpmath. A new op needs one entry here.

An op that docs/ops.md calls exact is evaluated in its own dtype, and must match bit for bit. Any other
is evaluated in long double. Integers are always evaluated in their own dtype, and wrap around.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import mpmath
import numpy as np
import scipy.special

L = np.longdouble


@dataclass
class Reference:
    function: Callable
    # A ufunc with the op's rule for dtypes, where `function` is none.
    like: Any = None
    takes_complex: bool = False
    # Each set of parameters to try. They count like Python numbers, and reach `function` in the inputs' dtype.
    params: list[dict] = field(default_factory=lambda: [{}])
    defaults: dict = field(default_factory=dict)
    gives_bool: bool = False
    # The op rounds once where NumPy would round twice, so it needs long double even though it is exact.
    fused: bool = False
    # NumPy's own sign for a tie between zeros varies with the processor.
    any_zero: bool = False
    # The result depends on the digits of a narrow float, so `function` gets that and not float32.
    own_digits: bool = False
    # For a sum whose terms can cancel, the size of the greatest one. Errors count in its ULP.
    greatest_term: Callable | None = None
    # The relative error of `function` itself, where that is not computed in long double.
    own_error: float = 0


def each(names, **options):
    return {name: Reference(getattr(np, name), **options) for name in names.split()}


class AngleTypes:
    """Stands in for a ufunc, since np.angle is none."""

    nin = 1

    def resolve_dtypes(self, dtypes):
        result = np.angle(np.ones(1, dtypes[0])).dtype
        return np.result_type(dtypes[0], result), result


def floating(function, **options):
    return Reference(function, np.exp, **options)


def by_mpmath(function):
    """Evaluates a function of a moderate argument, which has reached its limits at ±50, to 100 bits."""

    def one(x):
        if x == 0 or np.isnan(x):
            return x if x != 0 or function(0) == 0 else L(float(function(0)))
        with mpmath.workprec(100):
            return L(mpmath.nstr(function(mpmath.mpf(float(np.clip(x, -50, 50)))), 25))

    return np.vectorize(one, otypes=[L])


normal_cdf = by_mpmath(mpmath.ncdf)
PI = 4 * np.arctan(L(1))
SELU_SCALE, SELU_ALPHA = L("1.0507009873554804934193"), L("1.6732632423543772848170")


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softplus(x):
    return np.logaddexp(L(0), x)


def damped(x, decaying):
    """x times a factor that reaches 0 first."""
    return np.where(decaying == 0, np.copysign(0, x), x * decaying)


def gelu_gate(x, power=1):
    return np.sqrt(8 / PI) * (x + power * L("0.044715") * x**3)


def gated_derivative(gate, x_times_slope):
    return sigmoid(gate) + damped(x_times_slope, sigmoid(gate) * sigmoid(-gate))


def mish_derivative(x):
    return np.tanh(softplus(x)) + damped(x, sigmoid(x) / np.cosh(softplus(x)) ** 2)


def rational_tanh(x):
    d = abs(2 * x / 3)
    return np.copysign(L("1.7159") / (1 + 1 / (d + d**2 + L("1.41645") * d**4)), x)


def rational_tanh_derivative(x):
    d, k = np.minimum(abs(2 * x / 3), L(1e100)), L("1.41645")
    return L("1.7159") * 2 / 3 * (1 + 2 * d + 4 * k * d**3) / (1 + d + d**2 + k * d**4) ** 2


def nan_kept(x, result):
    return np.where(x != x, x, np.asarray(result).astype(x.dtype))


def exactly(x):
    """Integers as Python's, which neither wrap nor round."""
    return x.astype(object) if x.dtype.kind in "biu" else x


def rounding(function):
    """NumPy keeps integers since 2.1."""
    return Reference(lambda x: function(x) if x.dtype.kind == "f" else x, np.maximum)


def round_half_away(x):
    whole = np.trunc(x)
    return np.where(abs(x - whole) >= 0.5, whole + np.sign(x), whole)


def reciprocal(x):
    """NumPy's integer reciprocal of 0 is whatever the processor makes of infinity."""
    return np.where(x == 0, 0, np.reciprocal(x)) if x.dtype.kind in "iu" else np.reciprocal(x)


def by_magnitude(beats):
    return Reference(lambda x, y: np.where(beats(abs(exactly(y)), abs(exactly(x))) | (y != y), y, x), np.maximum)


def comparing(function, **options):
    def exact(*inputs, **params):
        return function(*map(exactly, inputs), **{name: exactly(value) for name, value in params.items()})

    return Reference(exact, np.maximum, gives_bool=True, **options)


def thresholded(function, **options):
    return Reference(function, np.maximum, params=[{}, {"c": 3}, {"c": 0.5}], defaults={"c": 0}, **options)


def with_alpha(function, default):
    return floating(function, params=[{}, {"alpha": 0.3}], defaults={"alpha": default})


def power(x, y):
    """glibc's powl is wrong for some powers of −∞, which float64 holds anyway."""
    return np.where(np.isinf(x), x.astype(float) ** y.astype(float), x**y) if x.dtype == L else np.power(x, y)


def stabilize(x, k):
    cutoff = L("3.79297773665")
    return np.where(abs(x * k) > cutoff, np.clip(x * k, -cutoff, cutoff) / k, x)


def power_derivative(x, y):
    root = (x < 0) & np.isfinite(x) & (y != np.round(y))
    size = np.where((x == 0) | np.isinf(x), abs(x) ** (y - 1), abs(x) ** y / abs(x))
    signed = np.where(np.signbit(x) & (y % 2 == 0), -y, y) * size
    return np.where((y == 0) | (y == 1), abs(y), np.where(root | np.isinf(y), np.nan, signed))


def log_poisson_loss(x, y):
    return np.exp(y) - x * y


def log_factorial(x):
    return np.where(x == 0, 0, x * np.log(x) - x + np.log(2 * PI * x) / 2)


def poisson_term(x, y):
    return np.maximum(np.exp(y), abs(x * y))


def by_scipy(function):
    """SciPy computes in float64. test_numpy_ufuncs.py holds the same ops to their bounds, against mpmath."""
    return Reference(lambda a, x: function(a.astype(float), x.astype(float)).astype(L), np.arctan2, own_error=1e-12)


def relative_error(x, y):
    return np.where((x == 0) & (y == 0), 0, abs(x - y) / (abs(x) + abs(y)))


def relative_error_above(x, y, threshold, least_gap):
    return (relative_error(x.astype(L), y.astype(L)) > threshold) & (abs(x - y) >= least_gap)


def truncate_divide(x, y):
    return np.trunc(x / y) if x.dtype.kind == "f" else (x - np.fmod(x, y)) // y


@np.vectorize(otypes=[float])
def ieee_remainder(x, y):
    return np.nan if y == 0 or np.isinf(x) else math.remainder(x, y)


def rotation(direction):
    def rotate(x, y):
        width = 8 * x.itemsize
        bits, places = exactly(x) % 2**width, direction * exactly(y) % width
        return ((bits << places | bits >> width - places) % 2**width).astype(f"u{x.itemsize}").view(x.dtype)

    return Reference(rotate, np.left_shift)


def spacing(x):
    """ml_dtypes steps down from −0.0, where NumPy steps up."""
    return np.spacing(np.where(x == 0, abs(x), x))


def nextafter(x, y):
    """From one zero to the other, NumPy's float16 stays at x, and its other floats go to y."""
    return np.where(x == y, y, np.nextafter(x, y))


EPSILONS = [{"eps": 0}, {"eps": 2}, {"eps": 0.25}]

TRANSFORMS = {
    **each("sign rint exp2", takes_complex=True),
    **each("sqrt expm1 log log2 log10 log1p sin cos tan arcsin arccos arctan", takes_complex=True),
    **each("sinh cosh tanh arcsinh arccosh arctanh conj", takes_complex=True),
    "real": Reference(np.real, np.abs, takes_complex=True),
    "imag": Reference(np.imag, np.abs, takes_complex=True),
    "angle": Reference(np.angle, AngleTypes(), takes_complex=True),
    **each("abs negative square exp isnan isinf isfinite logical_not", takes_complex=True),
    **each("cbrt degrees radians fabs signbit invert bitwise_count"),
    **each("positive", takes_complex=True),
    "spacing": Reference(spacing, np.spacing, own_digits=True),
    "not_finite": Reference(lambda x: ~np.isfinite(x), np.isfinite, takes_complex=True),
    "is_positive": comparing(lambda x: x > 0),
    "is_negative": comparing(lambda x: x < 0),
    "tan_derivative": floating(lambda x: np.cos(x) ** -2),
    "arcsinh_derivative": floating(lambda x: 1 / np.sqrt(x * x + 1)),
    "arccosh_derivative": floating(lambda x: 1 / (np.sqrt(x - 1) * np.sqrt(x + 1))),
    "reciprocal": Reference(reciprocal, np.reciprocal, takes_complex=True),
    "ceil": rounding(np.ceil),
    "floor": rounding(np.floor),
    "trunc": rounding(np.trunc),
    "round_half_away": rounding(round_half_away),
    "rsqrt": floating(lambda x: 1 / np.sqrt(x)),
    "erf": floating(by_mpmath(mpmath.erf)),
    "erfc": floating(by_mpmath(mpmath.erfc)),
    "cube": Reference(lambda x: x * x * x, np.square),
    "cube_derivative": Reference(lambda x: 3 * x * x, np.square),
    "one_minus": Reference(lambda x: 1 - x, np.square),
    "times_one_minus": Reference(lambda x: x * (1 - x), np.square),
    "step": thresholded(lambda x, c: x > c),
    "replace_nans": Reference(lambda x, value: np.where(x != x, value, x), np.maximum, params=[{"value": 7}]),
    "affine": Reference(
        lambda x, a, b: a * x + b, np.square, params=[{"a": 3, "b": 5}, {"a": -0.75, "b": 2.5}], fused=True
    ),
    "stabilize": floating(stabilize, params=[{"k": 2.0}, {"k": -0.3}]),
    "sigmoid": floating(sigmoid),
    "sigmoid_derivative": floating(lambda x: sigmoid(x) * sigmoid(-x)),
    "tanh_derivative": floating(lambda x: np.cosh(x) ** -2),
    "log_sigmoid": floating(lambda x: -softplus(-x)),
    "log_sigmoid_derivative": floating(lambda x: sigmoid(-x)),
    "softplus": floating(softplus),
    "softplus_derivative": floating(sigmoid),
    "softsign": floating(lambda x: np.where(np.isinf(x), np.sign(x), x / (1 + abs(x)))),
    "softsign_derivative": floating(lambda x: (1 + abs(x)) ** -2),
    "hard_tanh": Reference(lambda x: np.where(abs(exactly(x)) > 1, np.sign(exactly(x) * 1), x), np.maximum),
    "hard_tanh_derivative": Reference(lambda x: nan_kept(x, abs(exactly(x)) < 1), np.maximum),
    "hard_sigmoid": floating(lambda x: np.clip((2 * x + 5) / 10, 0, 1)),
    "hard_sigmoid_derivative": floating(lambda x: nan_kept(x, 0.2 * (abs(x) < 2.5))),
    "relu": thresholded(lambda x, c: np.maximum(x, c), any_zero=True),
    "relu_derivative": thresholded(lambda x, c: nan_kept(x, x > c)),
    "relu6": Reference(lambda x: np.clip(x, 0, 6), np.maximum, any_zero=True),
    "relu6_derivative": Reference(lambda x: nan_kept(x, (x > 0) & (x < 6)), np.maximum),
    "leaky_relu": with_alpha(lambda x, alpha: np.where(x > 0, x, alpha * x), 0.01),
    "leaky_relu_derivative": with_alpha(lambda x, alpha: nan_kept(x, np.where(x > 0, 1, alpha)), 0.01),
    "elu": with_alpha(lambda x, alpha: np.where(x > 0, x, alpha * np.expm1(x)), 1),
    "elu_derivative": with_alpha(lambda x, alpha: np.where(x > 0, 1, alpha * np.exp(x)), 1),
    "selu": floating(lambda x: SELU_SCALE * np.where(x > 0, x, SELU_ALPHA * np.expm1(x))),
    "selu_derivative": floating(lambda x: SELU_SCALE * np.where(x > 0, 1, SELU_ALPHA * np.exp(x))),
    "swish": floating(lambda x: damped(x, sigmoid(x))),
    "swish_derivative": floating(lambda x: gated_derivative(x, x)),
    "mish": floating(lambda x: damped(x, np.tanh(softplus(x)))),
    "mish_derivative": floating(mish_derivative),
    "gelu": floating(lambda x: np.where(x == -np.inf, -0.0, np.maximum(x, -50) * normal_cdf(x))),
    "gelu_derivative": floating(lambda x: normal_cdf(x) + damped(x, np.exp(-x * x / 2) / np.sqrt(2 * PI))),
    "gelu_tanh": floating(lambda x: damped(x, sigmoid(gelu_gate(x)))),
    "gelu_tanh_derivative": floating(lambda x: gated_derivative(gelu_gate(x), gelu_gate(x, 3))),
    "gelu_sigmoid": floating(lambda x: damped(x, sigmoid(L("1.702") * x))),
    "gelu_sigmoid_derivative": floating(lambda x: gated_derivative(L("1.702") * x, L("1.702") * x)),
    "scaled_tanh": floating(
        lambda x, a, b: a * np.tanh(b * x), params=[{}, {"a": 0.3, "b": -2.0}], defaults={"a": 1.7159, "b": 2 / 3}
    ),
    "rectified_tanh": floating(lambda x: np.maximum(0, np.tanh(x)), any_zero=True),
    "rectified_tanh_derivative": floating(lambda x: np.where(x <= 0, 0, np.cosh(x) ** -2)),
    "rational_tanh": floating(rational_tanh),
    "rational_tanh_derivative": floating(rational_tanh_derivative),
}

BINARY = {
    **each("add subtract multiply divide equal not_equal logical_and logical_or logical_xor", takes_complex=True),
    **each("mod fmod floor_divide arctan2"),
    **each("less less_equal greater greater_equal", takes_complex=True),
    **each("bitwise_and bitwise_or bitwise_xor left_shift right_shift"),
    **each("maximum minimum", any_zero=True, takes_complex=True),
    **each("fmax fmin", any_zero=True, takes_complex=True),
    **each("hypot copysign heaviside gcd lcm"),
    **each("logaddexp logaddexp2", greatest_term=lambda x, y: abs(np.maximum(x, y))),
    "nextafter": Reference(nextafter, np.nextafter, own_digits=True),
    "float_power": Reference(power, np.float_power, takes_complex=True),
    "power_derivative": Reference(power_derivative, np.arctan2),
    "log_base": Reference(lambda x, y: np.log(x) / np.log(y), np.arctan2),
    "truncate_divide": Reference(truncate_divide, np.floor_divide),
    "ieee_remainder": Reference(ieee_remainder, np.arctan2),
    "rotate_left": rotation(1),
    "rotate_right": rotation(-1),
    "gammainc": by_scipy(scipy.special.gammainc),
    "gammaincc": by_scipy(scipy.special.gammaincc),
    "log_poisson_loss": Reference(log_poisson_loss, np.arctan2, greatest_term=poisson_term),
    "log_poisson_loss_full": Reference(
        lambda x, y: log_poisson_loss(x, y) + log_factorial(x),
        np.arctan2,
        greatest_term=lambda x, y: np.fmax(poisson_term(x, y), (x + 1) * np.fmax(abs(np.log(x + (x == 0))), 1)),
    ),
    "relative_error": Reference(relative_error, np.divide),
    "relative_error_above": Reference(
        relative_error_above,
        np.divide,
        params=[{"threshold": 0.3137}, {"threshold": 0.0123, "least_gap": 2}],
        defaults={"least_gap": 0},
        gives_bool=True,
    ),
    "power": Reference(power, np.power, takes_complex=True),
    "abs_maximum": by_magnitude(np.greater),
    "abs_minimum": by_magnitude(np.less),
    "squared_difference": Reference(lambda x, y: (x - y) * (x - y), np.subtract),
    "safe_divide": Reference(lambda x, y: np.where(y == 0, 0, x / y), np.divide),
    "xlogy": Reference(lambda x, y: np.where((x == 0) & (y == y), 0, x * np.log(y)), np.arctan2),
    "axpy": Reference(
        lambda x, y, alpha: alpha * x + y, np.subtract, True, [{"alpha": 3}, {"alpha": -0.75}], fused=True
    ),
    "within": comparing(lambda x, y, eps: abs(x - y) <= eps, params=EPSILONS),
    "beyond": comparing(lambda x, y, eps: abs(x - y) > eps, params=EPSILONS),
    "abs_less": comparing(lambda x, y: abs(x) < y),
    "abs_less_equal": comparing(lambda x, y: abs(x) <= y),
    "abs_greater": comparing(lambda x, y: abs(x) > y),
    "abs_greater_equal": comparing(lambda x, y: abs(x) >= y),
}

TERNARY = {
    "clip": Reference(
        lambda x, low, high: np.minimum(np.maximum(x, low), high), np.maximum, any_zero=True, takes_complex=True
    ),
}

REFERENCES = TRANSFORMS | BINARY | TERNARY
