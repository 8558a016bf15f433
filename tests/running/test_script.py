import asyncio
import signal
import threading
from pathlib import Path

import pytest

import asyncjobs
from asyncjobs import InvalidState, batch

from ..support.scripts import Script, finished
from ..support.system import INTERRUPTED, ask_to_stop
from ..support.waiting import listed, until
from .jobs import note, one_loop, one_store

PROGRAM = Path(__file__).with_name("program.py")


async def press_ctrl_c_until_it_ends(script):
    """Signals that are sent close together arrive as one."""

    async def has_ended():
        ask_to_stop(script.process, signal.SIGINT)
        await asyncio.sleep(0.3)
        return script.process.poll() is not None

    await until(has_ended)
    return await script.end()


def test_run_returns_the_result_in_any_thread_and_leaves_signals_as_they_were(capfd):
    handlers = signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM)
    results = [asyncjobs.run(batch([note("a")]), concurrency=1)]
    thread = threading.Thread(target=lambda: results.append(asyncjobs.run(note("b"))))
    thread.start()
    thread.join()
    assert results == [["a"], "b"] and capfd.readouterr() == ("", "")
    assert handlers == (signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM))


@one_loop
async def test_run_inside_a_loop_says_what_to_write():
    with pytest.raises(InvalidState, match=r"await runtime\.run"):
        asyncjobs.run(note("a"))


@one_loop
async def test_progress_is_drawn_on_a_terminal_and_text_stays_text(ledger):
    with Script(PROGRAM, "plain", ledger.path, terminal=True) as script:
        for text in "errand", "[/printed]", "waits", " 75%", r"[red]half\x1b[2J":
            await script.draws(text)
        Path(f"{ledger.path}.work").touch()
        assert (await script.end(), script.out) == (0, "the result\n")
    assert b"completed" in script.drawn and b"\x1b[2J" not in script.drawn
    assert script.drawn.rindex(b"\x1b[?25h") > script.drawn.rindex(b"\x1b[?25l")  # the cursor


@one_loop
async def test_a_failure_shows_the_jobs_traceback(ledger):
    script = await finished(PROGRAM, "failing", ledger.path)
    assert script.status == 1 and ledger.lines() == ["first", "tidied after failed"]
    assert 'raise ValueError("no good")' in script.err and "asyncio/" not in script.err


@one_loop
@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, INTERRUPTED), (signal.SIGTERM, 143)]
)
async def test_a_signal_cancels_the_plan_and_runs_its_finally(ledger, number, status):
    with Script(PROGRAM, "plain", ledger.path) as script:
        await ledger.has("work began")
        ask_to_stop(script.process, number)
        assert (await script.end(), script.out) == (status, "")
    assert ledger.lines()[-1] == "tidied after cancelled" and "asyncio/" not in script.err


@one_loop
async def test_a_second_ctrl_c_gives_up_the_finally(ledger):
    with Script(PROGRAM, "slow finally", ledger.path) as script:
        await ledger.has("work began")
        script.press_ctrl_c()
        await ledger.has("finally began")
        script.press_ctrl_c()
        assert await script.end() == INTERRUPTED


@one_loop
@pytest.mark.parametrize("scene", ["thread", "blocking"])
async def test_ctrl_c_gets_out_of_a_job_that_cannot_be_cancelled(ledger, scene):
    with Script(PROGRAM, scene, ledger.path) as script:
        await ledger.has("work began")
        assert await press_ctrl_c_until_it_ends(script) == INTERRUPTED
    assert "job_failed" not in script.err


@one_loop
async def test_with_a_db_and_a_key_ctrl_c_leaves_the_work_for_the_next_run(db, ledger):
    command = PROGRAM, "plain", ledger.path, db, "nightly"
    with Script(*command) as script:
        await ledger.has("work began")
        script.press_ctrl_c()
        assert await script.end() == INTERRUPTED
    assert ledger.lines() == ["first", "work began"]

    Path(f"{ledger.path}.work").touch()
    resumed, repeated = await finished(*command), await finished(*command)
    assert resumed.out == repeated.out == "the result\n"
    assert ledger.lines()[2:] == ["work began", "tidied after completed"]
    assert resumed.err == "" and "stored_result_returned" in repeated.err


@one_loop
@one_store
async def test_a_keyboard_interrupt_inside_a_job_ends_the_program_and_not_the_job(
    db, client, ledger
):
    with Script(PROGRAM, "server", ledger.path, db) as script:
        await ledger.has("work began")
        assert await press_ctrl_c_until_it_ends(script) == INTERRUPTED
    [left] = await listed(client.find())
    assert (left.status, left.attempt, left.error) == ("pending", 1, None)
    assert "never retrieved" not in script.err


@one_loop
@one_store
async def test_a_program_whose_loop_stops_with_the_runtime_open_still_ends(db, ledger):
    with Script(PROGRAM, "bare loop", ledger.path, db) as script:
        await ledger.has("work began")
        script.press_ctrl_c()
        assert await script.end() == INTERRUPTED
