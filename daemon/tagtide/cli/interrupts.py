"""Ctrl-C, put off while compiled code hands back its result."""

import signal
import sys
from types import FrameType
from typing import NoReturn

# A kernel calls into these modules to build its result, and crashes if they raise.
_FRAGILE = ("numba.core.serialize", "namedtuple_")


def handle_interrupts() -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _on_signal)


def _on_signal(_: int, frame: FrameType | None) -> None:
    caller = None
    while frame:
        if frame.f_globals.get("__name__", "").startswith(_FRAGILE):
            caller = frame.f_back
        frame = frame.f_back
    if caller is None:
        _interrupt()
    # As a debugger would, stop the kernel's caller at its next line.
    caller.f_trace = _interrupt
    sys.settrace(lambda *_: None)


def _interrupt(*_: object) -> NoReturn:
    raise KeyboardInterrupt
