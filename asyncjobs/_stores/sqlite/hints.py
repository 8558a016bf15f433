"""Wake-ups between the processes that share a file: a byte in a datagram on loopback.

Every system has those, and a thread listens for them, so nothing is asked of the event loop. Each
runtime names its port in a locked file in the folder. A forged hint costs only a needless look.
"""

import contextlib
import os
import secrets
import selectors
import socket
import threading
import time
from collections.abc import Callable

from ..._base import system
from ..base import EVERYTHING
from .folder import Folder, HeldFile

_HOST = "127.0.0.1"
_LOOK_AROUND = 64  # someone has come or gone
_YIELD = 32
_LOOK_INTERVAL = 1.0
_MOST_AT_ONCE = 100


class Hints:
    def __init__(
        self, folder: Folder, on_hints: Callable[[int], None], on_reach: Callable[[bool], None]
    ) -> None:
        """`on_reach` is told whether hints reach every neighbour. Any thread may call either."""
        self._folder, self._on_hints, self._on_reach = folder, on_hints, on_reach
        self._loopback = str(system.loopback_id())
        self._ports: dict[str, int] = {}
        self._is_closing = False
        self.someone_waits = False
        """A neighbour has asked for a turn with the write lock."""
        with contextlib.ExitStack() as undo:
            self._socket = undo.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
            self._socket.bind((_HOST, 0))
            self._socket.setblocking(False)
            self._port = self._socket.getsockname()[1]
            self._selector = undo.enter_context(selectors.DefaultSelector())
            self._selector.register(self._socket, selectors.EVENT_READ)
            name = f"{self._loopback}-{self._port}-{secrets.token_hex(4)}.port"
            self._file = HeldFile(folder, name)
            undo.callback(self._file.remove)
            self._file.touch()
            self._look_around(greeting=_LOOK_AROUND)
            self._thread = threading.Thread(
                target=self._listen, name="asyncjobs-hints", daemon=True
            )
            self._thread.start()
            self._undo = undo.pop_all()

    def send(self, hints: int) -> None:
        """From any thread. It never raises, as it follows a commit."""
        for port in self._ports.values():
            self._send_to(port, hints)

    def ask_for_a_turn(self) -> None:
        self.send(_YIELD)

    def close(self) -> None:
        with self._undo:
            self._is_closing = True
            self._send_to(self._port, 0)
            self._thread.join()
            self._file.remove()
            self._look_around(greeting=EVERYTHING)
            self.send(_LOOK_AROUND)

    def _listen(self) -> None:
        next_look = time.monotonic() + _LOOK_INTERVAL
        while not self._is_closing:
            self._selector.select(_LOOK_INTERVAL)
            heard = self._receive()
            if heard & _YIELD:
                self.someone_waits = True
            if heard & EVERYTHING:
                self._on_hints(heard & EVERYTHING)
            if heard & _LOOK_AROUND or time.monotonic() > next_look:
                next_look = time.monotonic() + _LOOK_INTERVAL
                with contextlib.suppress(OSError):
                    self._file.touch()
                self._look_around(greeting=EVERYTHING)  # they missed what was sent since they came

    def _receive(self) -> int:
        heard = 0
        for _ in range(_MOST_AT_ONCE):
            try:
                heard |= int.from_bytes(self._socket.recv(1))
            except OSError:
                return heard
        return heard | EVERYTHING | _LOOK_AROUND  # with so many waiting, some may have been lost

    def _look_around(self, greeting: int) -> None:
        ports, reaches_all = {}, True
        with contextlib.suppress(OSError):
            for name in os.listdir(self._folder.path):
                if not name.endswith(".port") or name == self._file.name:
                    continue
                with contextlib.suppress(OSError, ValueError):
                    loopback, port, _ = name.split("-")
                    if self._folder.held_until(name) is None:
                        self._folder.remove(name)
                    elif loopback == self._loopback:
                        ports[name] = int(port) & 0xFFFF
                    else:
                        reaches_all = False
        known, self._ports = self._ports, ports
        for name in ports.keys() - known.keys():
            self._send_to(ports[name], greeting)
        self._on_reach(reaches_all)

    def _send_to(self, port: int, hints: int) -> None:
        with contextlib.suppress(OSError):
            self._socket.sendto(bytes([hints]), (_HOST, port))
