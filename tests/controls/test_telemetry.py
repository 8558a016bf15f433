"""OpenTelemetry with the real SDK, always in other processes, as its providers are global."""

import json
import subprocess
import sys

import pytest

from ..support.workers import ROOT

APP = "tests.controls.traced"


@pytest.fixture
def spans(ledger, monkeypatch):
    monkeypatch.setenv("SPANS", ledger.path)
    return lambda start="": [
        span for span in map(json.loads, ledger.lines()) if span["name"].startswith(start)
    ]


def python(*arguments):
    return subprocess.check_output([sys.executable, *arguments], cwd=ROOT, text=True)


async def test_one_trace_follows_a_request_into_a_worker(db, workers, spans):
    worker = await workers.start(db, module=APP)
    python("-m", APP, "request", db)

    [request], [send], jobs = spans("request"), spans("send default"), spans("process")
    assert {span["context"]["trace_id"] for span in spans()} == {request["context"]["trace_id"]}
    assert (send["parent_id"], send["kind"]) == (request["context"]["span_id"], "SpanKind.PRODUCER")
    for span in jobs:
        assert span["parent_id"] == span["links"][0]["context"]["span_id"]
        assert span["parent_id"] == send["context"]["span_id"]
        assert (span["kind"], span["pid"]) == ("SpanKind.CONSUMER", worker.pid)
    names = [span["attributes"]["asyncjobs.job.name"] for span in jobs]
    assert names == ["fetch", "fetch", "fan_out", "store", "store"]
    assert [span["status"]["status_code"] for span in jobs[:2]] == ["ERROR", "UNSET"]
    assert jobs[0]["attributes"] == {
        "messaging.system": "asyncjobs",
        "messaging.operation.name": "process",
        "messaging.operation.type": "process",
        "messaging.destination.name": "default",
        "messaging.message.id": jobs[1]["attributes"]["messaging.message.id"],
        "asyncjobs.job.name": "fetch",
        "asyncjobs.job.attempt": 1,
        "error.type": "ValueError",
    }
    own = {span["parent_id"] for span in spans("for acme")}
    assert own == {span["context"]["span_id"] for span in spans("process disk")}
    assert "hunter2" not in json.dumps(spans())


def test_providers_that_are_set_after_the_start_get_spans_and_metrics(spans):
    output = python("-m", APP, "set_up_late", ":memory:")
    [scope] = json.loads(output)["resource_metrics"][0]["scope_metrics"]

    def total(name, queue="default"):
        [points] = [m["data"]["data_points"] for m in scope["metrics"] if m["name"] == name]
        points = [p for p in points if p["attributes"]["messaging.destination.name"] == queue]
        return sum(point.get("value", point.get("count")) for point in points)

    assert [span["name"] for span in spans()].count("process default") == 2
    assert total("messaging.client.sent.messages") == 1
    assert total("messaging.client.operation.duration") == total("asyncjobs.job.failures") == 1
    assert total("messaging.client.consumed.messages") == 2
    assert total("messaging.process.duration") == total("asyncjobs.job.wait") == 2
    assert total("asyncjobs.queue.depth", "disk") == 2
    assert total("asyncjobs.queue.delayed", "disk") == total("asyncjobs.queue.blocked", "disk") == 1
    assert total("asyncjobs.queue.oldest_wait", "disk") > 0
    assert "hunter2" not in output


def test_without_a_provider_nothing_of_it_is_imported():
    script = """
import sys, asyncjobs

@asyncjobs.job
async def work() -> None: ...

asyncjobs.run(work())
print(any(name.startswith("opentelemetry") for name in sys.modules))
from opentelemetry import metrics, trace
asyncjobs.run(work())
print("asyncjobs._runtime.otel" in sys.modules)
"""
    assert python("-c", script).split() == ["False", "False"]
