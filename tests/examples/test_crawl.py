import runpy
import subprocess
import sys
from collections import Counter

import pytest

from ..support.waiting import DEADLINE, until
from ..support.workers import ROOT

SCRIPT, PAGES, PER_SECOND, AT_ONCE = ROOT / "examples/crawl.py", 40, 20, 2


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def site():
    with runpy.run_path(str(SCRIPT))["DemoSite"](0, PAGES) as site:
        yield site
        site.shutdown()


async def test_each_page_is_fetched_once_and_politely_through_a_kill(site, tmp_path):
    command = [sys.executable, SCRIPT, site.url, "--per-second", str(PER_SECOND)]
    with subprocess.Popen(command, cwd=tmp_path) as first:
        try:
            await until(lambda: len(site.requests) > 10)
        finally:
            first.kill()
    assert len(site.requests) < PAGES
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=DEADLINE)

    assert sorted(done.stdout.splitlines()) == sorted(
        [f"302 {site.url} ", f"404 {site.url}gone "]
        + [f"200 {site.url}page/{number} Page {number}" for number in range(PAGES)]
    ), done.stderr
    visits = [each for each in site.requests if each[1] != "/robots.txt"]
    fetched = Counter(path for _, path, status in visits if status != 429)
    assert len(fetched) == PAGES + 2
    assert fetched.total() - len(fetched) <= AT_ONCE  # those that the kill cut off

    # The rate bounds starts. A request arrives later than its start, but only two are under way.
    times = sorted(time for time, _, _ in visits)
    assert all(b - a >= 1 for a, b in zip(times, times[PER_SECOND + AT_ONCE :], strict=False))
    assert [status for _, _, status in visits].count(429) == 1
