"""The textbook stages, from which the baselines and the papers' chains are built."""

from tagtide.plugin import Stage, hookimpl
from tagtide_plugins.baselines.blend import Blend
from tagtide_plugins.baselines.knn import Knn
from tagtide_plugins.baselines.sums import Centroid, NaiveBayes
from tagtide_plugins.baselines.terms import DocumentFrequency, TfIdf


@hookimpl
def register_stages() -> dict[str, type[Stage]]:
    return {
        "df": DocumentFrequency,
        "tf-idf": TfIdf,
        "nb": NaiveBayes,
        "centroid": Centroid,
        "knn": Knn,
        "blend": Blend,
    }
