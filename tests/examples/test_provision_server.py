import re

import pytest

from ..support.scripts import finished
from ..support.workers import ROOT


@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_a_destroyed_server_is_deleted_and_a_failed_one_is_kept():
    script = await finished(ROOT / "examples/provision_server.py")
    assert (script.status, script.err) == (0, "")
    _, complete, destroy, fail = script.out.split("--- ")

    percentages = [int(each) for each in re.findall(r"(\d+)%", complete)]
    assert percentages == sorted(percentages) and percentages[-1] == 100
    assert any(each % 25 for each in percentages)  # from within a step
    assert "servers: {'web-1': 'ready'}" in complete

    story = [line for line in destroy.splitlines()[1:] if not line.startswith("[")]
    assert story[0] == "destroying web-1" and story[1].startswith("interrupted: ")
    assert story[2:4] == ["finally_ sees: cancelled", "afterwards: cancelled"]
    assert story[5:] == ["servers: {}", "tasks: {}"]

    assert fail.splitlines()[-4:] == [
        "afterwards: failed (ConnectionError: the package mirror does not answer)",
        "steps: 1 completed, 1 failed, 2 cancelled",
        "servers: {'web-1': 'failed'}",
        "tasks: {'web-1': {'create machine': 'done', 'install packages': 'failed'}}",
    ]
