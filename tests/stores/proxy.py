"""A loopback proxy in front of a test's PostgreSQL, which fails as networks do."""

import asyncio
import contextlib

_COMMIT_OF_A_WRITE = b"INSERT INTO asyncjobs_receipts"


class Proxy:
    def __init__(self, postgres):
        self._port = postgres.port
        self.direct_url = postgres.new_schema()
        self._pairs = {}
        self.flowing = asyncio.Event()
        """Clear it, and all traffic stalls with no error."""
        self.flowing.set()
        self.refuses = False
        self.is_commit = lambda data: _COMMIT_OF_A_WRITE in data and b"COMMIT" in data
        self.on_commit = lambda: None
        """Says what befalls a write's COMMIT: None, "lost", "answer lost" or "held"."""
        self.held = asyncio.Queue()
        """For each COMMIT that is held, a function that delivers it after all."""

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        port = self._server.sockets[0].getsockname()[1]
        self.url = self.direct_url.replace(f":{self._port}/", f":{port}/") + "&sslmode=disable"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self.cut()
        self.flowing.set()
        await asyncio.gather(*self._pairs)

    def cut(self):
        for pair in self._pairs.values():
            for writer in pair:
                writer.transport.abort()

    async def _serve(self, from_client, to_client):
        pair = self._pairs[asyncio.current_task()] = [to_client]
        if self.refuses:
            return to_client.close()
        from_server, to_server = await asyncio.open_connection("127.0.0.1", self._port)
        pair.append(to_server)
        answers = asyncio.create_task(self._pass_answers(from_server, to_client))
        with contextlib.suppress(OSError):
            while data := await from_client.read(65536):
                await self.flowing.wait()
                fate = self.on_commit() if self.is_commit(data) else None
                if fate is not None:
                    to_client.transport.abort()
                if fate == "held":
                    self.held.put_nowait(lambda data=data: to_server.write(data))
                elif fate != "lost":
                    to_server.write(data)
                if fate in ("held", "answer lost"):
                    await answers
        to_server.close()
        to_client.close()
        return await answers

    async def _pass_answers(self, from_server, to_client):
        with contextlib.suppress(OSError):
            while (data := await from_server.read(65536)) and not to_client.is_closing():
                await self.flowing.wait()
                to_client.write(data)
        to_client.close()
