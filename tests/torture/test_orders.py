import asyncio
import contextlib
from collections import Counter
from random import Random

import pytest

from asyncjobs import Runtime

from . import ledger
from .checker import Checker
from .fleet import Fleet
from .order_checks import check_orders
from .orders import Orders
from .sabotage import ORDER_SABOTAGE


async def kinds_of_problems(folder, sabotage, seed):
    folder.mkdir()
    db = str(folder / "jobs.db")
    with ledger.collecting(folder) as pipe:
        async with Runtime(db, work=False) as client:
            orders = Orders(client, Random(seed), Counter())
            with contextlib.closing(Fleet(db, pipe, 1, sabotage, durability="process")):
                await orders.keep_busy(0, patience=30)
    lines = ledger.read(folder)
    problems, _ = check_orders(orders.all, Checker(lines, {}, {}, set(), {}).runs, lines)
    return {problem.partition(":")[0] for problem in problems}


@pytest.mark.parametrize("sabotage", ORDER_SABOTAGE, ids=lambda sabotage: sabotage.__name__)
def test_the_checks_find_a_runtime_that_is_broken_on_purpose(sabotage, tmp_path):
    # In one round, every cancel may come too late to show anything.
    rounds = (kinds_of_problems(tmp_path / str(seed), sabotage, seed) for seed in range(1, 6))
    assert any(ORDER_SABOTAGE[sabotage] in asyncio.run(each) for each in rounds)
