"""Send a password-recovery mail, and keep trying for a few hours if the mail server is down.

    python examples/recovery_mail.py ada@example.com

It prints the mail, unless SMTP_HOST (and SMTP_PORT, 25 by default) name a server to send it to.
"""

import os
import secrets
import smtplib
import sys
from collections.abc import Callable
from datetime import timedelta
from email.message import EmailMessage

import asyncjobs
from asyncjobs import GiveUp, Inject, job

Sender = Callable[[EmailMessage], object]


def make_sender() -> Sender:
    return send_by_smtp if "SMTP_HOST" in os.environ else print


def send_by_smtp(message: EmailMessage) -> None:
    host, port = os.environ["SMTP_HOST"], int(os.environ.get("SMTP_PORT", 25))
    with smtplib.SMTP(host, port, timeout=30) as server:
        server.send_message(message)


@job(
    unique="address",  # asking twice sends one mail
    retries=3,
    backoff=[timedelta(minutes=5), timedelta(hours=1), timedelta(hours=4)],
)
def send_recovery_mail(address: str, *, send: Sender = Inject(make_sender)) -> None:
    # Made here, as arguments are stored. An application would also save its hash with the account.
    token = secrets.token_urlsafe()
    message = EmailMessage()
    message["From"], message["To"] = "accounts@example.com", address
    message["Subject"] = "Reset your password"
    message.set_content(f"Choose a new one here:\n\nhttps://example.com/reset/{token}")
    try:
        send(message)
    except smtplib.SMTPRecipientsRefused as error:
        if all(code >= 500 for code, _ in error.recipients.values()):
            raise GiveUp("the mail server knows no such address") from None
        raise


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: recovery_mail.py ADDRESS")
    asyncjobs.run(send_recovery_mail(sys.argv[1]))
