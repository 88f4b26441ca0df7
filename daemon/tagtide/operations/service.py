"""Tagging on request, by the worker's own code, so that each tag equals the stream's."""

from copy import copy
from typing import Any

from msgspec.structs import replace

from tagtide.chain.document import Document
from tagtide.chain.isolation import predict_around
from tagtide.chain.model import Model
from tagtide.errors import ConfigError, TagtideError
from tagtide.operations.project import Project
from tagtide.operations.streams import typed
from tagtide.store.inputs import layout_in_use
from tagtide.transport.commit import fields_at
from tagtide.transport.delivery import Delivery, Tagged
from tagtide.transport.fields import tag_columns
from tagtide.transport.heartbeats import streams_served
from tagtide.worker.corrections import Corrections
from tagtide.worker.serving import LiveModel

_FOLLOWED = "top", "min_score", "precision"
_NO_MODEL = ConfigError("the project has no model yet", "learn")


class Service:
    """Serves one model."""

    is_live = False

    def __init__(self, model: Model | None, top: int = 0, min_score: float = 0.0) -> None:
        self.model, self._top, self._min_score = model, top, min_score
        self._lack: TagtideError = _NO_MODEL

    def tag(self, documents: list[Document]) -> list[dict[str, Any]]:
        """One that cannot be tagged has no label, and the cause as its `reason`."""
        if not (model := self.model):
            raise copy(self._lack)
        predictions, refused = predict_around(model, documents, self._min_score)
        if refused:
            documents = [Document(id=d.id) if n in refused else d for n, d in enumerate(documents)]
        columns = tag_columns(model, documents, predictions, self._top)
        batch, labels = Delivery([""] * len(documents), documents), columns.pop("label")
        scores, unknown = predictions.scores, predictions.unknown_share
        tagged = Tagged(batch, model.version, labels, scores, unknown, columns)
        self._amend(tagged)
        tags = _as_json(tagged)
        for row, reason in refused.items():
            tags[row]["reason"] = reason
        return tags

    def look(self) -> None:
        pass

    def _amend(self, tagged: Tagged) -> None:
        pass


class LiveService(Service):
    """Serves a project: its live model, cut and corrections, as they were at the last `look`."""

    is_live = True

    def __init__(self, project: Project) -> None:
        super().__init__(None)
        self._stream, self._own = project.streams[0], project.settings
        self._live, self._precision = LiveModel(self._stream, self._own), self._own.precision
        self._layout = project.layout
        self._corrections = Corrections(self._stream, self._layout)

    def look(self) -> None:
        """It never fails. If it has found no model, tagging says why."""
        try:
            with self._stream.explained():
                self._look()
            self._lack = _NO_MODEL
        except TagtideError as error:
            self._lack = error

    def _look(self) -> None:
        """It tags in the daemon's manner, wherever it was given no setting of its own."""
        daemon = streams_served(self._stream).get(self._stream.keys.input, {})
        manner = {name: daemon[name] for name in _FOLLOWED if name in daemon}
        settings = replace(self._own, **{n: getattr(self._own, n) or v for n, v in manner.items()})
        if settings.precision != self._precision:
            self._live, self._precision = LiveModel(self._stream, settings), settings.precision
        corrections, layout = self._corrections, layout_in_use(self._stream.store, self._own.layout)
        if layout != self._layout:  # feedback must be read as the daemon would read it
            corrections = Corrections(self._stream, layout)
        corrections.poll()
        self._corrections, self._layout = corrections, layout
        self.model = self._live.current(at_once=True) or self.model
        self._top, self._min_score = settings.top, settings.min_score

    def _amend(self, tagged: Tagged) -> None:
        self._corrections.apply(tagged)


def _as_json(tagged: Tagged) -> list[dict[str, Any]]:
    tags: list[dict[str, Any]] = list(fields_at(tagged, range(len(tagged.labels))))
    for tag in tags:
        del tag["source"]
    if "top" in tagged.columns or "labels" in tagged.columns:
        return list(map(typed, tags))
    for tag in tags:
        tag["score"] = float(tag["score"])
    return tags
