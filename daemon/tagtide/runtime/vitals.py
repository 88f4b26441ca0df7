"""What a worker is doing, in memory that its supervisor can read, even after it has died."""

import ctypes
import mmap
import time
from enum import IntEnum
from typing import Self

# Seconds. Vitals.waits has one more place, for all that is slower.
BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 300, 3600)


class Activity(IntEnum):
    STARTING = 0
    CHECKING_MODEL = 1  # on a document that is known to be good
    READING = 2  # or committing, or idle
    TAGGING = 3
    WAITING_FOR_MODEL = 4
    WAITING_FOR_SERVER = 5
    FINISHED = 6  # its burst
    STOPPED = 7  # by a signal


class Vitals(ctypes.Structure):
    """One for each place among the workers. The counts carry on when a worker is replaced."""

    _fields_ = (
        ("pid", ctypes.c_int64),  # 0 while the place is empty
        ("activity", ctypes.c_int64),
        ("beat", ctypes.c_double),  # time.monotonic() when the activity was last set
        ("labels", ctypes.c_int64),
        ("dead", ctypes.c_int64),
        ("abstained", ctypes.c_int64),
        ("waits", ctypes.c_int64 * 16),  # a histogram of the time from XADD to label
        ("waited", ctypes.c_double),  # and its sum
        ("outage", ctypes.c_int64),  # 1 until the server has answered again
        ("restarts", ctypes.c_int64),
        ("name", ctypes.c_char * 128),  # as a consumer
        ("model", ctypes.c_char * 64),  # the version being served
        ("suspect", ctypes.c_char * 256),  # the entry being tagged alone
        ("failure", ctypes.c_char * 2048),  # why the daemon must stop
    )

    @classmethod
    def shared(cls) -> Self:
        return cls.from_buffer(mmap.mmap(-1, ctypes.sizeof(cls)))

    def note(self, activity: Activity, suspect: str = "") -> None:
        self.activity, self.suspect, self.beat = activity, suspect.encode(), time.monotonic()
