"""A file from the Hugging Face hub, with its progress shown as tagtide's own is."""

import io
import threading
from concurrent.futures import Future, wait
from typing import Any

from huggingface_hub import hf_hub_download
from huggingface_hub.errors import LocalEntryNotFoundError
from tqdm import tqdm

from tagtide.plugin import track

_GLANCE_SECONDS = 0.2


def download(name: str, file: str) -> None:
    bars: list[Any] = []
    ended: Future[object] = Future()

    class Unseen(tqdm):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"file": io.StringIO(), "disable": False})
            bars.append(self)

    def fetch() -> None:
        try:
            ended.set_result(hf_hub_download(name, file, tqdm_class=Unseen))
        except Exception as error:
            ended.set_exception(error)

    threading.Thread(target=fetch, daemon=True).start()  # which Ctrl-C need not wait for
    while not bars and wait([ended], _GLANCE_SECONDS).not_done:
        pass
    if bars and (megabytes := int(bars[0].total or 0) // 10**6):
        for megabyte in track(range(megabytes), f"Downloading the encoder ({megabytes:,} MB)"):
            while bars[0].n < megabyte * 10**6 and wait([ended], _GLANCE_SECONDS).not_done:
                pass
    try:
        ended.result()
    except LocalEntryNotFoundError as error:  # which hides why the hub did not give it
        raise OSError(_cause(error.__cause__ or error)) from None


def _cause(error: BaseException) -> str:
    if response := getattr(error, "response", None):
        return f"the hub answered {response.status_code} {response.reason_phrase}"
    return f"the hub cannot be reached ({error})"
