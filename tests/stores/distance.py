"""A loopback proxy that puts a server at a distance, and counts the round trips to it."""

import contextlib
import queue
import socket
import threading
import time


class Distance:
    """Use as a context manager, and connect to its `port`. `delay` is in seconds, each way.

    It works in threads. To keep them from sharing the GIL with what is timed, give it a process.
    """

    def __init__(self, server_port, delay=0.0):
        self._server_port, self.delay = server_port, delay
        self._sockets, self._threads = [], []
        self.questions = []
        """For each round trip, the first bytes that the client sent."""

    @property
    def round_trips(self):
        return len(self.questions)

    def url(self, direct_url):
        return direct_url.replace(f":{self._server_port}/", f":{self.port}/")

    def __enter__(self):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._is_closing = False
        self._start(self._accept)
        return self

    def __exit__(self, *_):
        self._is_closing = True
        socket.create_connection(("127.0.0.1", self.port)).close()
        self._threads[0].join()
        for each in self._sockets:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
        for thread in self._threads:
            thread.join()
        for each in (self._listener, *self._sockets):
            each.close()

    def _start(self, target, *args):
        self._threads.append(thread := threading.Thread(target=target, args=args, daemon=True))
        thread.start()

    def _accept(self):
        while True:
            self._sockets.append(client := self._listener.accept()[0])
            if self._is_closing:
                return
            self._sockets.append(
                server := socket.create_connection(("127.0.0.1", self._server_port))
            )
            answered = threading.Event()
            answered.set()
            for source, sink in ((client, server), (server, client)):
                sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                in_flight = queue.SimpleQueue()
                self._start(self._receive, source, in_flight, answered, source is client)
                self._start(self._deliver, in_flight, sink)

    def _receive(self, source, in_flight, answered, is_client):
        with contextlib.suppress(OSError):
            while data := source.recv(256 * 1024):
                if not is_client:
                    answered.set()
                elif answered.is_set():
                    answered.clear()
                    self.questions.append(data[:200])
                in_flight.put((time.monotonic() + self.delay, data))
        in_flight.put(None)

    def _deliver(self, in_flight, sink):
        with contextlib.suppress(OSError):
            for due, data in iter(in_flight.get, None):
                if (left := due - time.monotonic()) > 0:
                    time.sleep(left)
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)
