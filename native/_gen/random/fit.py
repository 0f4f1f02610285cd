"""Prints the fitted constants of constants.go. They define the stream, so this is a record: do not refit."""

import mpmath as mp

mp.mp.dps = 80


def ratio(w: mp.mpf) -> mp.mpf:
    """The normal quantile of (1 + x)/2, over x, where w = -log(1 - x^2)."""
    x = mp.sqrt(-mp.expm1(-w))
    return mp.sqrt(2) * mp.erfinv(x) / x


def fit(degree: int, end: float) -> tuple[list[mp.mpf], list[mp.mpf], mp.mpf]:
    """A rational function near `ratio` on [0, end], by least squares that are reweighted towards the worst points."""
    count = 8 * degree
    points = [mp.expm1(mp.log1p(end / 4) * mp.sin(mp.pi * (i + 0.5) / (2 * count)) ** 2) * 4 for i in range(count)]
    values = [ratio(w) for w in points]
    weights, q = [mp.mpf(1)] * count, [mp.mpf(1)]
    for step in range(16):
        rows, right = [], []
        for w, value, weight in zip(points, values, weights, strict=True):
            scale = mp.sqrt(weight) / (value * mp.polyval(q[::-1], w))
            powers = [scale * w**k for k in range(degree + 1)]
            rows.append(powers + [-value * power for power in powers[1:]])
            right.append(scale * value)
        solution = list(mp.qr_solve(mp.matrix(rows), mp.matrix(right))[0])
        p, q = solution[: degree + 1], [mp.mpf(1), *solution[degree + 1 :]]
        fitted = [mp.polyval(p[::-1], w) / mp.polyval(q[::-1], w) for w in points]
        errors = [abs(f / value - 1) for f, value in zip(fitted, values, strict=True)]
        if step > 4:
            weights = [weight * error / max(errors) for weight, error in zip(weights, errors, strict=True)]
    return p, q, max(errors)


def show(name: str, values: list[mp.mpf]) -> None:
    print(f"{name} = []float64{{{', '.join(repr(float(value)) for value in values)}}}")


if __name__ == "__main__":
    for bits, degree, end in ((32, 5, 21.5), (64, 14, 43.7)):
        p, q, error = fit(degree, end)
        print("// relative error", mp.nstr(error, 2))
        show(f"numerator{bits}", p)
        show(f"denominator{bits}", q)
    stirling = [(n - 0.5) * mp.log(n) - n + mp.log(2 * mp.pi) / 2 for n in range(1, 17)]
    show("stirlingErrors", [mp.loggamma(n) - value for n, value in enumerate(stirling, 1)])
