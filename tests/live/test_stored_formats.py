"""What any release stored in Redis opens whole in this one."""

from collections import Counter

import pytest

from tagtide.monitoring.overview import learning_overview
from tagtide.retraining.carried import find_incumbent, label_changes
from tagtide.store.labels import HumanLabels
from tagtide.store.pool import read_pool
from tagtide.store.standing import FORMAT, read_standing
from tagtide.store.versions import list_versions, release
from tagtide.transport.dead import dead_letters
from tagtide.worker.serving import load_version
from tests.support.dumps import FIXTURES, restore
from tests.support.live import retrain_here, tag_waiting


@pytest.fixture(params=range(1, FORMAT + 1))
def restored(request, server):
    restore(server.client, FIXTURES / f"redis-format-{request.param}.json")
    return server


def test_every_stored_part_can_be_read(restored):
    labels, state = HumanLabels.read(restored), read_standing(restored)
    sizes = {"体育": 2, "健康": 3, "科技": 2, "财经": 2}
    assert Counter(document.label for document in labels.current()) == sizes
    assert (labels.current()[-1].text, labels.current()[-1].id) == ("足球联赛决赛", "7")
    assert len(read_pool(restored)) == 10
    assert "is gone" in next(dead_letters(restored))[1].reason
    assert label_changes(restored, state, labels, labels.current()).added == []

    versions = list_versions(restored)
    assert [version.chain for version in versions] == ["incremental-nb", "default"]
    for version in versions:
        assert len(find_incumbent(restored, version, version.inputs).pool) == version.unlabeled
        model = load_version(restored, version)
        assert model.version == version.version
        assert model.tag("央行利率股票基金银行贷款通胀汇率债券证券股市存款")[0].label == "财经"

    overview = learning_overview(restored)
    assert (overview.model, overview.held, overview.topics) == (versions[1].version, True, sizes)
    assert (overview.last_round.outcome, overview.drift.recent.documents) == ("promoted", 10)


def test_the_daemon_carries_on_where_it_stopped(restored):
    labels = tag_waiting(restored)
    assert (len(labels), labels[-1]["label"]) == (11, "健康")
    release(restored)
    assert retrain_here(restored).outcome == "promoted"
    newest = list_versions(restored)[0]
    assert (newest.chain, newest.human_labels) == ("incremental-nb", 10)
    assert "天气" in newest.topics
