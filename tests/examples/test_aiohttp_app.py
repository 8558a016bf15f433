import pytest

from ..support.waiting import listed
from ..support.workers import ROOT
from ..web.support import events_of, server_process


@pytest.fixture
def anyio_backend():
    return "asyncio"


async def test_a_server_is_created_watched_and_destroyed_over_json(tmp_path):
    async with server_process(ROOT / "examples/aiohttp_app.py", cwd=tmp_path) as (_, http):
        assert (await http.post("/servers", json={"name": "../up"})).status_code == 422
        server = (await http.post("/servers", json={"name": "web-1"})).headers["location"]

        while (await http.get(server)).json()["progress"] <= 0.2:
            async with http.stream("GET", f"{server}/progress") as response:
                assert response.headers["content-type"].startswith("text/event-stream")
                await anext(events_of(response))
        assert (tmp_path / "machines/web-1").is_dir()

        async with http.stream("GET", f"{server}/progress") as response:
            events = events_of(response)
            first = await anext(events)
            assert first["total"] == 5 and first["progress"] > 0.2
            assert (await http.delete(server)).status_code == 204
            await listed(events)

        assert (await http.get(server)).status_code == 404
        assert list((tmp_path / "machines").iterdir()) == []
        assert "provision" not in (await http.get("/jobs/work")).text
