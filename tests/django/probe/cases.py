import asyncio
import contextlib
from datetime import timedelta
from unittest import skipUnless

from anyio.from_thread import start_blocking_portal
from asgiref.sync import async_to_sync, sync_to_async
from django.contrib.auth.models import User
from django.db import connection, connections, transaction
from django.tasks import exceptions, signals
from django.test import Client, TransactionTestCase, override_settings
from django.utils import timezone
from shop.models import Order

from asyncjobs import InvalidPlan, InvalidState, JobFailed, NotFound, batch
from asyncjobs.django import Backend, runtime

from . import jobs, tasks

on_postgres = skipUnless(connection.vendor == "postgresql", "SQLite has no sessions")


@contextlib.contextmanager
def working():
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(runtime):
        try:
            yield
        finally:
            portal.call(sync_to_async(connections.close_all))


def run(plan):
    return runtime.get_sync(runtime.dispatch_sync(plan)).result(30)


def finished(result):
    runtime.get_sync(result.id).wait(30)
    result.refresh()
    return result


class Transactions(TransactionTestCase):
    def test_a_dispatch_shares_the_fate_of_its_block(self):
        with transaction.atomic():
            Order.objects.create(email="a@example.com", quantity=1)
            kept = [runtime.dispatch_sync(jobs.count_in_thread()), tasks.echo.enqueue().id]
            kept += runtime.dispatch_many_sync([jobs.count_on_loop()])
            with contextlib.suppress(KeyError), transaction.atomic():
                lost = [runtime.dispatch_sync(jobs.count_in_thread()), tasks.echo.enqueue().id]
                lost += runtime.dispatch_many_sync([jobs.count_on_loop()])
                raise KeyError
            with self.assertRaises(NotFound):
                runtime.get_sync(kept[0])
        for id in lost:
            with self.assertRaises(NotFound):
                runtime.get_sync(id)
        with working():
            assert [runtime.get_sync(id).result(30) for id in kept] == [1, [[], {}], 1]

    def test_so_does_a_signal(self):
        handle = runtime.get_sync(runtime.dispatch_sync(jobs.counts_and_waits()))
        with contextlib.suppress(KeyError), transaction.atomic():
            handle.send(jobs.word, "lost")
            raise KeyError
        with transaction.atomic():
            handle.send(jobs.word, "kept")
        with working():
            assert handle.result(30) == "0 kept 0"

    def test_a_lazy_batch_reads_the_orm_but_only_outside_a_block(self):
        Order.objects.create(email="a@example.com", quantity=1)

        def lazy():
            return batch(jobs.count_on_loop() for _ in Order.objects.iterator())

        assert runtime.get_sync(runtime.dispatch_sync(lazy())).snapshot().total == 1
        with transaction.atomic(), self.assertRaises(InvalidPlan):
            runtime.dispatch_sync(lazy())

    def test_async_code_that_is_called_in_a_block_joins_it(self):
        async def dispatch():
            many = await runtime.dispatch_many([jobs.count_on_loop()])
            return [await runtime.dispatch(jobs.count_on_loop()), *many]

        with transaction.atomic():
            Order.objects.create(email="a@example.com", quantity=1)
            kept = async_to_sync(dispatch)()
            with contextlib.suppress(KeyError), transaction.atomic():
                lost = async_to_sync(dispatch)()
                raise KeyError
        for handle in lost:
            self.assertRaises(NotFound, runtime.get_sync, handle.id)
        assert {async_to_sync(handle.snapshot)().status for handle in kept} == {"pending"}


