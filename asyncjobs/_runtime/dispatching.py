"""The way from a plan to a stored tree."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from .._base.text import MAX_KEY, label
from .._operations.dispatch import Dispatch, dispatch, find_key
from .._plans.compile import TOP, compile_plan, fingerprint, twin_key
from .._plans.flow import refuse_lazy
from .._plans.plan import Plan
from .._rules.node import Ref
from .staging import CHUNK_WEIGHT, Stager

if TYPE_CHECKING:
    from .session import Session

Stored = list[tuple[Ref, bool]]


async def dispatch_one(
    session: Session,
    plan: Plan[Any],
    key: str | None,
    in_flight: list[asyncio.Future[Stored]] | None = None,
) -> tuple[Ref, bool]:
    """The root, and whether it is new. A cancelled caller finds the write in `in_flight`."""
    known_by = identity(plan, key)
    if plan._weight <= CHUNK_WEIGHT:
        item = Dispatch(compile_plan(plan), twin_key(plan), *known_by)
        return (await _store(session, [item], in_flight))[0]
    # A lazy batch whose key is stored is not even read.
    if key is not None and (ref := await session.read(partial(find_key, *known_by))) is not None:
        return ref, False
    with Stager(session.write).discarding_on_error() as stager:
        item = Dispatch(await stager.prepare(plan, TOP), twin_key(plan), *known_by)
        [(ref, is_new)] = await _store(session, [item], in_flight)
    if not is_new:
        stager.discard()
    return ref, is_new


async def dispatch_all(session: Session, plans: Iterable[Plan[Any]]) -> Stored:
    plans = list(plans)
    with Stager(session.write).discarding_on_error() as stager:
        blueprints = await stager.prepare_all(plans, TOP)
        items = list(map(Dispatch, blueprints, map(twin_key, plans)))
        return await _store(session, items, None) if items else []


async def dispatch_within(
    session: Session, plan: Plan[Any], key: str | None, connection: Any
) -> Ref:
    known_by = identity(plan, key, connection)
    item = Dispatch(compile_plan(plan), twin_key(plan), *known_by)
    with _span(session, [item]):
        [(ref, _)] = await session.store.within(
            await _driver(connection), partial(dispatch, [item])
        )
    return ref


def identity(plan: Plan[Any], key: str | None, connection: Any = None) -> tuple[Any, Any]:
    """Check a dispatch's options. Returns the key and the fingerprint to store."""
    if connection is not None:
        refuse_lazy(plan, "a dispatch with connection= is one step of your transaction")
    return (None, None) if key is None else (label(key, "key", MAX_KEY), fingerprint(plan))


async def _store(
    session: Session, items: Sequence[Dispatch], in_flight: list[asyncio.Future[Stored]] | None
) -> Stored:
    with _span(session, items):
        written = session.writer.dispatch(items)
        if in_flight is None:
            return await written
        in_flight.append(written)
        return await asyncio.shield(written)


_NO_SPAN = contextlib.nullcontext()


def _span(session: Session, items: Sequence[Dispatch]) -> contextlib.AbstractContextManager[None]:
    return _NO_SPAN if session.telemetry is None else session.telemetry.sending(items)


async def _driver(connection: Any) -> Any:
    """The aiosqlite or asyncpg connection under what the caller has."""
    if hasattr(connection, "sync_session"):  # SQLAlchemy's AsyncSession
        connection = await connection.connection()
    if hasattr(connection, "get_raw_connection"):
        await connection.exec_driver_sql("SELECT 1")  # SQLAlchemy sends BEGIN only when it must
        return (await connection.get_raw_connection()).driver_connection
    return connection
