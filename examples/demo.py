"""Runs typical ops with ndops and with NumPy, and prints the time and error of each.

Without a file, the data are the two photographs that scikit-learn ships. The last axis holds the channels.
A whole study of share prices then follows, in plain pandas and through `.nd`.
"""

from __future__ import annotations

import argparse
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

import ndops as nd

CENTRES = 8  # pixels, or rows, that all the others are compared with
MOST_COMPARED = 2**23  # elements; NumPy's distances take CENTRES times as much memory


def photographs() -> np.ndarray:
    from sklearn.datasets import load_sample_images

    return np.stack(load_sample_images().images).astype(np.float32)


def load(path: str) -> np.ndarray:
    try:
        x = np.lib.format.open_memmap(path, mode="r")
    except OSError as error:
        sys.exit(f"cannot read {path}: {error.strerror}")
    except ValueError as error:
        sys.exit(f"{path} is not a .npy file of numbers, as numpy.save writes: {error}")
    if x.dtype.kind not in "biuf" or x.itemsize > 8:
        sys.exit(f"{path} holds {x.dtype}, and the demo needs booleans, integers or floats of up to 64 bits")
    if x.size == 0:
        sys.exit(f"{path} has shape {x.shape}, which holds no values")
    return np.asarray(x).reshape(-1, 1) if x.ndim < 2 else np.asarray(x)


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    """The result, and the median milliseconds of up to 15 calls."""
    times: list[float] = []
    while len(times) < 15 and sum(times) < 500:
        start = time.perf_counter()
        result = call()
        times.append((time.perf_counter() - start) * 1e3)
    return result, statistics.median(times)


def error(result: np.ndarray, exact: np.ndarray) -> str:
    """The largest error as a share of the largest value; for indices, how many differ."""
    if exact.dtype.kind == "i":
        return f"{np.count_nonzero(result != exact)} wrong"
    differ = (result != exact) & ~(np.isnan(result) & np.isnan(exact))
    scale = np.abs(exact[np.isfinite(exact)]).max(initial=0) or 1
    return f"{np.abs(result[differ] - exact[differ]).max(initial=0) / scale:.1e}"


def step(name: str, ours: Callable[..., Any], theirs: Callable[..., Any], *inputs: np.ndarray) -> np.ndarray:
    """Prints a row of the table, and returns our result for the next step."""
    exact = theirs(*(a.astype(np.longdouble if a.itemsize == 8 else np.float64) for a in inputs))
    result, our_time = timed(lambda: ours(*inputs))
    their_result, their_time = timed(lambda: theirs(*inputs))
    times = f"{our_time:>10.2f}{their_time:>10.2f}{their_time / our_time:>9.1f}x"
    print(f"{name:<24}{times}{error(result, exact):>14}{error(their_result, exact):>14}", flush=True)
    return result


def numpy_softmax(x: np.ndarray) -> np.ndarray:
    e = np.exp(x - x.max(axis=-1, keepdims=True))
    return e / e.sum(axis=-1, keepdims=True)


def run(x: np.ndarray) -> None:
    axes = tuple(range(x.ndim - 1))
    gaps = x.dtype.kind == "f" and bool(nd.any(nd.isnan(x)))
    mean_name, std_name = ("nanmean", "nanstd") if gaps else ("mean", "std")

    def by_channel(name: str) -> np.ndarray:
        ours, theirs = getattr(nd, name), getattr(np, name)
        return step(f"{name} by channel", lambda x: ours(x, axis=axes), lambda x: theirs(x, axis=axes), x)

    print(f"{'':<24}{'ndops ms':>10}{'NumPy ms':>10}{'speed-up':>10}{'ndops error':>14}{'NumPy error':>14}")
    mean, std = by_channel(mean_name), by_channel(std_name)
    std = np.where(std > 0, std, 1)  # a constant channel stays at zero
    z = step("standardise", nd.fuse(standardise), standardise, x, mean, std)

    # Each pixel is given to the nearest of a few others. A value that is not finite counts as the channel's mean.
    rows = z.reshape(-1, 1, z.shape[-1])[: max(1, MOST_COMPARED // z.shape[-1])]
    pixels = np.where(np.isfinite(rows), rows, 0)
    centres = pixels[np.linspace(0, len(pixels) - 1, CENTRES).astype(int), 0]
    distances = step(
        f"distance to {CENTRES} centres",
        lambda a, b: nd.distance(a, b, "euclidean", axis=-1),
        lambda a, b: np.linalg.norm(a - b, axis=-1),
        pixels,
        centres,
    )
    weights = step("softmax", nd.softmax, numpy_softmax, -distances)
    nearest = step("argmax", lambda w: nd.argmax(w, axis=-1), lambda w: np.argmax(w, axis=-1), weights)

    if pixels.size < x.size:
        print(f"The last three steps took the first {len(pixels)} rows.")
    with np.printoptions(precision=5, threshold=8):
        print(f"\nErrors are relative to the largest value, against NumPy in a wider type.\nChannel means: {mean}")
        print(f"Members of each centre: {np.bincount(nearest, minlength=CENTRES)}")


def standardise(x: Any, mean: Any, std: Any) -> Any:
    return (x - mean) / std


def whole_job() -> None:
    print()
    try:
        import factor_study
    except ImportError as error:  # Python 3.10 has no pandas 3
        print(f"The whole job is left out: {error}")
    else:
        factor_study.run()
        print("Its code is in examples/factor_study.py. examples/climate_study.py has a study in xarray.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", help="an array saved by numpy.save")
    path = parser.parse_args().file
    x = load(path) if path else photographs()
    machine = nd.get_environment()
    kernels = "portable kernels, without SIMD" if machine.isa == "portable" else f"{machine.isa} SIMD kernels"
    print(f"ndops runs {kernels} on {machine.omp_threads} threads of {machine.cpu_model}.")
    print(f"Data: {path or 'two photographs'}, {x.dtype} of shape {x.shape}\n")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # NumPy's, about infinities and empty channels
        run(x)
    if not path:
        whole_job()


if __name__ == "__main__":
    main()
