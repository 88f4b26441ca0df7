"""Finds and reads benchmark corpora without tagtide, so that no peer pays for importing it."""

import json
import lzma
from pathlib import Path


def find_corpora(folder):
    """`folder` itself if it holds train.jsonl[.xz] and test.jsonl[.xz], else those inside it."""
    folder = Path(folder)
    found = [path for path in [folder, *sorted(folder.iterdir())] if any(path.glob("train.jsonl*"))]
    if not found:
        raise SystemExit(f"no train.jsonl or train.jsonl.xz in or under {folder}")
    return found


def split_file(corpus, split):
    return min(Path(corpus).glob(f"{split}.jsonl*"))


def read_rows(path):
    opener = lzma.open if str(path).endswith(".xz") else open
    with opener(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def write_rows(path, rows):
    with path.open("w", encoding="utf-8") as lines:
        lines.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    return path


def whole_text(row):
    text = row.get("text", "")
    return f"{row['title']} {text}" if row.get("title") else text


def topics_of(row):
    return row["labels"] if "labels" in row else [row["label"]]
