/* The exact value of each op that rounds more than once, from the C library's functions.
 * float32.c and float64.c include this, each with a type `real` that is wider than its `element`. */
#include <string.h>
#include <tgmath.h>

#define TWO_PI ((real)6.283185307179586476925287L)

static real logistic(real x) { return x < 0 ? exp(x) / (1 + exp(x)) : 1 / (1 + exp(-x)); }
static real log_one_plus_exp(real x) { return x > 0 ? x + log1p(exp(-x)) : log1p(exp(x)); }
static real sech_squared(real x) { return 1 / cosh(x) / cosh(x); }

/* Where a factor that decays has reached 0, it wins over one that grows. */
static real damped(real x, real decaying) { return decaying == 0 ? copysign(decaying, x) : x * decaying; }

/* The tails multiply an error in the argument by about x², so the rounding of x/√2 and of x² is undone. */
static real bell(real x) {
    return fabs(x) > 100 ? 0 : exp(-x * x / 2) * (1 - fma(x, x, -(x * x)) / 2) * (real)0.398942280401432677939946L;
}
static real normal(real x) {
    real root = sqrt((real)2), root_low = fma(-root, root, 2) / (2 * root), u = x / root;
    return erfc(-u) / 2 + (fabs(x) < 100 ? bell(x) * (fma(-u, root, x) - u * root_low) : 0);
}

/* √(8/π)·(x + 0.044715·power·x³). In a long double, its rounding costs the far tail up to 1 ULP of a float64. */
static real gate(real x, int power) {
    return x * ((real)1.595769121605730711759784L + x * x * power * (real)0.07135481627260024877633875L);
}

static real rational(real d) { return d + d * d + (real)1.41645L * d * d * d * d; }

#include "gamma.h"

static real log_add_exp(real x, real y, real unit) {
    real greater = fmax(x, y);
    if (x == y) return x + log((real)2) / unit;
    return greater + log1p(exp(-fabs(x - y) * unit)) / unit;
}

/* In a real, y − 1 may round, and the logarithm of x would multiply that error. */
static real power_derivative(real x, real y) {
    if (y == 0 || y == 1 || !isfinite(y)) return isfinite(y) ? fabs(y) : NAN;
    if (x < 0 && isfinite(x) && y != round(y)) return NAN;
    real size = x == 0 || isinf(x) ? pow(fabs(x), y - 1) : pow(fabs(x), y) / fabs(x);
    if (isinf(size) || size == 0) size = pow(fabs(x), y - 1);
    return (signbit(x) && fmod(y, 2) == 0 ? -y : y) * size;
}

static real log_factorial(real x) { return x == 0 ? 0 : (x + (real)0.5) * log(x) - x + log(TWO_PI) / 2; }

