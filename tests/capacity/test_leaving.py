from asyncjobs import Runtime, job


@job(ordered="account")
async def deliver(account: int) -> None: ...


async def test_a_worker_leaves_without_first_serving_every_gate(tmp_path, caplog):
    async with Runtime(db := tmp_path / "jobs.db", work=False) as client:
        handles = await client.dispatch_many([deliver(account) for account in range(8000)])
        async with Runtime(db):
            pass
        assert (await client.stats()).queues["default"].blocked > len(handles) / 2
    assert "outcomes_not_stored" not in caplog.text
