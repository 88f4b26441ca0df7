"""A stream's keys as JSON, which any server can load, unlike a snapshot.

`python -m tests.support.dumps` writes the fixture of the current format. Once that format is
released, its fixture is never written again.
"""

import base64
import json
from pathlib import Path

from tagtide import Document
from tagtide.redis.embedded import throwaway_server
from tagtide.retraining.chains import chain_record
from tagtide.store.feedback import apply_feedback
from tagtide.store.inputs import share_layout
from tagtide.store.labelling import store_labels
from tagtide.store.records import FORMAT
from tagtide.store.standing import remember
from tagtide.store.versions import roll_back
from tagtide.transport.entries import Layout
from tests.support.live import retrain_here, send, tag_waiting
from tests.support.news import make_news

FIXTURES = Path(__file__).parents[1] / "fixtures"


def restore(client, path):
    for key, held in json.loads(path.read_text("utf-8")).items():
        if "hash" in held:
            client.hset(key, mapping={name: _bytes(value) for name, value in held["hash"].items()})
        if "string" in held:
            client.set(key, held["string"])
        for entry, fields in held.get("stream", {}).items():
            client.xadd(key, fields, id=entry)
        for group, delivered in held.get("groups", {}).items():
            client.xgroup_create(key, group, delivered)


def dump(client):
    return {key.decode(): _contents(client, key) for key in sorted(client.keys())}


def _contents(client, key):
    if client.type(key) == b"string":
        return {"string": client.get(key).decode()}
    if client.type(key) == b"hash":
        return {"hash": _texts(client.hgetall(key))}
    groups = {group["name"]: group["last-delivered-id"] for group in client.xinfo_groups(key)}
    stream = {entry.decode(): _texts(fields) for entry, fields in client.xrange(key)}
    return {"stream": stream, "groups": _texts(groups)}


def _texts(fields):
    return {name.decode(): _text(value) for name, value in fields.items()}


def _text(value):
    try:
        return value.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(value).decode()}


def _bytes(value):
    return base64.b64decode(value["base64"]) if isinstance(value, dict) else value


def live_a_little(server):
    """Leave something in every key, and one entry of feedback and of input still waiting."""
    client, feedback = server.client, server.keys.feedback
    share_layout(server, Layout())
    store_labels(server, make_news(2, words=4))
    first = retrain_here(server).model
    remember(server, "chain", chain_record("incremental-nb"))
    retrain_here(server, force=True)
    roll_back(server, first)
    sources = send(server, [Document("足球联赛决赛", id="7"), Document(title="央行利率股票")])
    send(server, make_news(2, seed=1))
    tag_waiting(server)
    client.xadd(feedback, {"source": sources[0], "label": "健康"})
    client.xadd(feedback, {"source": "1-1", "label": "健康"})
    apply_feedback(server, Layout())
    client.xadd(feedback, {"text": "暴雨台风降温", "label": "天气"})
    send(server, [Document("足球联赛决赛")])


if __name__ == "__main__":
    with throwaway_server("news") as throwaway:
        live_a_little(throwaway)
        text = json.dumps(dump(throwaway.client), ensure_ascii=False, indent=1)
    (FIXTURES / f"redis-format-{FORMAT}.json").write_text(text + "\n", "utf-8")
