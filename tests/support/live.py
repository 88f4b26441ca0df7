"""The daemon's learning, driven in process, which is quicker than the commands."""

from tagtide.broker.store.labels import HumanLabels
from tagtide.broker.store.lease import Lease
from tagtide.broker.streams import publish
from tagtide.service.live.round import retrain
from tagtide.service.live.serving import LiveModel, learning_hooks
from tagtide.service.settings import Settings
from tagtide.service.worker import Worker
from tests.support.servers import entries


def retrain_here(server, keep=5):
    lease = Lease(server)
    assert lease.acquire(600)
    try:
        return retrain(lease, keep)
    finally:
        lease.release()


def send(server, documents):
    return list(publish(server, server.keys.input, map(Settings().layout.write, documents)))


def tag_waiting(server, **values):
    """Run a learning worker until the stream is drained, and return every label so far."""
    settings = Settings(burst=True, **values)
    Worker(server, settings, LiveModel(server), learning_hooks(server, settings)).run()
    return entries(server.client, server.keys.labels)


def human_labels(server):
    return {d.text or d.title or d.html: d.label for d in HumanLabels.read(server).current()}
