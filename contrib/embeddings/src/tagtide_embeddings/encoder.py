"""A pretrained encoder, loaded as data only.

The encoder's name comes from a model file, which anyone may have written. So only weights, a
vocabulary and plain settings are read, into an architecture that transformers itself ships.
sentence-transformers' own loader is avoided: it imports the classes that a repository names.
"""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from tagtide.plugin import Array, ChainError, track

ARCHITECTURES = ("bert", "distilbert", "mpnet", "roberta", "xlm-roberta")
_CONFIG, _WEIGHTS, _TOKENIZER = _REQUIRED = ("config.json", "model.safetensors", "tokenizer.json")
_POOLING = "1_Pooling/config.json"
_TEXT_SETTINGS = {"model_type", "hidden_act", "activation", "position_embedding_type"}
_BATCH = 32
_CHARACTERS_PER_TOKEN = 16  # generous: the rest of a long text need not be tokenized


def load_encoder(source: Path | str, max_tokens: int) -> Callable[[Sequence[str]], Array]:
    """A function from texts to unit vectors. `source` is a folder or a name on the hub."""
    try:
        folder = (
            Path(source) if Path(source).is_dir() or isinstance(source, Path) else _fetch(source)
        )
        return _Encoder(folder, plain_settings(folder), max_tokens)
    except ImportError as error:
        raise ChainError(
            f"the classifier 'embeddings' needs {error.name}; "
            "install tagtide-embeddings with its dependencies"
        ) from error
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise ChainError(
            f"cannot load the encoder {source}: {reason}; set `model` to the name of a sentence "
            "encoder on the Hugging Face hub, or `folder` to a copy of one"
        ) from error


def _fetch(name: str) -> Path:
    from huggingface_hub import errors, hf_hub_download

    # File by file, since a snapshot draws a progress bar in the log even when all is cached.
    paths = [Path(hf_hub_download(name, file)) for file in _REQUIRED]
    with suppress(errors.EntryNotFoundError):
        hf_hub_download(name, _POOLING)
    return paths[0].parent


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
        self._tokenizer.enable_padding(pad_id=settings.get("pad_token_id", 0))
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
            vectors[rows] = self._pooled([clipped[row] for row in rows])
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9))

    def _pooled(self, texts: list[str]) -> Array:
        import torch

        encodings = self._tokenizer.encode_batch(texts)
        tokens = torch.tensor([encoding.ids for encoding in encodings])
        mask = torch.tensor([encoding.attention_mask for encoding in encodings])
        with torch.inference_mode():
            states = self._network(input_ids=tokens, attention_mask=mask).last_hidden_state
            # A sum serves as a mean, since the vectors are then scaled to length 1.
            return np.asarray(
                (states[:, 0] if self._first_token else (states * mask[..., None]).sum(1)).numpy()
            )
