from django.db import connection
from shop.models import Order

from asyncjobs import Signal, job, workflow

word = Signal("word", str)


@job
def count_in_thread() -> int:
    return Order.objects.count()


@job
async def count_on_loop() -> int:
    return await Order.objects.acount()


@workflow
async def counts_and_waits() -> str:
    return f"{await count_on_loop()} {await word.wait()} {await count_in_thread()}"


@job(process=True)
def count_in_process() -> int:
    return Order.objects.count()


@job
def sessions() -> int:
    """The ORM's, on PostgreSQL."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_sleep(0.005)")
        cursor.execute(
            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
            " AND application_name = '' AND backend_type = 'client backend'"
        )
        return cursor.fetchone()[0]
