"""Stands in for a warehouse, a payment provider and a courier. It logs what they are asked."""

import time
from pathlib import Path

LOG = Path("partners.log")
STRIKE = Path("courier-on-strike")
"""While this file exists, shipping fails."""


def request(action: str, key: str) -> None:
    time.sleep(0.3)
    if action == "ship" and STRIKE.exists():
        raise ConnectionError("the courier is on strike")
    with LOG.open("a") as log:
        log.write(f"{action} {key}\n")
