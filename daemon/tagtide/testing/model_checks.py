"""What the contract promises of a whole trained chain."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tagtide.chain.model import Model, load
from tagtide.chain.spec import load_chain
from tagtide.chain.stages import Chain
from tagtide.compiled.arrays import Array
from tagtide.learning.counting import count_corpus
from tagtide.learning.fitting import fit
from tagtide.testing import sample
from tagtide.testing.comparing import ROUNDING, alike, require
from tagtide.testing.subjects import Subject
from tagtide.testing.trials import SEED

_DOCUMENTS = sample.TEST + sample.EMPTY + sample.ODD


def trained(chain: Chain) -> Model:
    """Uncalibrated: calibration would only repeat the fit on each fold."""
    counted = count_corpus(chain, sample.TRAIN, seed=SEED)
    return fit(chain, counted.labelled).model(counted.finder)


def _answers(model: Model) -> Array:
    return model.predict(_DOCUMENTS).probabilities


def learns_easy_news(subject: Subject) -> None:
    tags = trained(load_chain(subject.chain)).tag(sample.TEST)
    right = sum(tag.label == known.label for tag, known in zip(tags, sample.TEST, strict=True))
    require(
        right >= sample.PASS_MARK * len(tags),
        f"a chain with it labels only {right} of {len(tags)} easy documents rightly",
    )


def save_and_load(subject: Subject) -> None:
    model = trained(load_chain(subject.chain))
    require(
        alike(_answers(model), _answers(Model.from_bytes(model.to_bytes())), ROUNDING),
        "the model answers differently once saved and loaded; `fit` must return all it learned",
    )


def chain_alone_and_in_a_batch(subject: Subject) -> None:
    model = trained(load_chain(subject.chain))
    alone = np.vstack([model.predict([document]).probabilities for document in _DOCUMENTS])
    require(alike(_answers(model), alone, ROUNDING), "an answer depends on the rest of its batch")


def one_seed_one_model(subject: Subject) -> None:
    one, other = (trained(load_chain(subject.chain)).version for _ in range(2))
    require(one == other, "two runs on the same corpus and seed give different models")


def in_another_process(subjects: Sequence[Subject]) -> list[str]:
    """Why each one's model is not the same in a new process, or "". One process does them all."""
    with tempfile.TemporaryDirectory(prefix="tagtide-check-") as name:
        paths = [Path(name, f"{number}.model") for number in range(len(subjects))]
        for subject, path in zip(subjects, paths, strict=True):
            model = trained(load_chain(subject.chain))
            model.save(path)
            np.save(path.with_suffix(".npy"), _answers(model))
        # `hash` and the order of sets must differ from this process's, even if that was pinned.
        hash_seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
        variables = {"PYTHONHASHSEED": hash_seed, "PYTHONPATH": os.pathsep.join(sys.path)}
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__, *paths],
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        verdicts = [path.with_suffix(".txt") for path in paths]
        ended = f"the process ended with status {done.returncode}: {last_words}"
        return [path.read_text("utf-8") if path.exists() else ended for path in verdicts]


def _verdict(path: Path) -> str:
    expected, advice = np.load(path.with_suffix(".npy")), "avoid `hash`, and sort each set"
    try:
        model = load(path)
        if not alike(expected, _answers(model), ROUNDING):
            return f"the saved model answers differently there; keep nothing in globals, {advice}"
        if not alike(expected, _answers(trained(model.chain)), ROUNDING):
            return f"the same corpus and seed give another model there; {advice}"
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return ""


if __name__ == "__main__":
    for _path in map(Path, sys.argv[1:]):
        _path.with_suffix(".txt").write_text(_verdict(_path), "utf-8")
