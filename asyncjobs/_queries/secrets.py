"""Errors and messages for people to read, without the secrets of the job that they came from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec

from .._base.masking import masked_error, masked_text, only_secrets
from .._base.snapshot import Failure, Snapshot
from .._rules.node import Node
from .._stores.base import Tx
from .loading import Loader
from .rows import FAILED_WORK, read_large
from .snapshots import arguments, snapshots

_CANDIDATES = 20


async def masked_snapshots(tree: Loader, nodes: Sequence[Node]) -> list[Snapshot]:
    """Arguments stay as they are, to be masked once they have been cut. Large ones are None."""
    seen = dict(zip(nodes, await snapshots(tree, nodes), strict=True))
    telling = [(node, now.error) for node, now in seen.items() if now.error or now.message]
    for (node, error), secrets in zip(telling, await _secrets(tree, telling), strict=True):
        message = (text := seen[node].message) and masked_text(text, secrets)
        seen[node] = replace(seen[node], error=masked_error(error, secrets), message=message)
    return [seen[node] for node in nodes]


async def masked_errors(
    tree: Loader, errors: Sequence[tuple[Node, Failure | None]]
) -> list[Failure | None]:
    secrets = iter(await _secrets(tree, [each for each in errors if each[1] is not None]))
    return [None if error is None else masked_error(error, next(secrets)) for _, error in errors]


async def secrets_of(tx: Tx, nodes: Sequence[Node]) -> dict[int, Any]:
    """For `masked_text`, by id."""
    found = {id: only_secrets(args) for id, args in (await arguments(tx, nodes)).items()}
    for job in nodes:
        if job.state.has_function and job.id not in found:
            large = await read_large("args", job.id, job.token, tx)
            found[job.id] = only_secrets(msgspec.json.decode(large or "{}"))
    return found


async def _secrets(tree: Loader, errors: Sequence[tuple[Node, Failure | None]]) -> list[Any]:
    jobs = [await _origin(tree, node, error) for node, error in errors]
    found = await secrets_of(tree.tx, jobs)
    return [found.get(job.id) for job in jobs]


async def _origin(tree: Loader, node: Node, error: Failure | None) -> Node:
    """A plan that fails with a member takes that member's error."""
    if error is None or not node.state.size:
        return node
    for after in node.id, 0:  # its members come after it, unless they were stored in advance
        for job in await tree.select(
            f"root = $1 AND {FAILED_WORK} AND id > $2 AND name = $3"
            f" ORDER BY root, id LIMIT {_CANDIDATES}",
            *(node.top.id, after, error.job),
        ):
            if job.state.error == error and not job.state.size:
                return job
    return node
