"""Whatever the annotation and the value, it arrives equal or is refused."""

import itertools
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from uuid import UUID

from hypothesis import given, settings
from hypothesis import strategies as st

from asyncjobs import PREVIOUS, InvalidArguments, Runtime, chain

from .kinds import Box, Cat, Colour, Point, User, echo_of

TEXT = st.text(st.characters(exclude_categories=["Cs"]))
FLOATS = st.floats(allow_nan=False, allow_infinity=False)
KEYS = {
    int: st.integers(),
    str: TEXT,
    UUID: st.uuids(),
    date: st.dates(),
    Colour: st.sampled_from(Colour),
}
LEAVES = KEYS | {
    bool: st.booleans(),
    float: FLOATS,
    bytes: st.binary(),
    Decimal: st.decimals(allow_nan=False),
    datetime: st.datetimes(timezones=st.sampled_from([None, UTC])),
    timedelta: st.timedeltas(),
    Path: TEXT.map(Path),
    Cat: st.builds(Cat, TEXT),
    Point: st.builds(Point, FLOATS, st.frozensets(TEXT)),
}


def _around(inner):
    """Pairs of an annotation and a strategy for its values, made of such pairs."""
    keys = st.sampled_from(list(KEYS.items()))
    return st.one_of(
        inner.map(lambda a: (list[a[0]], st.lists(a[1], max_size=3))),
        inner.map(lambda a: (a[0] | None, st.none() | a[1])),
        inner.map(lambda a: (Box[a[0]], a[1].map(Box))),
        keys.map(lambda k: (set[k[0]], st.sets(k[1], max_size=2))),
        st.builds(lambda a, b: (tuple[a[0], b[0]], st.tuples(a[1], b[1])), inner, inner),
        st.builds(
            lambda k, a: (dict[k[0], a[0]], st.dictionaries(k[1], a[1], max_size=2)), keys, inner
        ),
    )


TYPED = st.recursive(st.sampled_from(list(LEAVES.items())), _around, max_leaves=5)
_numbers = itertools.count()


async def there_and_back(annotation, value):
    echo = echo_of(annotation, f"round trip {next(_numbers)}")
    plan = chain(echo(value), echo(PREVIOUS))
    async with Runtime(":memory:") as runtime:
        return await runtime.run(plan, key="digested")


@settings(max_examples=80)
@given(TYPED, st.data())
async def test_a_value_of_the_annotated_type_arrives_equal(typed, data):
    annotation, values = typed
    value = data.draw(values)
    arrived = await there_and_back(annotation, value)
    assert (arrived, type(arrived)) == (value, type(value))


@settings(max_examples=120)
@given(TYPED, TYPED, st.booleans(), st.data())
async def test_in_any_union_a_value_arrives_equal_or_is_refused(one, other, with_model, data):
    annotation = one[0] | other[0] | (User if with_model else None)
    value = data.draw(one[1] | other[1] | st.floats() | st.integers() | TEXT)
    try:
        arrived = await there_and_back(annotation, value)
    except InvalidArguments as error:
        assert "argument 'value'" in str(error)
    else:
        assert arrived == value or (type(value) in (list, tuple) and [*arrived] == [*value])
