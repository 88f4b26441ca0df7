"""When a model fails on a whole batch: is it the documents' fault, or a plugin's?"""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from tagtide.chain.document import Document
from tagtide.chain.model import Model
from tagtide.chain.probe import fails_on_everything
from tagtide.errors import DocumentError
from tagtide.runtime.vitals import Activity, Vitals
from tagtide.transport.delivery import Tagged

Witness = tuple[str, Document]  # an entry's ID, and its document

_DOCUMENTS_AS_PROOF = 8
_PATIENCE_SECONDS = 1.5


@dataclass
class Inquiry:
    """Clears the model as soon as it labels any real document, so bad ones cannot wedge it."""

    vitals: Vitals
    # Entries that have stopped earlier workers, with the reason for each one's dead letter.
    condemned: Mapping[str, str]
    others: Callable[[str], Iterable[Witness]]  # more of the stream, given an entry's ID
    _last_labelled: Witness | None = None
    _has_waited: bool = False

    def review(self, model: Model, tagged: Tagged, failed: list[Witness]) -> None:
        """Raises PluginError unless the `failed` documents may become dead letters."""
        if len(tagged.scores) and tagged.scores[best := tagged.scores.argmax()]:
            self._last_labelled = tagged.batch.sources[best], tagged.batch.documents[best]
        elif failed:
            cleared = self._try_others(model, failed)
            self.vitals.note(Activity.READING)
            if not cleared and not self._has_waited:  # the stream may only just have begun
                self._has_waited = True
                time.sleep(_PATIENCE_SECONDS)
                self.review(model, tagged, failed)

    def _try_others(self, model: Model, failed: list[Witness]) -> bool:
        """Whether the model labels one. False if there are too few to tell."""
        failures = {_content(document) for _, document in failed}
        crashes: set[int] = set()
        how = "it hangs or kills the worker"
        for source, document in self._witnesses(after=failed[-1][0]):
            if source in self.condemned:
                crashes.add(_content(document))
                if len(crashes) >= _DOCUMENTS_AS_PROOF:  # each more would cost another worker
                    break
                continue
            self.vitals.note(Activity.TAGGING, source)
            try:
                if model.predict([document]).scores[0]:
                    self._last_labelled = source, document
                    return True
            except DocumentError:
                pass
            except (Exception, SystemExit) as error:
                failures.add(_content(document))
                how = f"it raises {type(error.__cause__ or error).__name__}"
            self.vitals.note(Activity.READING)
        if (count := len(failures | crashes)) >= _DOCUMENTS_AS_PROOF:
            raise fails_on_everything(
                f"the model {model.version}",
                f"{how} on {count:,} of the stream's, such as {failed[0][0]}, and labels none",
            )
        return False

    def _witnesses(self, after: str) -> Iterator[Witness]:
        if self._last_labelled:
            yield self._last_labelled
        yield from self.others(after)


def _content(document: Document) -> int:
    return hash((document.title, document.text, document.html))
