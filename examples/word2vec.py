"""Train word vectors, and print the nearest words to a few.

python examples/word2vec.py                        # on the Wikipedia sample that gensim ships
python examples/word2vec.py corpus.txt king paris  # on a UTF-8 file with a sentence on each line
"""

import argparse
import time

import numpy as np

import ndops as nd


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", nargs="?")
    parser.add_argument("queries", nargs="*")
    parser.add_argument("--epochs", type=int, default=15)
    parser.add_argument("--save", metavar="PATH", help="write the vectors in word2vec's text format")
    arguments = parser.parse_args()
    if arguments.corpus is None:
        try:
            from gensim.test.utils import datapath
        except ImportError:
            parser.error("name a corpus, or pip install gensim for its sample")
        arguments.corpus, arguments.queries = datapath("head500.noblanks.cor"), ["music", "war", "planet", "languag"]

    start = time.perf_counter()
    try:
        words, vectors = nd.word2vec.train(arguments.corpus, epochs=arguments.epochs)
    except (OSError, ValueError) as error:
        parser.exit(1, f"{error}\n")
    print(f"{len(words)} words in {time.perf_counter() - start:.1f} s")
    if arguments.save:
        nd.word2vec.save(arguments.save, words, vectors)

    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    for query in arguments.queries or words[len(words) // 50 :][:5]:
        if query not in words:
            print(f"{query}: not in the vocabulary")
            continue
        similarity = unit @ unit[words.index(query)]
        print(f"{query}:", ", ".join(f"{words[i]} {similarity[i]:.2f}" for i in np.argsort(-similarity)[1:7]))


if __name__ == "__main__":
    main()
