"""Each paper's own comparisons, with its own settings, on the nearest public corpora."""

import re
from functools import partial
from itertools import product
from statistics import fmean, harmonic_mean

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from benchmarks.papers.departures import as_in_paper, departures
from benchmarks.papers.tables import among, print_table
from benchmarks.papers.trials import Trials
from tagtide.evaluation.scores import evaluate
from tagtide.plugin import hookimpl, register
from tagtide_plugins.sa_svm.annealing import AnnealedSvm, Tried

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
    paper = partial(as_in_paper, "bp-knn")

    def against(blend, knn):
        wins = sum(ours.f1 > other.f1 for ours, other in zip(blend.labels, knn.labels, strict=True))
        return f"{percent(knn.accuracy)}; {wins} of {len(blend.labels)}"

    def column(trials):
        blend = trials.result(*paper())
        means = [fmean(getattr(s, name) for s in blend.labels) for name in ("precision", "recall")]
        rivals = {
            f"KNN on equal vectors, K = {name}; topics won": paper(
                {"classifier": {"name": "knn", "k": k}}
            )
            for name, k in {"√N": "sqrt", "10": 10}.items()
        }
        variants = {
            "The network alone": paper({"classifier": {"name": "bp-network", "patience": 0}}),
            **{
                f"{count or 'All'} terms a document": paper({"weighter.top_terms": count})
                for count in (20, 40, 60, 100, 0)
            },
            **departures("bp-knn"),
        }
        on_pages = {
            "Made-up pages, tag weights on": paper(),
            "Made-up pages, tag weights off": paper({"reader.weights": {}}),
        }
        return {
            "The paper's settings, 50 terms": percent(blend.accuracy),
            "Harmonic mean of macro precision and recall": percent(harmonic_mean(means)),
            **{name: against(blend, trials.result(*how)) for name, how in rivals.items()},
            **accuracies(trials, variants),
            **accuracies(trials.as_pages(), on_pages),
        }

    by_corpus("bp-knn: accuracy, %", among(corpora, "news10", "sogou"), column)


def graph_knn(corpora):
    paper = partial(as_in_paper, "graph-knn")

    def voting(**options):
        return paper({f"classifier.{key}": value for key, value in options.items()})

    knn = {"classifier": {"name": "knn", "k": 40, "by_similarity": False}}
    variants = {
        "The paper's settings, equal votes": paper(),
        "Cosine KNN on equal vectors": paper(knn),
        "Cosine KNN on the 20 vertices alone": paper(knn | {"weighter.top_terms": 20}),
        "Cosine KNN on plain counts": paper(knn | {"weighter": "none"}),
        "By rank": voting(by_rank=True),
        "By similarity": voting(by_similarity=True),
        "All within radius 0.9": voting(k="all", radius=0.9),
        "All, by similarity": voting(k="all", by_similarity=True),
        **departures("graph-knn"),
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

    header = ["Corpus", "Examples a label", "`nb`", *(f"{n} rounds" for n in rounds), "Departure"]
    print_table(f"incremental-nb: accuracy, %, the mean of {DRAWS} draws", header, rows())


def wcnb(corpora):
    paper = partial(as_in_paper, "wcnb")
    plain = {"weighter": "none", "classifier.normalize": False}
    models = {
        "TF-RIECF, the paper's settings": paper(),
        "TF-IECF": paper({"weighter.name": "tf-iecf"}),
        "TF-IDF": paper({"weighter": "tf-idf"}),
        "CNB": paper(plain),
        "MNB": paper({"weighter": "none", "classifier": {"name": "nb", "alpha": 1}}),
    }
    variants = {
        **models,
        **{
            f"CNB, z = {z:,}": paper(plain | {"selector.limit": z})
            for z in (400, 1200, 1600, 2400, 4000, 10_000, 0)
        },
        **departures("wcnb"),
    }

    def column(trials):
        return {
            **{name: f"{trials.result(*how).kappa:.3f}" for name, how in variants.items()},
            **{
                f"Time, ms: {name.partition(',')[0]}": f"{1000 * trials.seconds(*how):.0f}"
                for name, how in models.items()
            },
        }

    by_corpus("wcnb: kappa", among(corpora, "news10", "fudan9", "sogou", "toutiao"), column)


class GridSvm(AnnealedSvm):
    """The same ranges and at most the same budget, spent on a grid."""

    def search(self, fitness, seed):
        gammas = np.geomspace(*self.gamma_range, int(self.evaluations**0.5))
        costs = np.geomspace(*self.c_range, self.evaluations // len(gammas))
        return [Tried(fitness(c, gamma), c, gamma) for c, gamma in product(costs, gammas)]

    @staticmethod
    @hookimpl
    def register_stages():
        return {"grid-svm": GridSvm}


def sa_svm(corpora):
    register(GridSvm)
    paper = partial(as_in_paper, "sa-svm")

    def fixed(c, gamma):
        return paper({"classifier": {"name": "rbf-svm", "c": c, "gamma": gamma}})

    variants = {
        "C = 100, γ = 0.05": fixed(100, 0.05),
        "C = 10, γ = 0.5": fixed(10, 0.5),
        "NB on the same terms' counts": paper({"weighter": "none", "classifier": "nb"}),
        "KNN": paper({"classifier": "knn"}),
    }
    peers = {
        "Decision tree": DecisionTreeClassifier(random_state=0),
        "Logistic regression, C = 1": LogisticRegression(max_iter=300),
        "Logistic regression, C = 100": LogisticRegression(C=100, max_iter=300),
    }

    def column(trials):
        model = trials.model(*paper())
        chose, tried = re.search(r"annealing: (.*), the best of (\d+)", str(model.notes)).groups()
        grid = paper({"classifier.name": "grid-svm", "classifier.evaluations": int(tried)})
        return {
            "The paper's settings": percent(evaluate(model, trials.test).accuracy),
            "What it chose; candidates": f"{chose}; {tried}",
            **accuracies(trials, {"A grid of equal cost": grid, **variants}),
            **{name: percent(trials.peer_accuracy(*paper(), peer)) for name, peer in peers.items()},
            **accuracies(trials, departures("sa-svm")),
        }

    by_corpus("sa-svm: accuracy, %", among(corpora, "news10", "fudan9", "sogou"), column)