/* SUM is for an op whose errors count in ULP of its greatest term. */
#define SUM(op, value, term)                    \
    if (strcmp(name, #op) == 0) {               \
        for (int i = 0; i < n; i++) {           \
            real x = xs[i], y = ys[i];          \
            exact[i] = ((void)y, value);        \
            terms[i] = term;                    \
        }                                       \
        return 1;                               \
    }
#define CASE(op, value) SUM(op, value, 0)

/* Returns 0 if the op has no reference. y is its second input, or its first parameter; a second has its default. */
static int evaluate(const char *name, int n, const element *xs, const element *ys, real *exact, real *terms) {
    CASE(rsqrt, 1 / sqrt(x))
    CASE(exp, exp(x))
    CASE(expm1, expm1(x))
    CASE(log, log(x))
    CASE(log2, log2(x))
    CASE(log10, log10(x))
    CASE(log1p, log1p(x))
    CASE(sin, sin(x))
    CASE(cos, cos(x))
    CASE(tan, tan(x))
    CASE(arcsin, asin(x))
    CASE(arccos, acos(x))
    CASE(arctan, atan(x))
    CASE(sinh, sinh(x))
    CASE(cosh, cosh(x))
    CASE(tanh, tanh(x))
    CASE(arcsinh, asinh(x))
    CASE(arccosh, acosh(x))
    CASE(arctanh, atanh(x))
    CASE(erf, erf(x))
    CASE(erfc, erfc(x))
    CASE(power, pow(x, y))
    CASE(arctan2, atan2(x, y))
    CASE(xlogy, x == 0 && y == y ? 0 : x * log(y))
    CASE(squared_difference, (x - y) * (x - y))
    CASE(cube, x * x * x)
    CASE(cube_derivative, 3 * x * x)
    CASE(times_one_minus, x * (1 - x))
    CASE(stabilize, y != y ? y : fabs(x * y) > 3.79297773665L ? copysign((real)3.79297773665L / y, x) : x)
    CASE(tanh_derivative, sech_squared(x))
    CASE(sigmoid, logistic(x))
    CASE(sigmoid_derivative, sech_squared(x / 2) / 4)
    CASE(log_sigmoid, -log_one_plus_exp(-x))
    CASE(log_sigmoid_derivative, logistic(-x))
    CASE(softplus, log_one_plus_exp(x))
    CASE(softplus_derivative, logistic(x))
    CASE(softsign, isinf(x) ? copysign((real)1, x) : x / (1 + fabs(x)))
    CASE(softsign_derivative, 1 / ((1 + fabs(x)) * (1 + fabs(x))))
    CASE(hard_sigmoid, x < -2.5 ? 0 : x > 2.5 ? 1 : (2 * x + 5) / 10)
    CASE(elu, x > 0 ? x : y * expm1(x))
    CASE(elu_derivative, x > 0 ? 1 : y * exp(x))
    CASE(selu, (real)1.050700987355480493419335L * (x > 0 ? x : (real)1.673263242354377284817043L * expm1(x)))
    CASE(selu_derivative, (real)1.050700987355480493419335L * (x > 0 ? 1 : (real)1.673263242354377284817043L * exp(x)))
    CASE(swish, damped(x, logistic(x)))
    CASE(swish_derivative, logistic(x) + damped(x, sech_squared(x / 2) / 4))
    CASE(mish, damped(x, tanh(log_one_plus_exp(x))))
    CASE(mish_derivative, tanh(log_one_plus_exp(x)) + damped(x, logistic(x) * sech_squared(log_one_plus_exp(x))))
    CASE(gelu, damped(x, normal(x)))
    CASE(gelu_derivative, normal(x) + damped(x, bell(x)))
    CASE(gelu_tanh, damped(x, logistic(gate(x, 1))))
    CASE(gelu_tanh_derivative, logistic(gate(x, 1)) + damped(gate(x, 3), sech_squared(gate(x, 1) / 2) / 4))
    CASE(rectified_tanh, x < 0 ? 0 : tanh(x))
    CASE(rectified_tanh_derivative, x <= 0 ? 0 : sech_squared(x))
    CASE(rational_tanh, copysign((real)1.7159L / (1 + 1 / rational(fabs(x) * 2 / 3)), x))
    CASE(rational_tanh_derivative,
         isinf(x) ? 0 : (real)1.7159L * 2 / 3 * (1 + fabs(x) * 4 / 3 + 4 * (real)1.41645L * fabs(x * x * x) * 8 / 27)
             / (1 + rational(fabs(x) * 2 / 3)) / (1 + rational(fabs(x) * 2 / 3)))
    CASE(gelu_sigmoid, damped(x, logistic((real)1.702L * x)))
    CASE(gelu_sigmoid_derivative, logistic((real)1.702L * x) + damped((real)1.702L * x, sech_squared((real)0.851L * x) / 4))
    CASE(scaled_tanh, y * tanh((element)(2.0 / 3) * x))
    CASE(exp2, exp2(x))
    CASE(cbrt, cbrt(x))
    CASE(degrees, x * (360 / TWO_PI))
    CASE(radians, x * (TWO_PI / 360))
    CASE(tan_derivative, 1 / (cos(x) * cos(x)))
    CASE(arcsinh_derivative, 1 / hypot(x, (real)1))
    CASE(arccosh_derivative, 1 / (sqrt(x - 1) * sqrt(x + 1)))
    CASE(float_power, pow(x, y))
    CASE(power_derivative, power_derivative(x, y))
    CASE(log_base, log(x) / log(y))
    CASE(hypot, hypot(x, y))
    CASE(relative_error, x == 0 && y == 0 ? 0 : fabs(x - y) / (fabs(x) + fabs(y)))
    CASE(gammainc, gamma_tail(x, y, 0))
    CASE(gammaincc, gamma_tail(x, y, 1))
    SUM(logaddexp, log_add_exp(x, y, 1), fabs(fmax(x, y)))
    SUM(logaddexp2, log_add_exp(x, y, log((real)2)), fabs(fmax(x, y)))
    SUM(log_poisson_loss, exp(y) - x * y, fmax(exp(y), fabs(x * y)))
    SUM(log_poisson_loss_full, exp(y) - x * y + log_factorial(x),
        fmax(fmax(exp(y), fabs(x * y)), x == 0 ? 0 : (x + 1) * fmax(fabs(log(x)), 1)))
    return 0;
}
