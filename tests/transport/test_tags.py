import json
import random

import pytest

from tagtide import Document
from tagtide.transport.tags import Latest, correct_tag, published_tag, revise
from tests.support.servers import entries
from tests.support.workers import LABELS, add_news

REVISIONS = "{news}:revisions"


def add_tags(client, sources, **fields):
    pipeline = client.pipeline(transaction=False)
    for source in sources:
        pipeline.xadd(LABELS, {"source": source, "label": f"of {source}"} | fields)
    pipeline.execute()


def test_a_tag_is_found_wherever_a_late_commit_put_it(server):
    rng = random.Random(0)
    sources = [f"{1000 + n // 300}-{n % 300}" for n in range(6000)]
    late, absent = rng.sample(sources, 30), sources.pop(3000)
    order = sorted(range(len(sources)), key=lambda n: n + 3000 * (sources[n] in late))
    add_tags(server.client, [sources[n] for n in order])

    for source in {*late, *rng.sample(sources, 100), sources[0], sources[-1]} - {absent}:
        assert published_tag(server, source) == {"source": source, "label": f"of {source}"}
    assert [published_tag(server, each) for each in (absent, "1-0", "9999-0")] == [None] * 3


def test_finding_a_tag_reads_few_of_the_others(server):
    client = server.client
    sources = add_news(client, 20_000)
    client.xgroup_create("news", "tagtide", sources[-11])
    client.xreadgroup("tagtide", "busy", {"news": ">"}, count=5)
    add_tags(client, sources[:-10])
    before = client.info()["total_net_output_bytes"]

    found = [published_tag(server, sources[n]) for n in (0, 7777, -11, -10, -1)]

    assert [bool(tag) for tag in found] == [True, True, True, False, False]
    assert client.info()["total_net_output_bytes"] - before < 20_000


@pytest.mark.parametrize(
    ("topics", "changed"),
    [
        (("体育",), {"label": "体育"}),
        (("(none)",), {"label": "", "reason": "none of the topics"}),
        (("体育", "国际"), {"label": "体育", "labels": ["体育", "国际"]}),
    ],
)
def test_a_correction_is_published_once_with_the_tags_other_fields(server, topics, changed):
    kept = {"id": "7", "model": "v1", "url": "http://a"}
    add_tags(server.client, ["5-0"], score="0.4", guess="x", **kept)

    published = [correct_tag(server, Document(source="5-0"), topics) for _ in range(2)]

    (revision,) = entries(server.client, REVISIONS)
    assert published == [True, False]
    assert published_tag(server, "5-0") == revision
    if "labels" in revision:
        revision["labels"] = [each["label"] for each in json.loads(revision["labels"])]
    assert revision == {"source": "5-0", "score": "1.0", "corrected": "1"} | kept | changed


def test_a_correction_that_agrees_or_comes_late_or_has_no_tag_publishes_nothing(server):
    add_tags(server.client, ["5-0"])
    document = Document(source="5-0")
    assert not correct_tag(server, document, ["of 5-0"])
    assert not correct_tag(server, Document(source="6-0"), ["体育"])
    assert correct_tag(server, document, ["体育"], order="10-0")
    assert not correct_tag(server, document, ["财经"], order="9-0")
    assert not revise(server, [(Latest(), {"source": "5-0", "label": "from before it"})])
    assert [revision["label"] for revision in entries(server.client, REVISIONS)] == ["体育"]
