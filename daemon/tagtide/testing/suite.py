"""Which checks apply to what, and running them."""

import traceback
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from tagtide.chain.stages import UpdatableClassifier
from tagtide.errors import ChainError, TagtideError
from tagtide.progress import track
from tagtide.testing import model_checks, stage_checks
from tagtide.testing.comparing import Breach
from tagtide.testing.subjects import Subject, broken_named, entries_named, subjects_of

_SERVING = {"reader", "tokenizer", "weighter", "classifier"}
_LABELLED = {"selector", "weighter", "classifier", "recipe"}
_STAGES = _SERVING | _LABELLED | {"teacher"}
_IN_A_MODEL = _STAGES - {"recipe", "teacher"} | {"chain"}

# Each check's name, the traits that call for it, and its function.
_CHECKS: list[tuple[str, set[str], Callable[[Subject], None]]] = [
    ("form of results", _STAGES, stage_checks.form_of_results),
    ("leaves itself unchanged", _STAGES, stage_checks.leaves_itself_unchanged),
    ("leaves its input unchanged", _STAGES, stage_checks.leaves_input_unchanged),
    ("one seed, one model", _STAGES, stage_checks.one_seed_one_result),
    ("one seed, one model", {"chain"}, model_checks.one_seed_one_model),
    ("empty documents", _STAGES, stage_checks.empty_documents),
    ("unusual text", _STAGES, stage_checks.unusual_text),
    ("two labels", _LABELLED | {"teacher"}, stage_checks.two_labels),
    ("a label with one example", _LABELLED, stage_checks.label_with_one_example),
    ("soft labels", _LABELLED, stage_checks.soft_labels),
    ("alone and in a batch", _SERVING, stage_checks.alone_and_in_a_batch),
    ("alone and in a batch", {"chain"}, model_checks.chain_alone_and_in_a_batch),
    ("columns in any order", {"weighter", "classifier"}, stage_checks.columns_in_any_order),
    ("two models keep apart", _SERVING, stage_checks.models_keep_apart),
    ("serves without its files", {"reads files"}, stage_checks.serves_without_its_files),
    ("update equals fit", {"updatable"}, stage_checks.update_equals_fit),
    ("update takes back", {"updatable"}, stage_checks.update_takes_back),
    ("one topic", {"teacher"}, stage_checks.one_topic),
    ("remembers no text", {"teacher"}, stage_checks.remembers_no_text),
    ("learns easy news", {"recipe", "teacher"}, stage_checks.guesses_mostly_right),
    ("learns easy news", _IN_A_MODEL, model_checks.learns_easy_news),
    ("save and load", _IN_A_MODEL, model_checks.save_and_load),
]


class Result(NamedTuple):
    """`failure` is empty if the check passed."""

    subject: str
    check: str
    failure: str = ""


def run_checks(*names: str, options: Mapping[str, object] | None = None) -> list[Result]:
    """Check each named stage, chain, plugin or package. `options` are for one named stage."""
    entries = list(dict.fromkeys(entry for name in names for entry in entries_named(name)))
    if options:
        entries = [entry for entry in entries if entry.kind != "chain" and entry.name in names]
        if len(entries) != 1:
            raise ChainError(f"options need the name of one stage, not {' and '.join(names)}")
    subjects: list[Subject] = []
    results = [
        Result(f"plugin {origin.plugin} of {origin.package}", "loads", error)
        for origin, error in dict.fromkeys(pair for name in names for pair in broken_named(name))
    ]
    for entry in entries:
        try:
            subjects += subjects_of(entry, options or {})
        except Exception as error:
            results.append(Result(f"{entry.kind} {entry.name}", "builds", _explained(error)))
    results += [result for subject in track(subjects, "Checking") for result in _check(subject)]
    failed = {result.subject for result in results if result.failure}
    sound = [s for s in subjects if s.installed and s.kind in _IN_A_MODEL and s.title not in failed]
    verdicts = model_checks.in_another_process(sound) if sound else []
    return results + [
        Result(subject.title, "another process", verdict)
        for subject, verdict in zip(sound, verdicts, strict=True)
    ]


def assert_conforms(*names: str, options: Mapping[str, object] | None = None) -> None:
    """As `run_checks`, but raise an AssertionError that lists whatever failed."""
    failed = [result for result in run_checks(*names, options=options) if result.failure]
    if failed:
        raise AssertionError("\n".join(": ".join(result) for result in failed))


def _check(subject: Subject) -> Iterator[Result]:
    traits = _traits(subject)
    for name, applies_to, check in _CHECKS:
        if traits & applies_to:
            try:
                check(subject)
            except Exception as error:
                yield Result(subject.title, name, _explained(error))
                if check is stage_checks.form_of_results:
                    return  # every other check would fail in the same way
            else:
                yield Result(subject.title, name)


def _traits(subject: Subject) -> set[str]:
    traits, stage = {subject.kind}, subject.chain.stages().get(subject.kind)
    if isinstance(stage, UpdatableClassifier):
        traits.add("updatable")
    if subject.kind in _SERVING and stage_checks.files_of(stage):
        traits.add("reads files")
    return traits


def _explained(error: Exception) -> str:
    if isinstance(error, Breach):
        return str(error)
    message = str(error) if isinstance(error, TagtideError) else f"{type(error).__name__}: {error}"
    frames = traceback.extract_tb((error.__cause__ or error).__traceback__)
    ours = (f"{Path(__file__).parents[1]}/", "<")
    foreign = [frame for frame in frames if not frame.filename.startswith(ours)]
    if not foreign:
        return message
    # The plugin's own last line, rather than one deep in a library that it called.
    home = str(Path(foreign[0].filename).parent)
    place = [frame for frame in foreign if str(Path(frame.filename).parent) == home][-1]
    return f"{message} ({place.filename}:{place.lineno})"
