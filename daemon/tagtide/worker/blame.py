"""When a whole batch fails: is it the documents' fault, or a plugin's?

One real document that the model can tag clears it, so bad documents cannot wedge a stream.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from tagtide.chain.document import Document
from tagtide.chain.model import Model
from tagtide.chain.probe import fails_on_everything
from tagtide.errors import DocumentError
from tagtide.runtime.vitals import Activity, Vitals

_DOCUMENTS_AS_PROOF = 8
_PATIENCE_SECONDS = 1.5


@dataclass
class Inquiry:
    others: Callable[[str], Iterable[Document]]  # more of the stream, given an entry's ID
    vitals: Vitals = field(default_factory=Vitals)
    # Entries that have stopped earlier workers, with the reason for each one's dead letter.
    condemned: Mapping[str, str] = field(default_factory=dict)
    place: str = ""  # follows an entry's ID, to tell several streams' entries apart
    witness: Document | None = None  # the last that was tagged
    _has_waited: bool = False

    def watch(self, suspect: Document | None) -> None:
        """Tell the supervisor what is being tagged, in case this process does not survive it."""
        self.vitals.note(Activity.TAGGING, suspect.source + self.place if suspect else "")

    def verdict(self, document: Document) -> str:
        return self.condemned.get(document.source + self.place, "")

    def hold(self, model: Model, failed: list[Document], tag: Callable[[Document], float]) -> None:
        """Raises PluginError unless the `failed` documents may become dead letters."""
        failures, crashes = set(map(_content, failed)), set[int]()
        how = "it hangs or kills the worker"
        for document in self._witnesses(failed[-1].source, against=lambda: failures | crashes):
            if self.verdict(document):
                crashes.add(_content(document))
                if len(crashes) >= _DOCUMENTS_AS_PROOF:  # each more would cost another worker
                    break
                continue
            self.watch(document)
            try:
                if tag(document):
                    self.witness = document
                    return
            except DocumentError:
                pass
            except (Exception, SystemExit) as error:
                failures.add(_content(document))
                how = f"it raises {type(error.__cause__ or error).__name__}"
            finally:
                self.vitals.note(Activity.READING)
        if (count := len(failures | crashes)) >= _DOCUMENTS_AS_PROOF:
            raise fails_on_everything(
                f"the model {model.version}",
                f"{how} on {count:,} of the stream's, such as {failed[0].source}, and labels none",
            )

    def _witnesses(self, after: str, against: Callable[[], set[int]]) -> Iterator[Document]:
        yield from filter(None, [self.witness])
        yield from self.others(after)
        if len(against()) < _DOCUMENTS_AS_PROOF and not self._has_waited:
            self._has_waited = True  # the stream may only just have begun
            time.sleep(_PATIENCE_SECONDS)
            yield from self.others(after)


def _content(document: Document) -> int:
    return hash((document.title, document.text, document.html))
