"""The logging set-ups that applications really have, each in a program of its own."""

import json

import pytest

from asyncjobs import Runtime, job

from ..support.scripts import finished

JOBS = """
import json, logging, logging.config, sys, threading, warnings
import asyncjobs

runtime = asyncjobs.Runtime("jobs.db")

def talk(where):
    asyncjobs.current().log.info("own_event", where=where, name="100%", lock=threading.Lock())
    asyncjobs.current().log.debug("too_quiet")
    logging.getLogger("shop").warning("library in %s, %r", where, threading.Lock)
    logging.getLogger("shop").debug("too_quiet")

@asyncjobs.job(name="in_thread")
def in_thread():
    talk("thread")
    more()

@asyncjobs.job(name="in_process", process=True)
def in_process():
    talk("process")
    more()

def more(): ...

def main():
    asyncjobs.run(asyncjobs.batch([in_thread(), in_process()], allow_failures=True))
"""

DICT_CONFIG = """
logging.config.dictConfig({
    "version": 1,
    "formatters": {"f": {"format": "mine %(message)s"}},
    "handlers": {"h": {"class": "logging.StreamHandler", "formatter": "f"}},
    "root": {"level": "INFO", "handlers": ["h"]},
})
"""
STRUCTLOG = """
import structlog
logging.basicConfig(level="INFO", format="mine %(message)s")
render = lambda _, __, e: " ".join([e.pop("event"), *(f"{k}={v!r}" for k, v in e.items())])
"""
ON_LOGGING = """
structlog.configure(
    [structlog.stdlib.filter_by_level, {}],
    logger_factory=structlog.stdlib.LoggerFactory(),
    wrapper_class=structlog.stdlib.{},
    cache_logger_on_first_use=True,
)
"""
SET_UPS = {
    "dictConfig": DICT_CONFIG,
    "AsyncBoundLogger": STRUCTLOG + ON_LOGGING.format("render", "AsyncBoundLogger"),
    "ProcessorFormatter": STRUCTLOG
    + ON_LOGGING.format("structlog.stdlib.ProcessorFormatter.wrap_for_formatter", "BoundLogger")
    + "logging.root.handlers[0].setFormatter("
    "structlog.stdlib.ProcessorFormatter(render, fmt='mine %(message)s'))",
    "filtering": STRUCTLOG + "structlog.configure([render, lambda _, __, line: 'mine ' + line], "
    "wrapper_class=structlog.make_filtering_bound_logger(logging.INFO))",
}


@pytest.fixture(autouse=True)
def in_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def in_main(code):
    return f"if __name__ == '__main__':\n    exec({code!r})\n"


@pytest.mark.parametrize(
    ("set_up", "is_on_import"),
    [
        ("dictConfig", True),
        ("dictConfig", False),
        ("AsyncBoundLogger", True),
        ("ProcessorFormatter", True),
        ("filtering", False),
    ],
)
async def test_each_event_reaches_the_applications_handler_once(tmp_path, set_up, is_on_import):
    code = SET_UPS[set_up] if is_on_import else in_main(SET_UPS[set_up])
    (tmp_path / "app.py").write_text(f"{JOBS}\n{code}\n{in_main('main()')}")
    script = await finished("app.py")
    lines = (script.out + script.err).splitlines()
    assert script.status == 0 and all(line.startswith("mine ") for line in lines), lines
    events = sorted(line.split()[1] for line in lines)
    assert events == ["job_completed"] * 2 + ["library"] * 2 + ["own_event"] * 2
    for where in "thread", "process":
        [own] = [line for line in lines if f"where='{where}'" in line]
        assert f"job='in_{where}'" in own and "name='100%'" in own


async def test_dictconfig_after_the_first_events_does_not_end_them(tmp_path):
    code = f"""
import logging.config, asyncjobs

@asyncjobs.job
def migrate():
    asyncjobs.current().log.warning("before")
    exec({DICT_CONFIG!r})
    raise OSError

asyncjobs.run(asyncjobs.batch([migrate()], allow_failures=True))
"""
    assert "mine job_failed" in (await finished("-c", code)).err


