"""Weighted complement naive Bayes.

许英姿, 任俊玲, 基于改进的加权补集朴素贝叶斯物流新闻分类. Equation numbers are the paper's.
"""

from tagtide.plugin import Stage, hookimpl
from tagtide_plugins.wcnb.chi_square import ChiSquare
from tagtide_plugins.wcnb.complement import ComplementNb
from tagtide_plugins.wcnb.weighters import TfIecf, TfIef, TfRiecf, TfRief


@hookimpl
def register_stages() -> dict[str, type[Stage]]:
    return {
        "chi-square": ChiSquare,
        "tf-ief": TfIef,
        "tf-rief": TfRief,
        "tf-iecf": TfIecf,
        "tf-riecf": TfRiecf,
        "complement-nb": ComplementNb,
    }
