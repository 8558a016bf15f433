import pytest

from .jobs import events, gates


@pytest.fixture(autouse=True)
def fresh_events():
    events.clear()
    gates.clear()
    yield
    for gate in list(gates.values()):
        gate.set()  # no thread outlasts its test
