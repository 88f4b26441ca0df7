"""One piece of news."""

import msgspec

MAX_DOCUMENT_BYTES = 8 * 1024 * 1024


class Document(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """A field that was not given is empty. `label` is a human's, never a model's."""

    text: str = ""
    title: str = ""
    html: str = ""
    id: str = ""
    label: str = ""
