"""The model's answers, which are kept as a topic's ID and never as its own words."""

import threading

import numpy as np

from tagtide.plugin import Brief
from tagtide_llm.questions import NONE, edition


class Answers:
    def __init__(self, brief: Brief) -> None:
        self._brief, self._lock = brief, threading.Lock()
        self._ids, self._edition = [*brief.topic_ids, NONE], edition(brief.topic_ids)
        self.beliefs = brief.no_beliefs()
        self.open = np.ones(len(brief.pool), np.bool)  # whether it may be asked about
        columns = {topic: column for column, topic in enumerate(self._ids)}
        for row, key in enumerate(brief.keys):
            given_from, _, topic = brief.memory.get(key).decode().partition(" ")
            # With other topics to choose from, an answer may differ, and `(none)` probably would.
            self.open[row] = given_from != self._edition
            if topic in columns and not (topic == NONE and self.open[row]):
                self.beliefs[row, columns[topic]] = 1

    def keep(self, row: int, column: int | None) -> None:
        """A useless reply is noted too, so that no document is paid for twice."""
        topic = "" if column is None else self._ids[column]
        with self._lock:
            self._brief.memory.keep({self._brief.keys[row]: f"{self._edition} {topic}".encode()})
            self.open[row] = False
            self.beliefs[row] = np.arange(len(self._ids)) == column
