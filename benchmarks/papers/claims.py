"""Each paper's own comparisons, on the nearest public corpora."""

from itertools import product
from statistics import fmean, harmonic_mean

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from benchmarks.papers.tables import among, print_table
from benchmarks.papers.trials import Trials
from tagtide.evaluation.scores import evaluate
from tagtide.plugin import hookimpl, register
from tagtide_plugins.sa_svm.annealing import AnnealedSvm, Trial

DRAWS = 3


def percent(share):
    return f"{100 * share:.1f}"


def by_corpus(title, corpora, column):
    """`column` gives one corpus's figures, by the names of the rows."""
    columns = {corpus.name: column(Trials.on(corpus)) for corpus in corpora}
    names = next(iter(columns.values()))
    rows = ([name, *(figures[name] for figures in columns.values())] for name in names)
    print_table(title, ["", *(f"`{name}`" for name in columns)], rows)


def accuracies(trials, variants):
    return {name: percent(trials.result(*how).accuracy) for name, how in variants.items()}


def bp_knn(corpora):
    def column(trials):
        blend, knn = trials.result("bp-knn"), trials.result("knn")
        wins = sum(ours.f1 > other.f1 for ours, other in zip(blend.labels, knn.labels, strict=True))
        means = [fmean(getattr(s, name) for s in blend.labels) for name in ("precision", "recall")]
        as_written = {"weighter.sublinear": False, "selector": "none"}
        as_written |= {"classifier.members.1.by_rank": False}
        variants = {
            "The network alone": ("bp-knn", {"classifier": "bp-network"}),
            "K = 10, not √N": ("bp-knn", {"classifier.members.1.k": 10}),
            "Plain counts, no `df`, no rank weights": ("bp-knn", as_written),
            "20 terms a document": ("bp-knn", {"weighter.top_terms": 20}),
            "All terms": ("bp-knn", {"weighter.top_terms": 0}),
        }
        on_pages = {
            "Made-up pages, tag weights on": ("bp-knn", {}),
            "Made-up pages, tag weights off": ("bp-knn", {"reader.weights": {}}),
        }
        return {
            "`bp-knn`": percent(blend.accuracy),
            "`knn`": percent(knn.accuracy),
            "Labels with a higher F1 than `knn`": f"{wins} of {len(blend.labels)}",
            "Harmonic mean of macro precision and recall": percent(harmonic_mean(means)),
            **accuracies(trials, variants),
            **accuracies(trials.as_pages(), on_pages),
        }

    by_corpus("bp-knn: accuracy, %", among(corpora, "news10", "sogou"), column)


def graph_knn(corpora):
    def voting(**options):
        chosen = {"by_rank": False, "by_similarity": False, **options}
        return "graph-knn", {f"classifier.{key}": value for key, value in chosen.items()}

    variants = {
        "`graph-knn` (by rank and similarity)": ("graph-knn",),
        "Equal votes": voting(),
        "By rank": voting(by_rank=True),
        "By similarity": voting(by_similarity=True),
        "All within radius 0.9": voting(k="all", radius=0.9),
        "All, by similarity": voting(k="all", by_similarity=True),
        "`knn`": ("knn",),
        "Cosine KNN on raw counts, equal votes": (
            "knn",
            {"weighter": "none", "classifier.by_similarity": False},
        ),
    }
    chosen = among(corpora, "news10", "fudan9", "reuters-r8")
    by_corpus("graph-knn: accuracy, %", chosen, lambda trials: accuracies(trials, variants))


def incremental_nb(corpora):
    rounds = (2, 4, 6, 8, 10)

    def draw(trials):
        # The paper's fixed m, and the same in every column, so a longer run continues a shorter.
        labels = len({document.label for document in trials.training})
        quota = -(-len(trials.unlabeled) // (rounds[-1] * labels))
        options = [{"recipe.rounds": count, "recipe.per_label": quota} for count in rounds]
        taught = [trials.result("incremental-nb", each, taught=True) for each in options]
        results = (trials.result("nb"), *taught, trials.result("incremental-nb", taught=True))
        return [result.accuracy for result in results]

    def rows():
        for corpus in among(corpora, "news10", "sogou", "thucnews-titles", "reuters-r8"):
            trials = Trials.on(corpus)
            for count in (10, 100):
                draws = [draw(trials.with_few_labels(count, seed)) for seed in range(DRAWS)]
                yield f"`{corpus.name}`", count, *map(percent, np.mean(draws, axis=0))

    header = ["Corpus", "Examples a label", "`nb`", *(f"{n} rounds" for n in rounds), "Default"]
    print_table(f"incremental-nb: accuracy, %, the mean of {DRAWS} draws", header, rows())


def wcnb(corpora):
    def weighter(name, **options):
        return {"weighter": {"name": name, **options}}

    variants = {
        "`wcnb` (TF-RIECF, z = 2,000)": {},
        **{n.upper(): weighter(n, weigh_queries=True) for n in ("tf-iecf", "tf-rief", "tf-ief")},
        "TF-IDF": weighter("tf-idf"),
        "Complement NB, no weights": {"weighter": "none", "classifier.normalize": False},
        "Multinomial NB": {"weighter": "none", "classifier": {"name": "nb", "alpha": 1}},
        "Tagging plain counts": {"weighter.weigh_queries": False},
        "I in place of 1 + I": {"weighter.within_offset": 0},
        **{f"z = {z:,}": {"selector.limit": z} for z in (400, 1200, 4000, 10_000)},
        "z = 0 (all terms)": {"selector.limit": 0},
    }

    def column(trials):
        return {name: f"{trials.result('wcnb', how).kappa:.3f}" for name, how in variants.items()}

    by_corpus("wcnb: kappa", among(corpora, "news10", "fudan9", "sogou", "toutiao"), column)


class GridSvm(AnnealedSvm):
    """The same ranges and at most the same budget, spent on a grid."""

    def search(self, fitness, seed):
        gammas = np.geomspace(*self.gamma_range, int(self.evaluations**0.5))
        costs = np.geomspace(*self.c_range, self.evaluations // len(gammas))
        return [Trial(fitness(c, gamma), c, gamma) for c, gamma in product(costs, gammas)]

    @staticmethod
    @hookimpl
    def register_stages():
        return {"grid-svm": GridSvm}


def sa_svm(corpora):
    register(GridSvm)
    variants = {
        "A grid of equal cost": ("sa-svm", {"classifier.name": "grid-svm"}),
        "C = 100, γ = 0.05": (
            "sa-svm",
            {"classifier": {"name": "rbf-svm", "c": 100, "gamma": 0.05}},
        ),
        "C = 10, γ = 0.5": ("sa-svm", {"classifier": {"name": "rbf-svm", "c": 10, "gamma": 0.5}}),
        "`nb`": ("nb",),
        "`knn`": ("knn",),
    }
    peers = {
        "Decision tree": DecisionTreeClassifier(random_state=0),
        "Logistic regression, C = 1": LogisticRegression(max_iter=300),
        "Logistic regression, C = 100": LogisticRegression(C=100, max_iter=300),
    }

    def column(trials):
        model = trials.model("sa-svm")
        return {
            "`sa-svm`": percent(evaluate(model, trials.test).accuracy),
            "What it chose": model.notes[-1].removeprefix("annealing: ").split(", the")[0],
            **accuracies(trials, variants),
            **{name: percent(trials.peer_accuracy("sa-svm", peer)) for name, peer in peers.items()},
        }

    by_corpus("sa-svm: accuracy, %", among(corpora, "news10", "fudan9", "sogou"), column)
