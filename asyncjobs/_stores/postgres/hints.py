"""Wake-ups through LISTEN and NOTIFY, on a connection of their own."""

import asyncio
import contextlib
import secrets
from collections.abc import Callable
from typing import Any

from ..base import EVERYTHING
from ..starvation import fair_timeout
from .address import Address
from .kept import KeptConnection

CHANNEL = "asyncjobs"

_IDLE_CHECK = 15.0
_PAUSE = 0.002  # after a NOTIFY, so that a stream of commits shares the next


class Hints:
    """NOTIFY serialises commits, so hints are sent after theirs, and several in one."""

    def __init__(self, address: Address, on_hints: Callable[[int], None]) -> None:
        self._address, self._on_hints = address, on_hints
        self._kept = KeptConnection(address)
        self._sender = secrets.token_hex(4)
        self._unsent = self._sending = 0
        self._is_cut_off = False
        self._wake = asyncio.Event()

    def send(self, hints: int) -> None:
        self._unsent |= hints
        self._wake.set()

    async def run(self) -> None:
        try:
            while True:
                try:
                    await self._serve()
                except Exception:  # polling goes on meanwhile, and reports an outage
                    self._kept.drop()
                    self._is_cut_off = True
                    self.send(self._sending)
                    await asyncio.sleep(0.25)
        finally:
            if self._sending:  # a polite goodbye would wait for the answer
                self._kept.drop()
            await self._kept.close()

    async def flush(self) -> None:
        """Send what is left, so that a program that dispatches and exits still wakes a worker."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(1):
                while (self._unsent or self._sending) and not self._is_cut_off:
                    await asyncio.sleep(0.001)

    async def _serve(self) -> None:
        connection = await self._kept.get()
        self._is_cut_off = False
        connection.add_termination_listener(lambda _: self._wake.set())
        if not self._address.is_pooled:
            await connection.add_listener(CHANNEL, self._receive)
            self._on_hints(EVERYTHING)  # whatever was said while nobody listened
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_IDLE_CHECK):
                    await self._wake.wait()
            self._wake.clear()
            self._sending, self._unsent = self._unsent, 0
            notify = f"NOTIFY {CHANNEL}, '{self._sending} {self._sender}'"
            if await self._kept.get() is not connection:
                raise ConnectionResetError("it was lost, or is to a former primary")
            async with fair_timeout(self._address.timeout):
                await connection.execute(notify if self._sending else "SELECT 1")
            self._sending = 0
            await asyncio.sleep(_PAUSE)

    def _receive(self, _connection: Any, _pid: int, _channel: str, payload: Any) -> None:
        hints, _, sender = str(payload).partition(" ")
        if sender != self._sender and hints.isdecimal():
            self._on_hints(int(hints) & EVERYTHING)
