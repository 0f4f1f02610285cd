"""Training from token lists to vectors, vocabulary included, on the corpus that gensim ships."""

from __future__ import annotations

from typing import Any

import numpy as np

import ndops as nd

from ..cases import Contest, case, peer, workers

SETTINGS: dict[str, Any] = {"vector_size": 100, "window": 5, "min_count": 5, "sample": 1e-3, "epochs": 5}


def corpus() -> list[list[str]]:
    if utils := peer("gensim.test.utils"):
        with open(utils.datapath("head500.noblanks.cor"), encoding="utf-8") as file:
            return [line.split() for line in file]
    # Without gensim, a corpus of like size: each sentence is on one of 40 topics.
    rng = np.random.default_rng(0)
    return [[f"{i % 40}:{rank % 200}" for rank in rng.zipf(1.2, 1300)] for i in range(250)]


def training(**mode: Any) -> Contest:
    sentences = corpus()
    peers = {}
    if models := peer("gensim.models"):
        peers["gensim"] = lambda: models.Word2Vec(sentences, workers=workers(), **SETTINGS, **mode)

    def check(result: tuple[list[str], np.ndarray]) -> None:
        """Words of one sentence must be more alike than words of two, which untrained vectors are not."""
        words, vectors = result
        centred = vectors - vectors.mean(0)
        unit = dict(zip(words, centred / np.linalg.norm(centred, axis=1, keepdims=True), strict=True))
        rows = np.array([unit[word] for sentence in sentences for word in sentence[:200] if word in unit])
        others = np.random.default_rng(0).permutation(rows)
        near, far = np.mean(np.sum(rows[2:] * rows[:-2], 1)), np.mean(np.sum(rows * others, 1))
        assert near > far + 0.03, f"neighbours have a cosine of {near:.3f}, and random pairs of {far:.3f}"

    return Contest(lambda: nd.word2vec.train(sentences, progress=False, **SETTINGS, **mode), peers, check)


@case("word2vec", "{model}, 100 columns, 5 negatives", model=["skip-gram", "CBOW"])
def negative_sampling(model: str) -> Contest:
    return training(sg=model == "skip-gram", hs=False, negative=5)


@case("word2vec-hs", "{model}, 100 columns, hierarchical softmax", model=["skip-gram", "CBOW"])
def hierarchical_softmax(model: str) -> Contest:
    return training(sg=model == "skip-gram", hs=True, negative=0)
