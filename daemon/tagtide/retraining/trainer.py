"""The process that runs one round. `RoundProcess` starts it and holds its lease."""

import os
import signal
import sys
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec

_LONGEST_CAUSE = 600  # characters: well within what a pipe holds


def main() -> None:
    os.nice(int(sys.argv[1]))
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    with suppress(OSError):  # short of memory, Linux is to kill this before a worker or the server
        Path("/proc/self/oom_score_adj").write_text("1000")
    # Standard output carries the cause of a failure, and nothing that a plugin prints.
    report = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8", errors="replace")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    job = sys.stdin.buffer.readline()
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if cause := _run(job):
        print(cause[:_LONGEST_CAUSE], file=report, flush=True)
    os._exit(bool(cause))  # a thread that a plugin left running must not keep the lease


def _run(job: bytes) -> str:
    # Imported here, so that it is done at low priority too.
    from tagtide.errors import TagtideError
    from tagtide.progress import watched_by
    from tagtide.retraining.round import Retraining
    from tagtide.retraining.steps import noted
    from tagtide.runtime.settings import Settings
    from tagtide.store.lease import Lease

    try:
        token, settings = msgspec.json.decode(job, type=tuple[str, Settings])
        streams = settings.connect_all()
        lease = Lease(streams[0].store, token)
        with streams[0].explained(), watched_by(partial(noted, lease)):
            Retraining(lease, streams, settings).run()
    except TagtideError as error:
        return str(error)
    except MemoryError:
        return "it ran out of memory; lower pool_size or pool_bytes"
    except Exception as error:
        return f"it raised {type(error).__name__}: {error}"
    return ""


def _exit_with_parent() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(1)


if __name__ == "__main__":
    main()