async def dispatch(*names):
    async with Runtime("jobs.db", work=False) as runtime:
        await runtime.dispatch_many([STAND_INS[name]() for name in names])


@job(name="in_thread")
def in_thread(): ...


@job(name="in_process")
def in_process(): ...


STAND_INS = {"thread": in_thread, "process": in_process}

EVERY_WAY = """
def more():
    import structlog
    structlog.get_logger().info("from_structlog", n=1)
    logging.warning("from the root", extra={"n": 2})
    warnings.warn(asyncjobs.current().name)
    try:
        1 / 0
    except ZeroDivisionError:
        asyncjobs.current().log.exception("caught")
"""


async def test_under_work_a_process_job_logs_json_as_a_thread_does(start, tmp_path):
    (tmp_path / "app.py").write_text(JOBS + EVERY_WAY)
    await dispatch("thread", "process")
    options = "--stop-when-empty", "--concurrency=1", "--log-format=json"
    worker = start("work", "app.py", *options, cwd=tmp_path)
    assert (await worker.result())[:2] == (0, "")
    events = worker.events()[1:-1]
    assert len(events) == 14
    for where, some in ("thread", events[:7]), ("process", events[7:]):
        own, library, structured, root, warning, caught, completed = some
        assert (own["event"], own["job"], own["name"]) == ("own_event", f"in_{where}", "100%")
        assert (library["logger"], library["level"]) == ("shop", "warning")
        assert library["event"].startswith(f"library in {where}, <")
        assert (structured["event"], structured["n"], root["n"]) == ("from_structlog", 1, 2)
        assert f"UserWarning: in_{where}" in warning["event"]
        assert "    1 / 0\n    ~~^~~\nZeroDivisionError" in caught["exception"]
        assert completed["event"] == "job_completed"


SENTRY = """
import sentry_sdk

class Printed(sentry_sdk.transport.Transport):
    def capture_envelope(self, envelope):
        if event := envelope.get_event():
            print(json.dumps(event), flush=True)

sentry_sdk.init("http://key@sentry.invalid/1", transport=Printed, **OPTIONS)

def parse():
    raise ValueError(asyncjobs.current().name)
"""
NO_MORE = "OPTIONS = {}"
QUICKER = "OPTIONS = dict(auto_enabling_integrations=False)"  # which import every framework
FROM_LOGS = """
from sentry_sdk.integrations.logging import LoggingIntegration
OPTIONS = dict(default_integrations=False, integrations=[LoggingIntegration(event_level=40)])
"""
FAILS = """
def more():
    parse()
"""
LOGS_AN_ERROR = """
def more():
    try:
        parse()
    except ValueError:
        logging.getLogger("shop").exception("cannot parse")
"""


@pytest.mark.parametrize(
    ("options", "more", "under"),
    [
        pytest.param(FROM_LOGS, LOGS_AN_ERROR, "work", id="a job's own error record"),
        pytest.param(NO_MORE, FAILS, "run", id="nothing else"),
        pytest.param(QUICKER, FAILS, "work", id="under work"),
        pytest.param(FROM_LOGS, FAILS, "run", id="also reporting from logs"),
    ],
)
async def test_sentry_gets_one_event_with_its_frames(start, tmp_path, options, more, under):
    (tmp_path / "app.py").write_text(JOBS + options + SENTRY + more + in_main("main()"))
    if under == "work":
        await dispatch("thread", "process")
        out = (await start("work", "app.py", "--stop-when-empty", cwd=tmp_path).result()).out
    else:
        out = (await finished("app.py")).out
    errors = [json.loads(line)["exception"]["values"] for line in out.splitlines()]
    assert sorted(error["value"] for [error] in errors) == ["in_process", "in_thread"]
    for [error] in errors:
        frames = error["stacktrace"]["frames"]
        assert [frame["function"] for frame in frames[-2:]] == ["more", "parse"]
        assert error["type"] == "ValueError" and "raise ValueError" in frames[-1]["context_line"]
