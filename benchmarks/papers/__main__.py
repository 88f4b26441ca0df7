"""python -m benchmarks.papers CORPORA [PART...]: the papers' claims, and what each chain costs.

`claims` stands for the five papers. `costs` trains every chain on every corpus through the real
command. `speed` tags sogou beside rjieba with scikit-learn. Tables are printed as Markdown.
"""

import argparse
from pkgutil import resolve_name

from benchmarks.corpora import find_corpora

PAPERS = ("bp-knn", "graph-knn", "incremental-nb", "wcnb", "sa-svm")
# `costs` is first, and the rest are imported late: a child's peak memory starts at its parent's.
PARTS = {
    "costs": "costs:every_chain",
    **{paper: f"claims:{paper.replace('-', '_')}" for paper in PAPERS},
    "speed": "speed:beside_peers",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", help="a folder of corpora, or one corpus")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"claims, {', '.join(PARTS)}")
    arguments = parser.parse_args()
    corpora = {corpus.name: corpus for corpus in find_corpora(arguments.corpora)}
    names = arguments.parts or ["claims"]
    asked = {part for name in names for part in (PAPERS if name == "claims" else [name])}
    for part in asked - PARTS.keys():
        parser.error(f"there is no part named {part}")
    for part, function in PARTS.items():
        if part in asked:
            resolve_name(f"benchmarks.papers.{function}")(corpora)


main()
