"""The chain that a stream's rounds train. It is kept on the server, so every round agrees."""

import json
from typing import Any

from tagtide.broker.store.state import decode
from tagtide.chain.spec import Chain, load_chain
from tagtide.errors import ChainError, PluginError


def chain_record(source: str) -> str:
    """Empty for the default chain, which so follows the installed release."""
    table = load_chain(source).to_table()
    return "" if table == load_chain("default").to_table() else json.dumps(table)


def recorded_chain(record: str) -> Chain:
    if not record:
        return load_chain("default")
    table = decode(record, dict[str, Any])
    try:
        return Chain.from_table(table)
    except (ChainError, PluginError) as error:
        raise type(error)(
            f"the stream's chain, {table.get('name')}, cannot be built on this machine: {error}"
        ) from None
