"""The chain that a project's rounds train. It is kept on the server, so every round agrees."""

import json
from typing import Any

from tagtide.chain.spec import build_chain, chain_table, load_chain
from tagtide.chain.stages import Chain
from tagtide.errors import ChainError, PluginError
from tagtide.store.records import decode


def chain_record(source: str) -> str:
    """Empty for the default chain, which so follows the installed release."""
    table = chain_table(load_chain(source), with_files=True)
    return "" if table == chain_table(load_chain("default")) else json.dumps(table)


def recorded_chain(record: str) -> Chain:
    if not record:
        return load_chain("default")
    table = decode(record, dict[str, Any])
    try:
        return build_chain(table)
    except (ChainError, PluginError) as error:
        raise type(error)(
            f"the project's chain, {table.get('name')}, cannot be built on this machine: {error}"
        ) from None
