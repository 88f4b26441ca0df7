"""Parquet and Arrow files."""

from collections.abc import Iterator
from typing import IO, Any

from tagtide.errors import CorpusError

# Few, because a long text that a file stores once is copied into each row that has it.
_AT_ONCE = 128


def columnar_records(stream: IO[bytes], start: bytes, name: str) -> Iterator[list[Any]]:
    import pyarrow
    from pyarrow import ipc, parquet

    try:
        if start.startswith(b"PAR1"):
            reader = parquet.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 20)
            batches = reader.iter_batches(_AT_ONCE, use_threads=False)
        else:
            stream.seek(8 * start.startswith(b"ARROW1"))  # such a file wraps a stream
            batches = ipc.open_stream(stream, options=ipc.IpcReadOptions(use_threads=False))
        for batch in batches:
            yield from (
                batch[at : at + _AT_ONCE].to_pylist() for at in range(0, len(batch), _AT_ONCE)
            )
    except (pyarrow.ArrowException, ValueError) as error:
        raise CorpusError(
            f"{name} is not a Parquet or Arrow file that can be read ({error})"
        ) from None
