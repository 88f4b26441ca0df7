"""A project's teacher. Like its chain, it is kept on the server, so every round agrees."""

import json
from collections.abc import Sequence
from typing import Any

from tagtide.chain.document import Document
from tagtide.chain.identity import fingerprints
from tagtide.chain.options import build_stage, describe_stage
from tagtide.chain.registry import registry
from tagtide.chain.stages import Chain, Teacher
from tagtide.errors import ChainError, PluginError
from tagtide.learning.candidates import TEACHER
from tagtide.learning.consulting import USUAL_TEACHER, Tuition, load_teacher
from tagtide.store.lease import Lease
from tagtide.store.memory import StoredMemory, drop_memories, remembered
from tagtide.store.records import decode
from tagtide.store.topics import Topics
from tagtide.store.versions import Version

_MOST_KEPT_ON = 1 / 4  # of the pool


def teacher_record(source: str) -> str:
    return json.dumps(describe_stage(load_teacher(source), with_files=True))


def project_tuition(
    lease: Lease, record: str, chain: Chain, topics: Topics, live: Version | None
) -> tuple[Tuition | None, str]:
    """None with neither a topic list nor a chosen teacher. With why that one is not used, if so.

    The keywords stand in for a teacher that fails, unless they would replace a model of its own.
    """
    if not (record or chain.teacher or topics.declared_leaves()):
        return None, ""
    teacher, trouble = chain.teacher or load_teacher(USUAL_TEACHER), ""
    table = decode(record, dict[str, Any]) if record else describe_stage(teacher)
    lenient = not live or live.recipe != f"{TEACHER}{table.get('name')}"
    try:
        teacher = build_stage(Teacher, table, Teacher.kind, None) if record else teacher
    except (ChainError, PluginError) as error:
        trouble = f"the project's teacher cannot be built on this machine: {error}"
        if not lenient:
            raise type(error)(trouble) from None
    memory = StoredMemory(lease, registry().name_of(teacher))
    return Tuition(teacher, topics.rows(), memory, lenient), trouble


def with_remembered(
    lease: Lease, pool: dict[int, Document], earlier: Sequence[Document]
) -> list[Document]:
    """The pool, and some that have left it but that a teacher has worked on. Others are dropped."""
    if known := set(remembered(lease).values()):
        before = dict(zip(fingerprints(earlier).tolist(), earlier, strict=True))
        left = sorted(known.intersection(before) - pool.keys())[: int(_MOST_KEPT_ON * len(pool))]
        pool = pool | {key: before[key] for key in left}
        drop_memories(lease, lambda key: key not in pool and key not in before)
    return list(pool.values())
