"""An RBF SVM whose C and σ are chosen by simulated annealing: 郭超磊 and 陈军华's SA-SVM.

The paper's σ is read as libsvm's γ. Its `df` and `tf-idf` are in `baselines`.
"""

from tagtide.plugin import Stage, hookimpl
from tagtide_plugins.sa_svm.annealing import AnnealedSvm
from tagtide_plugins.sa_svm.svm import RbfSvm


@hookimpl
def register_stages() -> dict[str, type[Stage]]:
    return {"rbf-svm": RbfSvm, "annealed-svm": AnnealedSvm}
