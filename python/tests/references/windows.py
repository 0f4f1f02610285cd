"""Moving windows, exponential weights and interpolation by their definitions, in long doubles, along the last axis."""

import math

import numpy as np


def gathered(x, window, center, places):
    """The windows of some places, with NaN beyond the ends of the axis."""
    indices = places[:, None] + np.arange(1 - window, 1) + ((window - 1) // 2 if center else 0)
    inside = (indices >= 0) & (indices < x.shape[-1])
    return np.where(inside, x[..., np.where(inside, indices, 0)], np.nan).astype(np.longdouble)


def count(w):
    return (w == w).sum(-1)


def total(w):
    return np.where(w == w, w, 0).sum(-1)


def co_moment(a, b):
    def deviations(w):
        return np.where(w == w, w - (total(w) / count(w))[..., None], 0)

    return (deviations(a) * deviations(b)).sum(-1)


def covariance(a, b, ddof):
    return np.where(count(a) > max(ddof, 0), co_moment(a, b) / (count(a) - np.longdouble(ddof)), np.nan)


def back_to(w, extreme):
    return np.where(count(w) > 0, (w == extreme.reduce(w, -1)[..., None])[..., ::-1].argmax(-1), np.nan)


def quantile(w, q):
    ordered, position = np.sort(w.astype(np.float64)).astype(w.dtype), (np.maximum(count(w), 1)[..., None] - 1) * q
    low, high = (np.take_along_axis(ordered, f(position).astype(int), -1) for f in (np.floor, np.ceil))
    return np.where(low == high, low, low * (1 - position % 1) + high * (position % 1))[..., 0]


def rank(w, own):
    balance = (w < own[..., None]).sum(-1) - (w > own[..., None]).sum(-1)
    return np.where(own == own, balance / np.maximum(count(w) - 1, np.longdouble(1)), np.nan)


def moving(name, inputs, window, places, min_count=None, center=False, ddof=0, q=0.5):
    windows = [gathered(x, window, center, places) for x in inputs]
    missing = np.isnan(windows[0]) | np.isnan(windows[-1])
    w, other = (np.where(missing, np.nan, windows[i]) for i in (0, -1))
    with np.errstate(all="ignore"):
        result = {
            "sum": lambda: total(w),
            "mean": lambda: total(w) / count(w),
            "count": lambda: count(w),
            "var": lambda: covariance(w, w, ddof),
            "std": lambda: np.sqrt(covariance(w, w, ddof)),
            "cov": lambda: covariance(w, other, ddof),
            "corr": lambda: co_moment(w, other) / np.sqrt(co_moment(w, w) * co_moment(other, other)),
            "min": lambda: np.fmin.reduce(w, -1),
            "max": lambda: np.fmax.reduce(w, -1),
            "argmin": lambda: back_to(w, np.fmin),
            "argmax": lambda: back_to(w, np.fmax),
            "median": lambda: quantile(w, 0.5),
            "quantile": lambda: quantile(w, q),
            "rank": lambda: rank(w, inputs[0][..., places]),
        }[name]()
    return np.where(count(w) >= (window if min_count is None else min_count), result, np.nan)


def weights(places, alpha, adjust):
    """What pandas documents, for numbers at the given places. Only their ratios matter."""
    decay = np.longdouble(1) - alpha
    if adjust:
        return decay ** (places[-1] - places)
    past = decay ** np.diff(places)
    own, kept = np.append(1, alpha / (past + alpha)), np.append(past / (past + alpha), 1)
    return own * np.cumprod(kept[::-1])[::-1]


def weighted(name, line, alpha, adjust=True, ignore_na=False, min_periods=0, bias=False):
    """The result at the end of one line."""
    places = np.flatnonzero(line == line)
    if len(places) < max(min_periods, 1):
        return math.nan
    x = line[places].astype(np.longdouble)
    w = weights(np.arange(len(x)) if ignore_na else places, alpha, adjust)
    w /= w.sum()
    mean = x[-1] + (w * (x - x[-1])).sum()
    pairs = 1 if bias else 2 * (w[1:] * np.cumsum(w)[:-1]).sum()
    variance = (w * (x - mean) ** 2).sum() / pairs if pairs else math.nan
    return {"mean": mean, "var": variance, "std": np.sqrt(variance)}[name]


def interpolated(line, coords, max_gap):
    known = np.flatnonzero(line == line)
    if len(known) < 2:
        return line
    after = np.clip(np.searchsorted(known, np.arange(len(line))), 1, len(known) - 1)
    narrow = coords[known[after]] - coords[known[after - 1]] <= max_gap
    return np.where(np.isnan(line) & narrow, np.interp(coords, coords[known], line[known], np.nan, np.nan), line)
