from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import tagtide
from tagtide import Document
from tagtide_plugins.bp_knn.network import BpNetwork, Network, back_propagate
from tagtide_plugins.bp_knn.tags import HtmlTags
from tests.support.examples import batch_of, examples_of, fitted, random_counts


def counted(document, **options):
    counts = Counter()
    for text, weight in HtmlTags(**options).passages(document):
        for word in text.split():
            counts[word] += weight
    return counts


def test_tag_weights_add_to_the_plain_count():
    page = """<title>head</title><nav><a href=/><b>menu</b></a></nav>
        <p>plain <font>face<script>code</script></font> <strong>firm</strong> <big>large</big>
        <B>bold <b>bolder</b> <i>both</i></B> <i>plain</i> <i></i></p>"""
    expected = {"head": 5, "plain": 2.2, "face": 3, "firm": 1.4, "large": 1.4}
    expected |= {"bold": 1.3, "bolder": 1.3, "both": 1.5}
    assert counted(Document(html=page)) == pytest.approx(expected)


def test_own_tags_and_plain_fields():
    document = Document("body", "head", "<title>site</title><h2>part</h2><p><b>bold</b></p>")
    expected = {"head": 2, "body": 1, "part": 4, "bold": 1}
    assert counted(document, weights={"title": 1, "h2": 3}) == expected


def test_a_tag_decides_the_label(news):
    model = tagtide.train(news, chain="bp-knn", options={"reader.weights.b": 30})
    pages = ["<p><b>篮球教练</b>央行利率</p>", "<p>篮球教练<b>央行利率</b></p>"]
    assert [tag.label for tag in model.tag(Document(html=p) for p in pages)] == ["体育", "财经"]


def test_a_step_descends_the_squared_error():
    random, vector, wanted = np.random.default_rng(0), [[0.6, 0, 0.8]], np.array([[1, 0]], "f4")
    layers = [random.normal(size=shape) for shape in ((3, 4), 4, (4, 2), 2)]

    def answer():
        return expit(expit(vector @ layers[0] + layers[1]) @ layers[2] + layers[3])

    def slope(layer, place):
        errors = []
        for nudge in (1e-6, -1e-6):
            layer[place] += nudge
            errors.append(np.square(answer() - wanted).sum() / 2)
            layer[place] -= nudge
        return (errors[0] - errors[1]) / 2e-6

    network, matrix = Network(*(layer.astype("f4") for layer in layers)), batch_of(vector).matrix
    assert_allclose(network.answer(matrix), answer(), rtol=1e-5)
    rows = (matrix.indptr, matrix.indices, matrix.data)
    back_propagate(network, *rows, wanted, np.array([0.5], "f4"), np.array([0]))
    for before, after in zip(layers, network, strict=True):
        slopes = np.reshape([slope(before, at) for at in np.ndindex(before.shape)], before.shape)
        assert_allclose(after, before - 0.5 * slopes, atol=1e-5)


def test_the_hidden_layer_learns_exclusive_or():
    examples = examples_of([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    network = fitted(BpNetwork(max_epochs=3000), examples)
    assert network.score(examples).argmax(axis=1).tolist() == [0, 1, 1, 0]


def test_training_ends_when_changes_are_under_epsilon():
    examples = examples_of(*random_counts())
    once, lax = (BpNetwork(patience=0, **how) for how in ({"max_epochs": 1}, {"epsilon": 10}))
    assert (once.fit(examples)["inputs"] == lax.fit(examples)["inputs"]).all()


def test_early_stopping_keeps_noise_from_being_learned():
    counts, classes = random_counts(200, terms=150, lift=0)
    examples = examples_of(counts / 7, classes)
    stopped, unstopped = (
        np.mean(fitted(network, examples).score(examples).argmax(axis=1) == classes)
        for network in (BpNetwork(), BpNetwork(patience=0))
    )
    assert stopped < 0.8 < 0.95 < unstopped
