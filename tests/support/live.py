"""The daemon's learning, driven in process, which is quicker than the commands."""

import os

from msgspec.structs import replace

from tagtide.operations.project import Project
from tagtide.retraining.round import Retraining
from tagtide.runtime.settings import Settings
from tagtide.store.labelling import store_labels
from tagtide.store.labels import read_labels
from tagtide.store.lease import leased
from tagtide.transport.streams import publish
from tagtide.worker.serving import LiveModel, learning_hooks
from tagtide.worker.worker import Worker
from tests.support.packages import declare
from tests.support.servers import entries

_MOODY = """
import os, pathlib, time
from tagtide.plugin import Selector, hookimpl

class Moody(Selector):
    def select(self, examples):
        mood = pathlib.Path(os.environ["MOOD_FILE"])
        if mood.read_text() == "raise":
            print(examples.texts[0])
            raise ValueError(f"no good: {examples.texts[0]}")
        if mood.read_text() == "hang":
            mood.write_text(f"{os.getpid()} {os.nice(0)}")
            time.sleep(600)
        return range(len(examples.vocabulary))

@hookimpl
def register_stages():
    return {"moody": Moody}
"""


def moody_chain(folder, monkeypatch):
    """A chain for commands, and the file that says whether training will `raise` or `hang`."""
    chain, mood = folder / "moody.toml", folder / "mood"
    chain.write_text('selector = "moody"\nclassifier = "nb"\n')
    mood.write_text("raise")
    monkeypatch.setenv("PYTHONPATH", declare(folder / "site", "moody", _MOODY), prepend=os.pathsep)
    monkeypatch.setenv("MOOD_FILE", str(mood))
    return chain, mood


def project_of(*streams, **values):
    return Project(Settings(**values), lambda: list(streams))


def retrain_here(server, keep=5, **values):
    with leased(server.store) as lease:
        return Retraining(lease, [server], Settings(models_kept=keep, **values)).run()


def store_corrections(server, documents):
    return store_labels(server, [replace(each, given="correction") for each in documents])


def live_model(server, **values):
    return LiveModel(server, Settings(**values))


def send(server, documents):
    return list(publish(server, server.keys.input, map(Settings().layout.write, documents)))


def tag_waiting(server, **values):
    """Run a learning worker until the stream is drained, and return every label so far."""
    settings = Settings(burst=True, **values)
    Worker(server, settings, LiveModel(server, settings), learning_hooks(server, settings)).run()
    return entries(server.client, server.keys.labels)


def human_labels(server):
    documents = read_labels(server.store).documents.values()
    return {d.text or d.title or d.html: " + ".join(d.topics) for d in documents}
