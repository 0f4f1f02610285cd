"""The aggregates as plain NumPy, one update at a time. Tests give them float64 tables."""

import numpy as np
from scipy.special import expit

MASK = (1 << 64) - 1


def splitmix(state):
    while True:
        state = z = (state + 0x9E3779B97F4A7C15) & MASK
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & MASK
        z = (z ^ z >> 27) * 0x94D049BB133111EB & MASK
        yield z ^ z >> 31


def negative_sampling(h, w, e, label, alpha, inferring=False):
    h = h.copy()
    g = (label - expit(h @ w)) * alpha
    e += g * w
    if not inferring:
        w += g * h


def hierarchic_softmax(h, w, e, code, alpha, inferring=False):
    if not abs(h @ w) >= 6:
        negative_sampling(h, w, e, 1 - code, alpha, inferring)


def rounds(h, inferring, alpha, syn1=None, points=(), codes=(), code_length=None, syn1neg=None, target=None,
           negative=0, noise=None, seed=0):  # fmt: skip
    e = np.zeros_like(h)
    for point, code in zip(points[:code_length], codes[:code_length], strict=True):
        hierarchic_softmax(h, syn1[point], e, int(code), alpha, inferring)
    if target is not None:
        negative_sampling(h, syn1neg[target], e, 1, alpha, inferring)
        draws = splitmix(int(seed))
        for _ in range(negative):
            if (row := noise[next(draws) * len(noise) >> 64]) != target:
                negative_sampling(h, syn1neg[row], e, 0, alpha, inferring)
    return e


def skip_gram(syn0=None, row=None, inference=None, **rest):
    h = syn0[row] if inference is None else inference
    h += rounds(h.copy(), inference is not None, **rest)


def cbow(syn0, context, context_length=None, inference=None, freeze_words=False, num_labels=0, **rest):
    rows = list(context[:context_length])
    inputs = [syn0[row] for row in rows] + ([] if inference is None else [inference])
    if not inputs:
        return
    e = rounds(np.mean(inputs, axis=0), inference is not None, **rest)
    if inference is not None:
        inference += e
    else:
        for row in rows[len(rows) - num_labels :] if freeze_words else rows:
            syn0[row] += e