class AsyncViews(TransactionTestCase):
    """Under WSGI each has an event loop of its own, and the runtime is started on none."""

    def test_they_dispatch_steer_and_await(self):
        async def start():
            await Order.objects.acreate(email="a@example.com", quantity=1)
            lazy = batch(jobs.count_on_loop() async for _ in Order.objects.aiterator())
            [later] = await runtime.dispatch_many([jobs.count_on_loop().options(delay=3600)])
            await later.cancel()
            assert [each.id async for each in runtime.find("cancelled")] == [later.id]
            return await runtime.dispatch(lazy), await runtime.dispatch(jobs.counts_and_waits())

        async def finish():
            await (await runtime.get(waits.id)).send(jobs.word, "and")
            assert await waits == "1 and 1"
            [member] = [each async for each in counts.as_completed()]
            assert await member == 1 == len(await member.history())
            assert await runtime.run(jobs.count_in_thread()) == 1

        counts, waits = async_to_sync(start)()
        with working():
            asyncio.run(asyncio.wait_for(finish(), 30))

    async def test_they_store_schedules(self):
        await runtime.schedules.set("count", "@yearly", jobs.count_on_loop())
        assert await (await runtime.schedules.run_now("count")).cancel()
        assert [each.name async for each in runtime.schedules.find()] == ["count"]
        await runtime.schedules.delete("count")
        with self.assertRaisesRegex(InvalidState, "needs a worker"):
            await runtime.drain()


class Connections(TransactionTestCase):
    @on_postgres
    def test_they_are_few_and_closed(self):
        connection.close()
        with working():
            plans = [each() for each in (jobs.sessions, jobs.count_on_loop) * 20]
            assert max(run(batch(plans))) <= 3 + 1 + 2  # a session takes a moment to end
            assert any(run(jobs.sessions()) == 1 for _ in range(20))

    @on_postgres
    def test_kept_ones_are_renewed_after_the_server_has_dropped_them(self):
        def drop_them():
            with connection.cursor() as cursor:
                cursor.execute(
                    "SELECT count(pg_terminate_backend(pid, 5000)) FROM pg_stat_activity"
                    " WHERE datname = current_database() AND application_name = ''"
                    " AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
                )
                assert cursor.fetchone()[0] >= 1

        self.addCleanup(connection.settings_dict.update, dict(connection.settings_dict))
        connection.settings_dict.update(CONN_MAX_AGE=600, CONN_HEALTH_CHECKS=True)
        counts = jobs.count_in_thread(), jobs.count_on_loop()
        with working():
            assert list(map(run, counts)) == [0, 0]
            drop_them()
            connection.settings_dict.update(CONN_HEALTH_CHECKS=False)  # for the next ones
            assert list(map(run, counts)) == [0, 0]
            drop_them()
            for count in counts:
                self.assertRaises(JobFailed, run, count)  # as a request would
                assert run(count) == 0
            connection.settings_dict.update(CONN_MAX_AGE=0)
            drop_them()
            self.assertRaises(JobFailed, run, counts[0])  # so that the thread keeps none


