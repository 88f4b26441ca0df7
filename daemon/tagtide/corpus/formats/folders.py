"""A file for each document, and a sub-folder for each label."""

import os
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tagtide.chain.document import MAX_DOCUMENT_BYTES, TOO_LARGE, Document
from tagtide.corpus.decoding import Decoder, decode_page, is_undecoded
from tagtide.corpus.documents import rows_of
from tagtide.corpus.rows import File, Rows
from tagtide.corpus.streams import CORPUS_SUFFIXES, at_most, blocks_of, opened, suffix_of
from tagtide.errors import CorpusError

Member = tuple[Sequence[str], Path | zipfile.Path]  # a file, after the names that lead to it

PAGE_SUFFIXES = (".html", ".htm", ".shtml", ".xhtml")
PAGE_START = re.compile(r"\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head)\b", re.IGNORECASE)
#: Archives and Office files, PDF, pictures, databases, pickles and tar.
BINARY_START = re.compile(
    rb"PK\x03\x04|\xd0\xcf\x11\xe0|%PDF-|\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF.{4}WEBP|Rar!|7z\xbc\xaf"
    rb"|PAR1|\x28\xb5\x2f\xfd|SQLite format|\x80[\x02-\x05]|\x93NUMPY|.{257}ustar(\x00|  )",
    re.DOTALL,
)
# What operating systems and editors leave behind.
_LITTER = re.compile(r"\..*|~\$.*|.*~|(eh)?thumbs\.db|desktop\.ini|__macosx|icon\r", re.IGNORECASE)


def in_folder(folder: Path, names: Sequence[str] = ()) -> Iterator[Member]:
    try:
        paths = sorted(path for path in folder.iterdir() if not _LITTER.fullmatch(path.name))
    except OSError as error:
        raise CorpusError(f"cannot read {folder}: {error.strerror}") from None
    for path in paths:
        # Unpacking an archive that was made on Chinese Windows leaves names in its encoding.
        name = decode_page(os.fsencode(path.name)) if is_undecoded(path.name) else path.name
        if path.is_dir():
            if not any(
                map(path.samefile, path.parents[: len(names) + 1])
            ):  # a link that leads back
                yield from in_folder(path, [*names, name])
        elif path.is_file() or not path.exists():  # a broken link is reported, a pipe would block
            yield [*names, name], path


def in_archive(archive: zipfile.ZipFile) -> list[Member]:
    """Its files, less any one folder that holds all the labels' folders."""
    files = sorted(
        (each for each in archive.infolist() if not each.is_dir()), key=lambda f: f.filename
    )
    if any(each.flag_bits & 1 for each in files):
        raise OSError("it has a password; unpack it first")
    # Names that the archive does not mark as UTF-8 are in their maker's encoding.
    raw = b"\n".join(f.filename.encode("utf-8" if f.flag_bits & 0x800 else "cp437") for f in files)
    names = [name.split("/") for name in decode_page(raw).split("\n")]
    pairs = zip(names, (zipfile.Path(archive, each.filename) for each in files), strict=False)
    entries = [(parts, path) for parts, path in pairs if not any(map(_LITTER.fullmatch, parts))]
    wrapped = len({parts[0] for parts, _ in entries}) == 1 and any(len(p) > 2 for p, _ in entries)
    return [(parts[wrapped:], path) for parts, path in entries]


def read_folder(entries: Iterable[Member], folder: File) -> Iterator[Rows]:
    for names, path in entries:
        file = replace(folder, name="/".join([folder.name, *names]))
        known = {"id": "/".join(names)} | ({"label": names[0]} if len(names) > 1 else {})
        fault = "a corpus file, not one document; name it on the command line"
        try:
            if suffix_of(file.name) not in CORPUS_SUFFIXES:
                with opened(path, file.name) as stream:
                    batch = read_document(blocks_of(stream), known, file)
                yield batch
                continue
        except CorpusError as error:
            fault = f"unreadable: {str(error).rpartition(': ')[2]}"
        yield Rows([Document(id=known["id"])], ["id"], problems={0: fault}, name=file.name)


def read_document(blocks: Iterable[bytes], known: dict[str, str], file: File) -> Rows:
    """One file as one document, with the fields that are `known` from where it lies."""
    data = at_most(blocks, MAX_DOCUMENT_BYTES)
    fault = TOO_LARGE if data is None else "not a text file" * bool(BINARY_START.match(data))
    decoder = Decoder(file.name, file.options.encoding, file.summary)
    text = "".join(decoder.chunks([data] if data and not fault else []))
    named = file.options.format == "html" or suffix_of(file.name) in PAGE_SUFFIXES
    values = {**known, "html" if named or PAGE_START.match(text) else "text": text}
    batch = Rows([], [n for n in values if n != "html"], (), {0: fault} if fault else {}, file.name)
    rows_of({field: [value] for field, value in values.items()}, batch, file.options)
    batch.unparted.clear()  # a folder is one topic, whatever its name
    return decoder.flag_garbled(batch)
