import copy

from asyncjobs import Failure, Runtime, batch, current, job

from ..support.ledger import record


@job
async def broken() -> None:
    raise OSError("disk full")


def check(ledger):
    record(ledger, f"noticed {bool(current().outcome.error)}")


@job
def in_thread(ledger: str) -> None:
    check(ledger)


@job(process=True)
def in_process(ledger: str) -> None:
    check(ledger)


@job
async def echo(failure: Failure) -> str:
    return failure.message


async def test_an_error_is_true_and_a_failure_in_place_of_a_result_is_false(ledger):
    async with Runtime(":memory:") as runtime:
        members = [broken().catch(each(ledger.path)) for each in (in_thread, in_process)]
        handle = await runtime.dispatch(members[0])
        final, [attempt, *_] = await handle.wait(), await handle.history()
        results = await runtime.run(batch(members[1:], allow_failures=True))
        assert await runtime.run(echo(final.error)) == "disk full"
    assert final.error and attempt.error and copy.deepcopy(final).error
    assert ledger.lines() == ["noticed True"] * 2
    assert not results[0] and results == [final.error] and type(final.error) is Failure
    assert final.to_dict()["error"].keys() == {"type", "message", "traceback", "job"}
