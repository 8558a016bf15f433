"""An order's way from reservation to shipping, and the jobs that it is made of."""

import asyncio
from dataclasses import dataclass
from datetime import timedelta

import partners

from asyncjobs import PREVIOUS, GiveUp, Signal, current, job, workflow


@dataclass
class Order:
    item: str
    quantity: int


@dataclass
class Decision:
    ok: bool


approval = Signal("approval", Decision)


@workflow
async def fulfil(order: Order) -> str:
    # A job may run twice if it is killed, so partners get a key by which to tell.
    await reserve(order, new_key()).undo(release(PREVIOUS))

    current().emit({"text": "Waiting for approval", "question": new_key()})
    decision = await approval.wait(timeout=timedelta(days=3), default=Decision(ok=False))
    if not decision.ok:
        raise GiveUp("the order was refused")

    await charge(order, new_key()).undo(refund(PREVIOUS))
    return await ship(order, new_key())


def new_key() -> str:
    """The same on replay, and another when a step that was undone is taken again."""
    return str(current().uuid())


@job(retries=3)
async def reserve(order: Order, key: str) -> str:
    return await ask("reserve", key, f"Reserved {order.quantity} of {order.item}")


@job(retries=10)
async def release(reservation: str) -> None:
    await ask("release", reservation, "Released the reservation")


@job(retries=3)
async def charge(order: Order, key: str) -> str:
    return await ask("charge", key, f"Charged for {order.quantity} of {order.item}")


@job(retries=10)
async def refund(payment: str) -> None:
    await ask("refund", payment, "Refunded the payment")


@job
async def ship(order: Order, key: str) -> str:
    return await ask("ship", key, f"Shipped {order.quantity} of {order.item}")


async def ask(action: str, key: str, done: str) -> str:
    await asyncio.to_thread(partners.request, action, key)
    current().emit({"text": done})
    return key
