"""What no public call shows: whether hidden rows are left in the store."""

from ..support.waiting import until


async def rows(runtime, table="nodes"):
    sql = f"SELECT count(*) FROM asyncjobs_{table}"
    return await runtime._access.client.read(lambda tx: tx.value(sql))


async def comes_down_to(runtime, count):
    async def is_there():
        return await rows(runtime) == count

    await until(is_there)
