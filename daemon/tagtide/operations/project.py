"""A project: its settings, its store and its streams. Every operation takes one."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property

from tagtide.errors import ConfigError
from tagtide.redis.server import Server
from tagtide.runtime.settings import Settings
from tagtide.store.inputs import feedback_waits, layout_in_use
from tagtide.transport.entries import Layout
from tagtide.transport.inspection import check_saved, refuse_eviction


@dataclass
class Project:
    settings: Settings
    connect: Callable[[], list[Server]]
    unusable_feedback: int = 0  # the entries that `catch_up` has made dead letters of

    @cached_property
    def streams(self) -> list[Server]:
        """Reached on first use, so that a mistake in a command starts no server."""
        return self.connect()

    @property
    def store(self) -> Server:
        return self.streams[0].store

    @property
    def name(self) -> str:
        return self.store.keys.input

    @property
    def stream(self) -> Server:
        """For what concerns one stream."""
        if len(self.streams) > 1:
            names = ", ".join(stream.keys.input for stream in self.streams)
            raise ConfigError(f"the project {self.name} has the streams {names}; name one")
        return self.streams[0]

    @property
    def layout(self) -> Layout:
        return layout_in_use(self.store, self.settings.layout)

    def catch_up(self) -> None:
        """Apply waiting feedback, which is older than anything done next."""
        for stream in filter(feedback_waits, self.streams):
            from tagtide.store.feedback import apply_feedback  # it loads compiled code

            self.unusable_feedback += apply_feedback(stream, self.layout).dead

    @contextmanager
    def storing(self) -> Iterator[None]:
        """Around the storing of people's work, which is safe once this has ended."""
        if not self.settings.allow_eviction:
            refuse_eviction(self.store)
        self.catch_up()
        yield
        check_saved(self.store)


@contextmanager
def open_project(settings: Settings) -> Iterator[Project]:
    """The server's errors inside the block become one message."""
    with ExitStack() as stack:

        def connect() -> list[Server]:
            streams = settings.connect_all()
            stack.enter_context(streams[0].explained())
            return streams

        yield Project(settings, connect)
