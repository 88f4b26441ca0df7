"""A back-propagation network blended with KNN, on text weighted by its HTML tags.

一种改进的基于神经网络的文本分类算法 (2008). Its `tf-idf`, `knn` and `blend` are in `baselines`.
"""

from tagtide.plugin import Stage, hookimpl
from tagtide_plugins.bp_knn.network import BpNetwork
from tagtide_plugins.bp_knn.tags import HtmlTags


@hookimpl
def register_stages() -> dict[str, type[Stage]]:
    return {"html-tags": HtmlTags, "bp-network": BpNetwork}
