import pytest
from redis.crc import key_slot

from tagtide.redis.keys import Keys


@pytest.mark.parametrize(
    ("stream", "labels"),
    [("news", "{news}:labels"), ("{app}:news", "{app}:news:labels"), ("新闻", "{新闻}:labels")],
)
def test_keys_share_the_inputs_slot(stream, labels):
    keys = Keys(stream)
    assert keys.labels == labels
    assert len({key_slot(key.encode()) for key in (stream, labels, keys.dead, keys.feedback)}) == 1
