import asyncio

import pytest

from .promises.play import play


@pytest.mark.parametrize("first", range(0, 60, 20))
def test_plans_of_every_kind_keep_the_promises(first):
    for seed in range(first, first + 20):
        asyncio.run(play(seed, ":memory:"))


def test_they_do_so_on_each_store_with_two_workers(db):
    for seed in range(100, 105):
        asyncio.run(play(seed, db, workers=2))
