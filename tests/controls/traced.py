"""A traced application. It sets global providers, so it only ever runs in a process of its own."""

import asyncio
import json
import os
import sys

from opentelemetry import baggage, context, metrics, trace
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

from asyncjobs import PREVIOUS, Runtime, batch, chain, current, job

from ..support.ledger import record
from ..support.waiting import until


@job(name="fetch", retries=1, backoff=0)
async def fetch(secret: str) -> str:
    if current().attempt == 1:
        raise ValueError(secret)
    return secret


@job(name="store", queue="disk")
def store(secret: str) -> str:
    with trace.get_tracer("app").start_as_current_span(f"for {baggage.get_baggage('tenant')}"):
        return secret


@job(name="fan_out")
async def fan_out(secret: str):
    return batch([store(secret), store(secret)])


class _ToLedger:
    def write(self, span):
        record(os.environ["SPANS"], json.dumps(json.loads(span) | {"pid": os.getpid()}))

    def flush(self):
        pass


def prepare(runtime=None):
    provider = TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=_ToLedger())))
    trace.set_tracer_provider(provider)


async def request(db):
    prepare()
    context.attach(baggage.set_baggage("tenant", "acme"))
    async with Runtime(db, work=False) as runtime:
        with trace.get_tracer("app").start_as_current_span("request"):
            await runtime.run(chain(fetch("hunter2"), fan_out(PREVIOUS)))


async def set_up_late(db):
    async with Runtime(db) as runtime:
        await runtime.run(fetch("before"))
        await runtime.pause("disk")
        await runtime.dispatch_many([store("a"), store("b"), store("c").options(delay=60)])
        await (await runtime.dispatch(store("d"))).stop()
        prepare()
        metrics.set_meter_provider(MeterProvider([reader := InMemoryMetricReader()]))
        await runtime.run(fetch("hunter2"))
        await until(lambda: "asyncjobs.queue.depth" in reader.get_metrics_data().to_json())
        print(reader.get_metrics_data().to_json())


if __name__ == "__main__":
    asyncio.run(globals()[sys.argv[1]](sys.argv[2]))
