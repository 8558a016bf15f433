"""How far a worker claims ahead of jobs that are not quick, on a clock that the test moves."""

from types import SimpleNamespace

import pytest

from asyncjobs._worker import lookahead


@pytest.mark.parametrize(
    ("duration", "at_once", "latency", "ahead"),
    [
        (0.05, 100, 0.01, 40),  # as many as end during two transactions
        (0.05, 100, 0.1, 80),  # but never more than 40 ms' worth
        (0.05, 100, 0.001, 0),  # a near database leaves no slot empty for long
        (0.05, 4, 0.01, 0),
        (0.5, 1000, 0.01, 0),
    ],
)
def test_slower_jobs_are_claimed_ahead_only_to_bridge_transactions(
    monkeypatch, duration, at_once, latency, ahead
):
    now = 0.0
    monkeypatch.setattr(lookahead, "time", SimpleNamespace(monotonic=lambda: now))
    looking = lookahead.Lookahead()
    for _ in range(20):
        now += duration
        for _ in range(at_once):
            looking.note_finished(duration)
        looking.adapt(1000, latency)
    assert looking.count == pytest.approx(ahead, abs=1)
    looking.stop()
    looking.adapt(1000, latency)
    assert looking.count == 0
