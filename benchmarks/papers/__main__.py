"""python -m benchmarks.papers CORPORA [PART...]: the papers' claims, and what each chain costs.

`claims` stands for the five papers. `costs` trains every chain on every corpus through the real
command. `speed` tags sogou beside rjieba with scikit-learn. Tables are printed as Markdown.
"""

import argparse

from benchmarks.corpora import find_corpora
from benchmarks.papers import claims, costs, speed

PARTS = {**claims.PAPERS, "costs": costs.every_chain, "speed": speed.beside_peers}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", help="a folder of corpora, or one corpus")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"claims, {', '.join(PARTS)}")
    arguments = parser.parse_args()
    corpora = {corpus.name: corpus for corpus in find_corpora(arguments.corpora)}
    asked = arguments.parts or ["claims"]
    parts = [part for name in asked for part in (claims.PAPERS if name == "claims" else [name])]
    for part in set(parts) - PARTS.keys():
        parser.error(f"there is no part named {part}")
    for part in parts:
        PARTS[part](corpora)


main()
