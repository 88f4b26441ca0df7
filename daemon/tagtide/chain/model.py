"""A trained chain: tags documents, and saves to one file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np

from tagtide.chain import model_file
from tagtide.chain.batches import Batch, JoinedPassages
from tagtide.chain.decision import Decision, Evidence, OneTopic, Outlets
from tagtide.chain.document import Document
from tagtide.chain.explanation import deciding_terms
from tagtide.chain.fitted import Scorer, TermFinder, pieces, read
from tagtide.chain.items import Item, as_document, as_documents, check_min_score
from tagtide.chain.predictions import Predictions, Tag
from tagtide.chain.several import SeveralTopics
from tagtide.chain.spec import build_chain, chain_table
from tagtide.chain.stages import Chain
from tagtide.chain.state import State
from tagtide.chain.topics import NONE, lineage
from tagtide.errors import ChainError, ModelFileError, PluginError
from tagtide.files import replacing
from tagtide.text.spans import Text, decode
from tagtide.text.vocabulary import Vocabulary

__all__ = ["Model", "Predictions", "Tag", "load"]


@dataclass(eq=False, repr=False)
class Model:
    chain: Chain
    classes: list[str]  # what the classifier scores
    finder: TermFinder
    vocabulary: Vocabulary
    scorer: Scorer
    decision: Decision
    notes: list[str] = field(default_factory=list)
    names: list[str] | None = None  # what each class is published as, if it was renamed
    origin: str = ""  # the version of the model that this one is a copy of
    packages: dict[str, str] = field(default_factory=dict)  # the versions that it was trained with

    @cached_property
    def labels(self) -> list[str]:
        """The topics that it publishes."""
        return [name for name in dict.fromkeys(self.names or self.classes) if name != NONE]

    @cached_property
    def outlets(self) -> Outlets:
        return Outlets.of(self.names or self.classes, self.labels)

    @property
    def several(self) -> bool:
        """Whether it may give a document several topics."""
        return isinstance(self.decision, SeveralTopics)

    def with_cut(self, threshold: float, precision: float = 0.0) -> "Model":
        """A copy, of the same version, that is `unsure` below this score, or gives a parent.

        With the `precision` that the cut is for, parents and further topics are held to it too.
        """
        decision = replace(self.decision, cut=float(threshold), precision=precision)
        return replace(self, decision=decision, origin=self.version)

    def renamed(self, names: Sequence[str]) -> "Model":
        """A copy, of the same version, with one of `names` for each of `labels`.

        Equal names merge. A topic with an empty name counts as none of the topics.
        """
        new = dict(zip(self.labels, names, strict=True))
        published = [new.get(name) or NONE for name in self.names or self.classes]
        return replace(self, names=published, origin=self.version)

    def __repr__(self) -> str:
        return f"<Model {self.chain.name}: {len(self.labels)} labels, {len(self.vocabulary)} terms>"

    def tag(self, texts: Item | Iterable[Item], top: int = 0, min_score: float = 0.0) -> list[Tag]:
        """A `Tag` for each text or document, in order. A lone string is one text."""
        check_min_score(min_score)
        return self.predict(as_documents(texts), min_score).tags(self.labels, top)

    def predict(self, documents: Sequence[Document], min_score: float = 0.0) -> Predictions:
        """As `tag`, with no object made for each document."""
        return Predictions.joined([self._predict(p, float(min_score)) for p in pieces(documents)])

    def explain(self, text: Item, terms: int = 8) -> list[tuple[str, float]]:
        """The terms that favour the tag most, each with its share of the tag's lead."""
        (piece,) = pieces([as_document(text)])
        (tag,) = self._predict(piece, 0.0).tags(self.labels)
        paths = list(map(lineage, self.names or self.classes))
        topics = [topic for topic, _ in tag.labels or [(tag.label, tag.score)]]
        groups = [np.array([not topic or topic in path for path in paths]) for topic in topics]
        weighted = self._weighted(piece)[0]
        shares: dict[str, float] = {}
        for column, share in deciding_terms(self.scorer, self.decision, weighted, groups):
            # A word and a character pair can be spelt alike.
            shares[self.vocabulary[column]] = shares.get(self.vocabulary[column], 0) + share
        return sorted(shares.items(), key=lambda item: -item[1])[:terms]

    def _weighted(self, documents: Sequence[Document]) -> tuple[Batch, Evidence]:
        passages = read(self.finder.reader, documents)
        tally = self.finder.find(passages).tally
        counts = self.vocabulary.count(tally)
        evidence = self.decision.evidence(tally.offsets, counts, self.scorer.classifier.reads_text)
        return Batch(self.scorer.weigh(counts), JoinedPassages(passages)), evidence

    def _predict(self, documents: Sequence[Document], min_score: float) -> Predictions:
        batch, evidence = self._weighted(documents)
        scores = self.scorer.score(batch) if documents else np.empty((0, len(self.classes)), "f4")
        return self.decision.decide(scores, evidence, self.outlets, min_score)

    @cached_property
    def version(self) -> str:
        """A short hash of the model's contents."""
        return self.origin or model_file.pack(self._contents())[1]

    def to_bytes(self) -> bytes:
        data, self.version = model_file.pack(self._contents())
        return data

    def save(self, path: str | PathLike[str]) -> None:
        """Write the whole model to `path`, or leave it as it was."""
        try:
            with replacing(Path(path)) as draft:
                draft.write_bytes(self.to_bytes())
        except OSError as error:
            raise ModelFileError(f"cannot write the model {path}: {error.strerror}") from None

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        try:
            contents, version = model_file.unpack(data)
            model = cls._from_contents(contents)
        except (ChainError, PluginError) as error:
            used = ", ".join(map(" ".join, contents["packages"].items()))
            history = f" (it was trained with {used})" if used else ""
            raise ModelFileError(f"its chain cannot be built here: {error}{history}") from error
        except (LookupError, TypeError, ValueError, RecursionError) as error:
            raise ModelFileError(f"its contents are malformed: {error!r}") from error
        model.version = version
        return model

    def _contents(self) -> State:
        codes, offsets = self.vocabulary.spellings
        return {
            "chain": chain_table(self.chain),
            "labels": self.classes,
            "names": self.names,
            "origin": self.origin,
            "spellings": np.frombuffer(decode(codes).encode(errors="surrogatepass"), np.uint8),
            "lengths": np.diff(offsets).astype(np.uint32),
            "kinds": self.vocabulary.kinds,
            "finder": self.finder.states,
            "scorer": self.scorer.states,
            "decision": self.decision.state(),
            "notes": self.notes,
            "packages": self.packages,
        }

    @classmethod
    def _from_contents(cls, contents: State) -> "Model":
        chain, labels = build_chain(contents["chain"]), contents["labels"]
        codes, _ = Text.of([contents["spellings"].tobytes().decode(errors="surrogatepass")])
        offsets = np.concatenate([[0], contents["lengths"].astype(np.uint32).cumsum(dtype="i8")])
        if offsets[-1] != len(codes) or len(offsets) != len(contents["kinds"]) + 1 or not labels:
            raise ValueError("the vocabulary's arrays do not match")
        if len(contents["names"] or labels) != len(labels):
            raise ValueError("the topics' names do not match the classes")
        return cls(
            chain,
            labels,
            TermFinder(chain, contents["finder"]),
            Vocabulary(Text(codes, offsets), contents["kinds"]),
            Scorer(chain, contents["scorer"], len(labels)),
            Decision.from_state(contents["decision"], (OneTopic, SeveralTopics)),
            contents["notes"],
            contents["names"],
            contents["origin"],
            contents["packages"],
        )


def load(path: str | PathLike[str]) -> Model:
    """Open a model file. Nothing in it is run as code."""
    try:
        return Model.from_bytes(Path(path).read_bytes())
    except OSError as error:
        raise ModelFileError(f"cannot open the model {path}: {error.strerror}") from None
    except ModelFileError as error:
        raise ModelFileError(
            f"cannot open the model {path}: {error}", error.step
        ) from error.__cause__
