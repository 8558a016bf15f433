import subprocess
import sys

import pytest

from ..support.workers import ROOT

FIRST_RUN = ["Packaging order A1", "Driving with parcel A1", "History:", "package completed"]


@pytest.fixture
def deliver(tmp_path):
    def run(*options):
        command = [sys.executable, ROOT / "examples/deliver_package.py", "A1", *options]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.stderr == ""
        return done.returncode, [" ".join(line.split()) for line in done.stdout.splitlines()]

    return run


@pytest.mark.parametrize(("ending", "status"), [("stop", "stopped"), ("fail", "failed")])
def test_the_next_run_resumes_at_the_drive(deliver, ending, status):
    lost = "drive failed (the driver got lost)"
    assert deliver("--if-lost", ending, "--lost") == (1, [*FIRST_RUN, lost, f"Order A1: {status}"])
    assert deliver("--if-lost", ending) == (
        0,
        [
            "Driving with parcel A1",
            "Handing over parcel A1",
            "History:",
            "package completed",
            lost,
            f"restart after it {status}",
            "drive completed",
            "give completed",
            "Order A1: completed",
        ],
    )


def test_end_abandons_the_drive_and_a_restart_is_refused(deliver):
    ending = ["drive abandoned (the driver got lost)", "Order A1: completed, and returned"]
    assert deliver("--if-lost", "end", "--lost") == (0, [*FIRST_RUN, *ending])
    _, [refusal, *rest] = deliver("--if-lost", "end")
    assert "cannot be restarted" in refusal
    assert rest == [*FIRST_RUN[2:], *ending]