class Tasks(TransactionTestCase):
    def test_a_result_and_the_three_signals(self):
        heard = []
        for name in ("enqueued", "started", "finished"):

            def hear(sender, task_result, name=name, **_):
                Order.objects.count()  # a receiver may use the ORM, also for an async task
                heard.append((task_result.id, name, sender, task_result.status))

            getattr(signals, f"task_{name}").connect(hear, weak=False)
            self.addCleanup(getattr(signals, f"task_{name}").disconnect, hear)
        plain = tasks.echo.using(queue_name="mail", priority=3).enqueue((1, "é"), n={1: None})
        asynchronous = async_to_sync(tasks.about.aenqueue)()
        assert tasks.echo.get_result(plain.id) == plain and plain.attempts == 0
        with working():
            assert finished(plain).return_value == [[[1, "é"]], {"n": {"1": None}}]
            assert finished(asynchronous).return_value == [1, asynchronous.id, "RUNNING"]
        assert plain.enqueued_at <= plain.started_at == plain.last_attempted_at <= plain.finished_at
        assert (plain.attempts, plain.errors) == (1, [])
        stages = ("enqueued", "READY"), ("started", "RUNNING"), ("finished", "SUCCESSFUL")
        for result in (plain, asynchronous):
            own = [rest for id, *rest in heard if id == result.id]
            assert own == [[name, Backend, status] for name, status in stages]

    def test_failures(self):
        cancelled = tasks.echo.enqueue()
        runtime.get_sync(cancelled.id).cancel()
        with (
            working(),
            self.assertLogs("django.tasks", "ERROR"),
            self.assertLogs("asyncjobs", "ERROR"),
        ):
            results = [finished(each.enqueue()) for each in (tasks.refuse, tasks.unstorable)]
        results.append(finished(cancelled))
        assert {each.status for each in results} == {"FAILED"}
        classes = [each.errors[0].exception_class for each in results]
        assert classes[:2] == [tasks.Refused, TypeError] and classes[2].__name__ == "JobCancelled"
        assert 'raise Refused("no")' in results[0].errors[0].traceback
        self.assertRaises(TypeError, tasks.echo.enqueue, object())

    def test_priority_and_deferring(self):
        later = timezone.now() + timedelta(hours=1)
        deferred = tasks.echo.using(run_after=later).enqueue("later")
        assert runtime.get_sync(deferred.id).snapshot().run_at == later
        assert tasks.echo.get_result(deferred.id).task.run_after == later
        with override_settings(USE_TZ=False):
            naive = tasks.echo.using(run_after=timezone.make_naive(later)).enqueue()
        assert runtime.get_sync(naive.id).snapshot().run_at == later
        results = [tasks.echo.using(priority=n).enqueue(n) for n in (-5, 0, 0, 0, 0, 9, 9, 9)]
        with working():
            began = {each.args[0]: finished(each).started_at for each in results}
        assert began[9] <= began[0] <= began[-5] and began[9] < began[-5]
        assert ("later",) not in tasks.ran

    def test_what_is_not_a_result_of_the_task(self):
        for id in ("", "nonsense", "1-00", runtime.dispatch_sync(jobs.count_on_loop())):
            self.assertRaises(exceptions.TaskResultDoesNotExist, tasks.echo.get_result, id)
        other = tasks.echo.enqueue().id
        self.assertRaises(exceptions.TaskResultMismatch, tasks.refuse.get_result, other)


class Dashboard(TransactionTestCase):
    def test_only_staff_see_and_steer_and_only_from_its_own_pages(self):
        id = runtime.dispatch_sync(jobs.count_on_loop().options(delay=3600))
        client, own_page = Client(enforce_csrf_checks=True), {"Sec-Fetch-Site": "same-origin"}
        page, cancel = f"/jobs/work/{id}", f"/jobs/work/{id}/cancel"
        assert client.get(page).url == f"/admin/login/?next={page}"
        assert client.post(cancel, headers=own_page).status_code == 302
        client.force_login(User.objects.create(username="customer"))
        with self.assertLogs("django.request"):
            assert client.get(page).status_code == 403
            assert client.post(cancel, headers=own_page).status_code == 403
            client.force_login(User.objects.create(username="staff", is_staff=True))
            assert client.post(cancel, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
        assert runtime.get_sync(id).snapshot().status == "pending"
        self.assertContains(client.get(page), "count_on_loop")
        self.assertContains(client.get("/jobs/"), "<code>manage.py asyncjobs work</code>")
        assert client.post(cancel, headers=own_page).status_code == 303
        assert runtime.get_sync(id).snapshot().status == "cancelled"

    def test_a_signal_is_sent_from_its_form(self):
        handle = runtime.get_sync(runtime.dispatch_sync(jobs.word.wait()))
        self.client.force_login(User.objects.create(username="staff", is_staff=True))
        form, own_page = {"name": "word", "value": "né & co"}, {"Sec-Fetch-Site": "same-origin"}
        sent = self.client.post(f"/jobs/work/{handle.id}/send", form, headers=own_page)
        assert sent.status_code == 303
        with working():
            assert handle.result(30) == "né & co"
