"""NumPy programs as scientists write them, with nothing changed for `nd.fuse`. The tests run them too.

Each comes with a function that makes its arguments from a generator and a length. At the length 1000 they are the
benchmark's.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

Arguments = Callable[[np.random.Generator, int], tuple[Any, ...]]
PROGRAMS: dict[str, tuple[Callable[..., Any], Arguments]] = {}


def program(arguments: Arguments) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        PROGRAMS[function.__name__] = function, arguments
        return function

    return register


def single(rng, *shape):
    return rng.standard_normal(shape, np.float32)


# Stencils and time stepping


@program(lambda rng, n: (rng.random(4 * n), 0.2, n))
def heat_in_a_rod(u, alpha, steps):
    u = u.copy()
    for _ in range(steps):
        u[1:-1] += alpha * (u[2:] - 2 * u[1:-1] + u[:-2])
    return u


@program(lambda rng, n: (rng.random((n // 2, n // 2)), rng.random((n // 2, n // 2)), 20))
def jacobi_relaxation(a, b, sweeps):
    for _ in range(sweeps):
        b[1:-1, 1:-1] = 0.25 * (a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:])
        a[1:-1, 1:-1] = 0.25 * (b[:-2, 1:-1] + b[2:, 1:-1] + b[1:-1, :-2] + b[1:-1, 2:])


@program(lambda rng, n: (rng.random((n // 12 + 3,) * 3), 10))
def heat_in_a_cube(t, steps):
    for _ in range(steps):
        centre = t[1:-1, 1:-1, 1:-1]
        around = t[2:, 1:-1, 1:-1] + t[:-2, 1:-1, 1:-1] + t[1:-1, 2:, 1:-1] + t[1:-1, :-2, 1:-1]
        t[1:-1, 1:-1, 1:-1] = centre + 0.1 * (around + t[1:-1, 1:-1, 2:] + t[1:-1, 1:-1, :-2] - 6 * centre)
    return t


@program(lambda rng, n: (single(rng, n // 2, n // 2), 0.3, 30))
def wave_on_a_drum(start, courant, steps):
    before, now = start.copy(), start.copy()
    for _ in range(steps):
        after = np.zeros_like(now)
        curvature = now[2:, 1:-1] + now[:-2, 1:-1] + now[1:-1, 2:] + now[1:-1, :-2] - 4 * now[1:-1, 1:-1]
        after[1:-1, 1:-1] = 2 * now[1:-1, 1:-1] - before[1:-1, 1:-1] + courant**2 * curvature
        before, now = now, after
    return now


@program(lambda rng, n: (*rng.random((3, n // 3, n // 2)), 30))
def maxwell_on_a_yee_grid(ex, ey, hz, steps):
    for t in range(steps):
        ey[0, :] = np.sin(0.1 * t)
        ey[1:, :] -= 0.5 * (hz[1:, :] - hz[:-1, :])
        ex[:, 1:] -= 0.5 * (hz[:, 1:] - hz[:, :-1])
        hz[:-1, :-1] -= 0.7 * (ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1])


def periodic_laplacian(z):
    return np.roll(z, 1, 0) + np.roll(z, -1, 0) + np.roll(z, 1, 1) + np.roll(z, -1, 1) - 4 * z


@program(lambda rng, n: (*rng.random((2, n // 4, n // 4)), 0.035, 0.06, 30))
def reaction_and_diffusion(u, v, feed, kill, steps):
    for _ in range(steps):
        reaction = u * v * v
        u = u + 0.16 * periodic_laplacian(u) - reaction + feed * (1 - u)
        v = v + 0.08 * periodic_laplacian(v) + reaction - (feed + kill) * v
    return u, v


@program(lambda rng, n: (rng.random((n // 5, n // 5)), rng.random((n // 5, n // 5)), 0.1, 0.2, 50))
def pressure_in_a_cavity(p, source, dx, dy, iterations):
    for _ in range(iterations):
        old = p.copy()
        p[1:-1, 1:-1] = (
            (old[1:-1, 2:] + old[1:-1, :-2]) * dy**2
            + (old[2:, 1:-1] + old[:-2, 1:-1]) * dx**2
            - source[1:-1, 1:-1] * dx**2 * dy**2
        ) / (2 * (dx**2 + dy**2))
        p[:, -1] = p[:, -2]
        p[0, :] = p[1, :]
        p[:, 0] = p[:, 1]
        p[-1, :] = 0
    return p


@program(lambda rng, n: ((rng.random((n, n)) < 0.3).astype(np.uint8), 10))
def game_of_life(board, generations):
    for _ in range(generations):
        padded = np.pad(board, 1, mode="wrap")
        rows, columns = board.shape
        neighbours = sum(padded[i : i + rows, j : j + columns] for i in range(3) for j in range(3)) - board
        board = ((neighbours == 3) | ((board == 1) & (neighbours == 2))).astype(np.uint8)
    return board


def lorenz(x, y, z):
    return 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z


@program(lambda rng, n: (*rng.random((3, 20 * n)), 0.01, 20))
def lorenz_ensemble(x, y, z, dt, steps):
    for _ in range(steps):
        dx, dy, dz = lorenz(x, y, z)
        dx, dy, dz = lorenz(x + dt / 2 * dx, y + dt / 2 * dy, z + dt / 2 * dz)
        x, y, z = x + dt * dx, y + dt * dy, z + dt * dz
    return np.stack([x, y, z])


# Linear algebra


@program(lambda rng, n: (1.5, 1.2, rng.random((n, n)), *rng.random((6, n))))
def rank_two_update(alpha, beta, a, u1, v1, u2, v2, y, z):
    updated = a + np.outer(u1, v1) + np.outer(u2, v2)
    x = beta * y @ updated + z
    return alpha * updated @ x


@program(lambda rng, n: (1.5, 0.5, *rng.random((3, n // 2, n // 2))))
def scaled_product(alpha, beta, a, b, c):
    c[:] = alpha * a @ b + beta * c


@program(lambda rng, n: (np.eye(n // 2) * n + 1, rng.random(n // 2), 20))
def steepest_descent(a, b, rounds):
    x = np.zeros_like(b)
    for _ in range(rounds):
        residual = b - a @ x
        direction = residual / np.diagonal(a)
        x += np.dot(residual, direction) / (np.dot(direction, a @ direction) + 1e-30) * direction
    return x


@program(lambda rng, n: (rng.random((n // 3, n // 3)),))
def shortest_paths(lengths):
    d = lengths.copy()
    for k in range(len(d)):
        d[:] = np.minimum(d, np.add.outer(d[:, k], d[k, :]))
    return d


@program(lambda rng, n: (rng.random((4 * n, n // 5)),))
def correlation_matrix(data):
    centred = data - np.mean(data, axis=0)
    deviation = np.std(data, axis=0)
    deviation[deviation <= 0.1] = 1.0
    centred /= np.sqrt(len(data)) * deviation
    return centred.T @ centred


# Particles, places and prices


@program(lambda rng, n: (*rng.standard_normal((2, n // 2, 3)), rng.random(n // 2), 0.001, 5))
def n_bodies(position, velocity, mass, dt, steps):
    def acceleration(position):
        x, y, z = position[:, 0:1], position[:, 1:2], position[:, 2:3]
        dx, dy, dz = x.T - x, y.T - y, z.T - z
        strength = (dx**2 + dy**2 + dz**2 + 0.01) ** -1.5
        return np.column_stack([(dx * strength) @ mass, (dy * strength) @ mass, (dz * strength) @ mass])

    for _ in range(steps):
        velocity += dt * acceleration(position)
        position += dt * velocity
    return 0.5 * np.sum(mass * np.sum(velocity**2, axis=1))


@program(lambda rng, n: (rng.uniform(-80, 80, (n, 2)), rng.uniform(-80, 80, (n, 2))))
def distances_on_the_globe(towns, stations):
    a, b = np.radians(towns)[:, None, :], np.radians(stations)[None, :, :]
    half = np.sin((b[..., 0] - a[..., 0]) / 2) ** 2
    half += np.cos(a[..., 0]) * np.cos(b[..., 0]) * np.sin((b[..., 1] - a[..., 1]) / 2) ** 2
    return 2 * 6371.0 * np.arctan2(np.sqrt(half), np.sqrt(1 - half))


def normal_cdf(d):
    k = 1 / (1 + 0.2316419 * np.abs(d))
    series = k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))))
    tail = np.exp(-0.5 * d * d) / np.sqrt(2 * np.pi) * series
    return np.where(d > 0, 1 - tail, tail)


@program(lambda rng, n: (*rng.uniform(20, 40, (2, n * n)), rng.uniform(0.5, 2, n * n), 0.02, 0.3))
def black_scholes(spot, strike, years, rate, volatility):
    spread = volatility * np.sqrt(years)
    d1 = (np.log(spot / strike) + (rate + volatility**2 / 2) * years) / spread
    discounted = strike * np.exp(-rate * years)
    call = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread)
    return call, call - spot + discounted


@program(lambda rng, n: (100.0, 105.0, 0.03, 0.2, n))
def american_put_on_a_tree(spot, strike, rate, volatility, steps):
    up, growth = np.exp(volatility / np.sqrt(steps)), np.exp(rate / steps)
    chance = (growth - 1 / up) / (up - 1 / up)
    prices = spot * up ** np.arange(-steps, steps + 1, 2.0)
    values = np.maximum(strike - prices, 0)
    for _ in range(steps):
        prices = prices[1:] / up
        values = np.maximum((chance * values[1:] + (1 - chance) * values[:-1]) / growth, strike - prices)
    return values[0]


@program(lambda rng, n: (rng.standard_normal((20 * n, 64)), 100.0, 0.03, 0.2))
def asian_call_by_simulation(shocks, strike, rate, volatility):
    dt = 1 / shocks.shape[1]
    paths = 100 * np.exp(np.cumsum((rate - volatility**2 / 2) * dt + volatility * np.sqrt(dt) * shocks, axis=1))
    return np.exp(-rate) * np.maximum(paths.mean(axis=1) - strike, 0).mean()


@program(lambda rng, n: (n // 2, 30))
def mandelbrot(side, iterations):
    x, y = np.linspace(-2, 0.6, side)[None, :], np.linspace(-1.2, 1.2, side)[:, None]
    re, im, count = np.zeros((side, side)), np.zeros((side, side)), np.zeros((side, side), np.int32)
    for _ in range(iterations):
        inside = re * re + im * im <= 4
        count += inside
        re, im = np.where(inside, re * re - im * im + x, re), np.where(inside, 2 * re * im + y, im)
    return count


# Images and learning


@program(lambda rng, n: (rng.integers(0, 256, (n, n, 3), np.uint8),))
def sobel_edges(image):
    rgb = image.astype(np.float32)
    grey = 0.299 * rgb[..., 0] + 0.587 * rgb[..., 1] + 0.114 * rgb[..., 2]
    across = (grey[:-2, 2:] + 2 * grey[1:-1, 2:] + grey[2:, 2:]) - (
        grey[:-2, :-2] + 2 * grey[1:-1, :-2] + grey[2:, :-2]
    )
    down = (grey[2:, :-2] + 2 * grey[2:, 1:-1] + grey[2:, 2:]) - (grey[:-2, :-2] + 2 * grey[:-2, 1:-1] + grey[:-2, 2:])
    strength = np.sqrt(across**2 + down**2)
    return strength / strength.max()


@program(lambda rng, n: (single(rng, n, n), 1.5))
def unsharp_mask(image, amount):
    weights = np.array([1, 4, 6, 4, 1], np.float32) / 16
    padded, (rows, columns) = np.pad(image, 2, mode="edge"), image.shape
    blurred = np.zeros_like(image)
    for i in range(5):
        for j in range(5):
            blurred += weights[i] * weights[j] * padded[i : i + rows, j : j + columns]
    return np.clip(image + amount * (image - blurred), -2, 2)


@program(lambda rng, n: (rng.random((50 * n, 3)), rng.random((8, 3)), 3))
def k_means(points, centres, rounds):
    for _ in range(rounds):
        nearest = np.argmin(((points[:, None, :] - centres) ** 2).sum(axis=2), axis=1)
        members = (nearest[:, None] == np.arange(len(centres))).astype(float)
        centres = members.T @ points / np.maximum(members.sum(axis=0), 1)[:, None]
    return centres


@program(lambda rng, n: (rng.standard_normal((20 * n, 20)), rng.random(20 * n) < 0.5, 0.1, 10))
def logistic_regression(x, y, rate, epochs):
    w, b = np.zeros(x.shape[1]), 0.0
    for _ in range(epochs):
        error = 1 / (1 + np.exp(-(x @ w + b))) - y
        w -= rate * (x.T @ error) / len(y)
        b -= rate * error.mean()
    return w, b


def softmax(x):
    e = np.exp(x - np.max(x, axis=-1, keepdims=True))
    return e / np.sum(e, axis=-1, keepdims=True)


def perceptron_arguments(rng, n):
    sizes = [(128, 256), (256, 256), (256, 10)]
    return single(rng, n, 128), [(single(rng, *size) / 12, single(rng, size[1])) for size in sizes]


@program(perceptron_arguments)
def perceptron(x, layers):
    for weights, bias in layers[:-1]:
        h = x @ weights + bias
        x = 0.5 * h * (1 + np.tanh(0.7978845608 * (h + 0.044715 * h * h * h)))
    weights, bias = layers[-1]
    return softmax(x @ weights + bias)


@program(lambda rng, n: (single(rng, n // 2, 256), single(rng, 256, 768) / 16, 8))
def attention(x, projection, heads):
    normed = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
    q, k, v = (part.reshape(len(x), heads, -1).transpose(1, 0, 2) for part in np.split(normed @ projection, 3, axis=1))
    future = np.triu(np.full((len(x), len(x)), -1e9, np.float32), 1)
    weights = softmax(q @ k.swapaxes(1, 2) / q.shape[-1] ** 0.5 + future)
    return x + (weights @ v).transpose(1, 0, 2).reshape(x.shape)
