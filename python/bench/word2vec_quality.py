"""Compares the quality of our word vectors with gensim's, at equal settings. It takes several minutes.

    cd python && python -m bench.word2vec_quality

The corpus is head500.noblanks.cor, and the score is Spearman's correlation with WordSim-353
(Finkelstein et al., 2002), both as gensim ships them. The corpus is stemmed, so stemming the pairs
finds more of them; they are scored both ways.
"""

from __future__ import annotations

import argparse
import statistics
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from gensim.models import Word2Vec
from gensim.parsing.porter import PorterStemmer
from gensim.test.utils import datapath
from scipy.stats import spearmanr

import ndops as nd

from .groups.word2vec import SETTINGS, corpus

FLOOR, MARGIN, SEEDS = 0.3, 0.03, (1, 2, 3)
SPELLINGS = {"as written": str.lower, "stemmed": PorterStemmer().stem}
# Each has epochs enough for gensim to pass the floor.
MODES: dict[str, dict[str, Any]] = {
    "skip-gram, negative sampling": {"sg": True, "hs": False, "negative": 5, "epochs": 10},
    "skip-gram, hierarchical softmax": {"sg": True, "hs": True, "negative": 0, "epochs": 5},
    "CBOW, negative sampling": {"sg": False, "hs": False, "negative": 5, "epochs": 25},
    "CBOW, hierarchical softmax": {"sg": False, "hs": True, "negative": 0, "epochs": 10},
}


def judgements(spell: Callable[[str], str]) -> Iterator[tuple[str, str, float]]:
    with open(datapath("wordsim353.tsv"), encoding="utf-8") as file:
        for first, second, similarity in (line.split("\t") for line in file if not line.startswith("#")):
            yield spell(first), spell(second), float(similarity)


def scores(words: list[str], vectors: np.ndarray) -> dict[str, float]:
    unit = dict(zip(words, vectors / np.linalg.norm(vectors, axis=1, keepdims=True), strict=True))
    found = {}
    for name, spell in SPELLINGS.items():
        pairs = [(unit[a] @ unit[b], human) for a, b, human in judgements(spell) if a in unit and b in unit]
        found[f"{len(pairs)} {name}"] = float(spearmanr(pairs).statistic)
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--threads", type=int, default=nd.env.max_threads)
    threads = parser.parse_args().threads
    sentences, passed = corpus(), True
    print("| Mode | Epochs | Pairs | gensim | ndops | Verdict |\n|---|---|---|---|---|---|")
    for name, mode in MODES.items():
        settings, theirs, ours = SETTINGS | mode, [], []
        for seed in SEEDS:
            trained = Word2Vec(sentences, seed=seed, workers=threads, **settings).wv
            theirs.append(scores(trained.index_to_key, trained.vectors))
            with nd.threads(threads):
                ours.append(scores(*nd.word2vec.train(sentences, seed=seed, progress=False, **settings)))
        for pairs in ours[0]:
            runs = [[found[pairs] for found in side] for side in (theirs, ours)]
            peer, own = map(statistics.mean, runs)
            verdict = "too few epochs" if peer <= FLOOR else "passes" if own >= peer - MARGIN else "falls short"
            passed &= verdict == "passes"
            cells = [f"{statistics.mean(run):.3f} ({min(run):.3f} to {max(run):.3f})" for run in runs]
            print(f"| {name} | {mode['epochs']} | {pairs} | {cells[0]} | {cells[1]} | {verdict} |", flush=True)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
