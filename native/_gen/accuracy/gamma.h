/* The regularised incomplete gamma functions, which the C library lacks. Each method runs until it has converged,
 * and a large shape is integrated numerically, so nothing here shares a fit or a cut-off with the kernels. */

#define PRECISION (sizeof(real) == sizeof(double) ? 1e-14 : 1e-19)

/* eᵘ − 1 − u */
static real exp_rest(real u) {
    if (fabs(u) > 0.5) return expm1(u) - u;
    real total = 0;
    for (real term = u * u / 2, n = 3; fabs(term) > total * PRECISION; term *= u / n++) total += term;
    return total;
}

/* xᵃ·e⁻ˣ/Γ(a) */
static real gamma_density(real a, real x) {
    if (a < 30) return exp(a * log(x) - x) / tgamma(a);
    real z = 1 / (a * a), u = x < a / 2 ? log(x / a) : log1p((x - a) / a);
    real stirling = (1 - z * (1 - z * (2 - z * (3 - z * (140 - z * (real)4146 / 13) / 33) / 2) / 7) / 30) / (12 * a);
    real decay = fabs(u) > 0.5 ? x - a - a * u : a * exp_rest(u);
    return exp(-decay - stirling) * sqrt(a / TWO_PI);
}

/* Q over the density, by Legendre's continued fraction, for x ≥ max(1, a). */
static real gamma_fraction(real a, real x) {
    real t = 1;
    for (int k = 20 + 160 / x + 5 * sqrt(a); k > 0; k--) t = x - a + 2 * k - 1 + k * (a - k) / t;
    return 1 / t;
}

/* The nearer tail over the density is ∫exp(−|x − a|·u − x·exp_rest(±u)) du over u > 0. The trapezoidal rule takes it. */
static real gamma_integral(real a, real x) {
    real width = 1 / (fabs(x - a) + sqrt(x)), total = 0;
    for (int i = -48; i < 48; i++) {
        real t = (real)i / 12, shift = exp(-t), u = width * exp(t - shift);
        total += exp(-fabs(x - a) * u - x * exp_rest(x < a ? -u : u)) * u * (1 + shift);
    }
    return total / 12;
}

/* P, or with upper Q. */
static real gamma_tail(real a, real x, int upper) {
    if (!(a >= 0 && x >= 0) || (a == x && (a == 0 || isinf(a)))) return NAN;
    if (a == 0 || isinf(x)) return !upper;
    if (x == 0 || isinf(a)) return upper;
    if (upper && a < 1 && x < 1) {
        /* Γ(a, x) is Γ(a, 1) and the integral from x to 1, term by term. */
        real total = gamma_fraction(a, 1) / exp((real)1) - expm1(a * log(x)) / a, power = pow(x, a), factor = 1;
        for (int n = 1; n < 22; n++) total += (factor /= -n) * (1 - (power *= x)) / (a + n);
        return total / tgamma(a);
    }
    int above = x >= a && x >= 1;
    real tail = gamma_density(a, x), total = 0;
    if (tail <= (real)1e-340L || (above != upper && tail < 1e-30 * fmin(a, 1))) return above != upper;
    if (a > 10000) {
        total = gamma_integral(a, x);
    } else if (above) {
        total = gamma_fraction(a, x);
    } else {
        for (real term = 1 / a, n = 1; term > total * PRECISION / 16; term *= x / (a + n++)) total += term;
    }
    return above == upper ? tail * total : 1 - tail * total;
}
