"""A pretrained encoder, loaded as data only.

The encoder's name comes from a model file, which anyone may have written. So only weights, a
vocabulary and plain settings are read, into an architecture that transformers itself ships.
sentence-transformers' own loader is avoided: it imports the classes that a repository names.
"""

import json
import shlex
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from tagtide.plugin import Array, ChainError, track

T = TypeVar("T")

USUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ARCHITECTURES = ("bert", "distilbert", "mpnet", "roberta", "xlm-roberta")
_CONFIG, _WEIGHTS, _TOKENIZER = _REQUIRED = ("config.json", "model.safetensors", "tokenizer.json")
_POOLING = "1_Pooling/config.json"
_TEXT_SETTINGS = {"model_type", "hidden_act", "activation", "position_embedding_type"}
_BATCH = 32
_CHARACTERS_PER_TOKEN = 16  # generous: the rest of a long text need not be tokenized


def load_encoder(source: Path | str, max_tokens: int) -> Callable[[Sequence[str]], Array]:
    """A function from texts to unit vectors. `source` is a folder, or was fetched."""
    with _explained(source):
        folder = Path(source) if _is_local(source) else _cached(str(source))
        return _apart(_Encoder, folder, plain_settings(folder), max_tokens)


def fetch_encoder(name: str) -> None:
    """Download a sentence encoder from the Hugging Face hub, for models that name it."""
    with _explained(name):
        if not _is_local(name):
            from huggingface_hub import errors

            from tagtide_embeddings.downloading import download

            # File by file, since a snapshot draws a bar in the log even when all is cached.
            for file in _REQUIRED:
                download(name, file)
            with suppress(errors.EntryNotFoundError):
                download(name, _POOLING)


def _is_local(source: Path | str) -> bool:
    return isinstance(source, Path) or Path(source).is_dir()


def _cached(name: str) -> Path:
    from huggingface_hub import try_to_load_from_cache

    paths = [try_to_load_from_cache(name, file) for file in _REQUIRED]
    if not all(isinstance(path, str) for path in paths):
        raise ChainError(
            f"the encoder {name} is not on this machine; "
            f"download it with `tagtide fetch-encoder {shlex.quote(name)}`"
        )
    return Path(paths[0]).parent


@contextmanager
def _explained(source: Path | str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ChainError(
            f"the encoder needs {error.name}; install tagtide-embeddings with its dependencies"
        ) from error
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise ChainError(
            f"cannot load the encoder {source}: {reason}; set `model` to the name of a sentence "
            "encoder on the Hugging Face hub, or `folder` to a copy of one"
        ) from error


def plain_settings(folder: Path) -> dict[str, Any]:
    """The sizes and switches of the architecture, without any setting that could name code."""
    if missing := [name for name in _REQUIRED if not (folder / name).is_file()]:
        raise ValueError(f"it has no {' or '.join(missing)}")
    settings = json.loads((folder / _CONFIG).read_bytes())
    if (kind := settings.get("model_type")) not in ARCHITECTURES:
        raise ValueError(f"its architecture {kind!r} is not one of {', '.join(ARCHITECTURES)}")
    return {
        key: value
        for key, value in settings.items()
        if key in _TEXT_SETTINGS or (isinstance(value, int | float) and not key.startswith("_"))
    }


def _apart(work: Callable[..., T], *arguments: object) -> T:
    """Do `work` in a thread that then ends, and with it those that torch started for it.

    The daemon forks, and a child would wait for ever on the threads of its parent.
    """
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work, *arguments).result()


class _Encoder:
    def __init__(self, folder: Path, settings: dict[str, Any], max_tokens: int) -> None:
        import transformers
        from tokenizers import Tokenizer

        transformers.logging.disable_progress_bar()
        self._network = transformers.AutoModel.from_pretrained(
            folder,
            config=transformers.AutoConfig.for_model(**settings),
            dtype="float32",
            use_safetensors=True,
            trust_remote_code=False,
            local_files_only=True,
        )
        self._tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
        self._tokenizer.enable_truncation(max_tokens)
        self._tokenizer.no_padding()
        self._padding = settings.get("pad_token_id", 0)
        self._characters = max_tokens * _CHARACTERS_PER_TOKEN
        pooling = (
            json.loads((folder / _POOLING).read_bytes()) if (folder / _POOLING).exists() else {}
        )
        self._first_token = (
            pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls"
        )

    def __call__(self, texts: Sequence[str]) -> Array:
        clipped = [text[: self._characters].encode(errors="replace").decode() for text in texts]
        # Texts of like length share a batch, so that little of it is padding.
        order = np.argsort([len(text) for text in clipped], kind="stable")
        vectors = np.empty((len(texts), self._network.config.hidden_size), np.float32)
        for first in track(range(0, len(order), _BATCH), "Embedding"):
            rows = order[first : first + _BATCH]
            vectors[rows] = _apart(self._pooled, [clipped[row] for row in rows])
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9))

    def _pooled(self, texts: list[str]) -> Array:
        import torch
        from torch.nn.utils.rnn import pad_sequence

        # One by one, since a batch would start the tokenizer's own threads.
        rows = [torch.tensor(self._tokenizer.encode(text).ids) for text in texts]
        tokens = pad_sequence(rows, batch_first=True, padding_value=self._padding)
        mask = pad_sequence(list(map(torch.ones_like, rows)), batch_first=True)
        with torch.inference_mode():
            states = self._network(input_ids=tokens, attention_mask=mask).last_hidden_state
            # A sum serves as a mean, since the vectors are then scaled to length 1.
            return np.asarray(
                (states[:, 0] if self._first_token else (states * mask[..., None]).sum(1)).numpy()
            )
