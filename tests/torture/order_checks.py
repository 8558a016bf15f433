"""What the ledger must say of each order."""

from collections import defaultdict

from .orders import EMITTED, MOST_DIVERGENCES, NOTHING

_GROGGY = 3.0
_UNDO = "!undo"


def check_orders(orders, runs, lines):
    """`runs` are the checker's, by plan. Returns problems, and how many orders met every check."""
    dead = {line.pid for line in lines if line.event in ("kill", "terminate")}
    times = defaultdict(list)
    for line in lines:
        times[line.event, line.subject].append(line.time)
    failovers = list(zip(times["lag", "-"], times["failover", "-"], strict=True))
    problems, judged = [], 0
    for order in orders:
        [began], ended = times["dispatch", order.tag], [*times["settled", order.tag], 1e99][0]
        is_exposed = any(lag < ended and began < over + _GROGGY for lag, over in failovers)
        found = []
        if order.final is None and not (order.is_lost and is_exposed):
            found.append(("lost", "is not stored") if order.is_lost else ("unfinished", "goes on"))
        if [entry.position for entry in order.output] != [*range(1, len(order.output) + 1)]:
            found.append(("output", "has a gap"))
        # A failover takes back what was seen, and a frozen worker runs steps out of their time.
        is_doubtful = is_exposed or any(run.is_doubtful for run in runs[order.tag])
        if order.divergences > MOST_DIVERGENCES:
            found.append(("replay", "goes on diverging, although its code is mended"))
        elif order.final and not (is_doubtful or order.has_crashed):
            found += _Story(order, runs[order.tag], dead).check()
            judged += 1
        problems += [f"{kind}: {order.tag} ({order.form}) {text}" for kind, text in found]
    return problems, judged


class _Story:
    def __init__(self, order, runs, dead):
        self._order, self._runs = order, runs
        passed_on = {run.previous for run in runs}
        # A worker that died may have taken a return with it.
        self._stored = {
            run.value
            for run in runs
            if run.how == "returned" and (run.pid not in dead or run.value in passed_on)
        }

    def check(self):
        return [*self._steps(), *self._signals(), *self._output(), *self._code()]

    def _named(self, name):
        return [run for run in self._runs if _name(run) == name]

    def _steps(self):
        standing, owed, undone, winner = {}, {}, set(), None
        for run in self._runs:
            name = _name(run)
            if name.endswith(_UNDO):
                name = name.removesuffix(_UNDO)
                if run.previous in undone:
                    yield "undo", f"had {name} undone twice"
                elif run.previous != (value := standing.pop(name, None) or owed.get(name)):
                    yield "undo", f"undid {run.previous}, and {name} had given {value}"
                if name != "charge" and standing.get("charge") in self._stored:
                    yield "undo", f"undid {name} before the charge"
                owed[name] = run.previous
                if run.value in self._stored:
                    undone.add(run.previous)
                if name == "reserve":
                    winner = None
                    for later in ("confirm", "ship"):
                        standing.pop(later, None)
                continue
            if standing.get(name) in self._stored:
                yield "repeat", f"ran {name} again, which had completed and was not undone"
            if name == "confirm" and run.previous != (winner := winner or run.previous):
                yield "race", "had two winners"
            if name == "ship" and not (
                standing.get("charge") == run.previous and {"reserve", "confirm"} <= {*standing}
            ):
                yield "saga", "shipped without a reservation and a charge that stand"
            if run.how == "returned":
                standing[name] = run.value
        kept = {standing.get("reserve"), standing.get("charge"), winner}
        for name in ("reserve", "left", "right", "charge"):
            may_stand = self._order.final.status == "completed" and standing.get(name) in kept
            if standing.get(name) in self._stored and not may_stand:
                yield "undo", f"is {self._order.final.status}, and {name} was never undone"
        if self._order.final.status == "completed" and "ship" not in standing:
            yield "saga", "completed without shipping"

    def _signals(self):
        expected = zip(("first", "second", "third"), [*self._order.answers, NOTHING], strict=True)
        for name, value in expected:
            if others := {run.previous for run in self._named(name)} - {value}:
                yield "signal", f"gave its {name} wait {others}, not {value}"

    def _output(self):
        order, indexes = self._order, defaultdict(list)
        if order.streamed != order.output[: len(order.streamed)]:
            yield "output", "streamed other entries than it has"
        for entry in order.output:
            indexes[entry.value[0]].append(entry.value[1])
        is_whole = all(indexes[value] == [*range(EMITTED)] for value in self._stored)
        if not is_whole or any(len(each) > len(set(each)) for each in indexes.values()):
            yield "output", "lacks or repeats what a step emitted"

    def _code(self):
        order, has_audit = self._order, bool(self._named("audit"))
        if order.form == "unguarded" and has_audit:
            yield "replay", "ran a step of code that did not fit it"
        # A worker with the old code rightly stops a run that has taken the new step.
        if order.divergences and order.form != "unguarded" and not has_audit:
            yield "replay", "diverged from code that fits it"
        is_cancelled = order.form == "tidy" and order.final.status == "cancelled"
        if is_cancelled and self._runs and not self._named("tidy"):
            yield "clean-up", "was cancelled, and did not tidy up"


def _name(run):
    return run.tag.partition(".")[2]
