import os
import smtplib
import subprocess
import sys
from datetime import timedelta

import pytest

from asyncjobs import JobFailed, Runtime
from asyncjobs.testing import Clock
from examples import recovery_mail
from examples.recovery_mail import make_sender, send_recovery_mail


async def test_it_retries_three_times_over_five_hours_and_then_fails_for_good(any_db):
    clock, tries = Clock(), []
    began = clock.now()

    def server_is_down(message):
        tries.append((clock.now() - began) / timedelta(minutes=1))
        raise ConnectionRefusedError

    async with Runtime(any_db, clock=clock) as runtime:
        runtime.overrides[make_sender] = lambda: server_is_down
        handle = await runtime.dispatch(send_recovery_mail("ada@example.com"))
        await clock.advance(timedelta(days=1))
        with pytest.raises(JobFailed, match="ConnectionRefusedError"):
            await handle
    assert tries == [0, 5, 65, 305]


async def test_an_unknown_address_is_not_tried_again(asyncjobs_runtime):
    def refuse(message):
        raise smtplib.SMTPRecipientsRefused({message["To"]: (550, b"no such user")})

    asyncjobs_runtime.overrides[make_sender] = lambda: refuse
    with pytest.raises(JobFailed, match="knows no such address") as raised:
        await asyncjobs_runtime.run(send_recovery_mail("nobody@example.com"))
    assert raised.value.snapshot.attempt == 1


def test_as_a_program_it_prints_the_mail():
    env = {name: value for name, value in os.environ.items() if name != "SMTP_HOST"}
    command = [sys.executable, recovery_mail.__file__, "ada@example.com"]
    mail = subprocess.check_output(command, env=env, text=True)
    assert "To: ada@example.com" in mail and "https://example.com/reset/" in mail
