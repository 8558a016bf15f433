"""Jobs that note their starts, and end as a test has scripted."""

started = []
script = {}
"""For a name, what its next attempts raise."""


def act(name):
    started.append(name)
    if script.get(name):
        raise script[name].pop(0)
    return name
