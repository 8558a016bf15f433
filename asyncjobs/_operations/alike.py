"""Many independent jobs without options, which is the commonest load.

The rules look at one of them, the model, and the others get the same change without being loaded.
"""

from collections.abc import Sequence

from .._rules.attempts import Report, apply_report
from .._rules.node import CLAIMED, ENDED
from .._stores.base import Tx
from .nodes import changed_columns, stored_columns
from .workspace import Workspace

_WORTH_A_MODEL = 16

# All that the rules go by when such a job completes.
_DECISIVE = ("stage", "claim", "state")


def is_plain_completion(report: Report) -> bool:
    return (
        report.is_plain
        and report.job == report.root
        and report.what == "completed"
        and report.exit_status is None
        and report.progress is None
        and not (report.continuation or report.added)
    )


async def complete_alike(reports: Sequence[Report], tx: Tx) -> Sequence[Report]:
    """Record as many outcomes as one model serves for. Returns those that may be left."""
    plain = [report for report in reports if is_plain_completion(report)]
    if len(plain) < _WORTH_A_MODEL:
        return reports
    # Jobs that had been claimed before may have a past, so the model is one of the others.
    first_claim = min([report.claim for report in plain])
    results = {report.job: report for report in plain if report.claim == first_claim}
    rest = [report for report in reports if results.get(report.job) is not report]
    if rest:
        await tx.lock({report.root for report in reports})

    ids, space = sorted(results), Workspace(tx)
    await space.lock(ids[:1])
    model = space.nodes.get(ids[0])
    if not model or model.stage != CLAIMED or model.claim != first_claim:
        return reports
    apply_report(space, model, results[model.id], iter(()))
    await space.run()
    assert model.stage == ENDED

    columns = {name: [*value] * len(ids) for name, value in changed_columns([model]).items()}
    columns["result"] = [results[id].result for id in ids]
    expected = stored_columns(model, _DECISIVE)
    count = await tx.update_matching("asyncjobs_nodes", ids, columns, expected)
    tx.news.changed = True
    tx.news.ended += ids
    # Some differ, as when one has been cancelled. A report that was recorded here does nothing.
    return rest if count == len(ids) else reports
