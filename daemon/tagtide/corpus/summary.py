"""What was read, what was skipped, and why."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Summary:
    """Filled in while a corpus is read."""

    documents: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    first_skipped: dict[str, str] = field(default_factory=dict)
    damaged_characters: int = 0
    damaged_files: set[str] = field(default_factory=set)
    encodings: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    def skip(self, reason: str, place: str) -> None:
        self.skipped[reason] += 1
        self.first_skipped.setdefault(reason, place)

    def note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def skips(self) -> list[str]:
        return [
            f"Skipped {count:,}: {reason} ({'first ' * (count > 1)}at {self.first_skipped[reason]})"
            for reason, count in self.skipped.most_common()
        ]

    def remarks(self) -> list[str]:
        """All that is worth saying beside the number of documents."""
        remarks = self.skips()
        if self.damaged_characters:
            remarks.append(
                f"Read past {counted(self.damaged_characters, 'damaged character')} in "
                f"{counted(len(self.damaged_files), 'file')}, such as {min(self.damaged_files)}"
            )
        return remarks + self.notes

    def lines(self) -> list[str]:
        encodings = f" ({', '.join(sorted(self.encodings))})" if self.encodings else ""
        return [f"Read {counted(self.documents, 'document')}{encodings}", *self.remarks()]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
