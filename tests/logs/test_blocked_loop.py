import threading

from asyncjobs import Runtime, job
from asyncjobs._worker import watchdog


@job
def crunch() -> None: ...


async def test_a_def_whose_thread_is_slow_to_start_is_not_told_to_be_a_def(monkeypatch, caplog):
    logged, start = threading.Event(), threading.Thread.start
    monkeypatch.setattr(watchdog, "_TOO_LONG", 0)
    monkeypatch.setattr(caplog.handler, "filters", [lambda record: logged.set() or True])
    async with Runtime(":memory:") as runtime:
        with monkeypatch.context() as patch:
            patch.setattr(threading.Thread, "start", lambda it: logged.wait(20) and start(it))
            await runtime.run(crunch())
    assert "event_loop_blocked" in caplog.text and "process=True" in caplog.text
