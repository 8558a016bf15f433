"""Whatever the annotation and the value, it arrives as it was sent or is refused."""

import itertools
from collections import OrderedDict, deque
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy
from hypothesis import given, settings
from hypothesis import strategies as st

from asyncjobs import PREVIOUS, InvalidArguments, chain, run

from .kinds import (
    Box,
    Cat,
    Colour,
    Edit,
    Level,
    Lion,
    Meeting,
    Metres,
    Pair,
    Patch,
    Point,
    Row,
    Size,
    Sku,
    User,
    echo_of,
    observed,
)

TEXT = st.text(st.characters(exclude_categories=["Cs"]))
FLOATS = st.floats(allow_nan=False, allow_infinity=False)
ZONES = [None, UTC, timezone(timedelta(hours=-3)), ZoneInfo("Europe/Berlin")]
MOMENTS = st.datetimes(datetime(1950, 1, 1), datetime(2100, 1, 1), timezones=st.sampled_from(ZONES))
SMALL = st.integers(-100, 100)
CATS = st.builds(Cat, TEXT) | st.builds(Lion, TEXT, st.booleans())
PATCHES = st.fixed_dictionaries({}, optional={"name": st.none() | TEXT, "email": st.none()}).map(
    Patch.model_validate
)
KEYS = {
    int: st.integers() | st.just(Level.LOW) | SMALL.map(numpy.int64),
    str: TEXT | TEXT.map(Sku) | st.just(Size.SMALL),
    UUID: st.binary(min_size=16, max_size=16).map(lambda raw: UUID(bytes=raw)),
    date: st.dates(),
    Colour: st.sampled_from(Colour),
}
LEAVES = KEYS | {
    int: KEYS[int] | st.booleans(),
    bool: st.booleans() | st.booleans().map(numpy.bool_),
    float: FLOATS
    | SMALL
    | FLOATS.map(numpy.float64)
    | SMALL.map(numpy.float32)
    | SMALL.map(Metres),
    bytes: st.binary(),
    Decimal: st.decimals(allow_nan=False, allow_infinity=False),
    datetime: MOMENTS,
    timedelta: st.timedeltas(timedelta(-9999), timedelta(9999)),
    Path: TEXT.map(Path),
    Cat: CATS,
    Point: st.builds(Point, FLOATS, st.frozensets(TEXT)),
    Meeting: st.builds(Meeting, MOMENTS),
    Pair: st.builds(Pair, CATS, SMALL),
    Row: st.builds(dict, seen=MOMENTS, colour=st.sampled_from(Colour)),
    Patch: PATCHES,
    Edit: st.builds(lambda **given: Edit(**given), patch=PATCHES, due=MOMENTS, blob=st.binary()),
}


def _around(inner):
    """Pairs of an annotation and a strategy for its values, made of such pairs."""
    keys = st.sampled_from(list(KEYS.items()))
    return st.one_of(
        inner.map(lambda a: (list[a[0]], st.lists(a[1], max_size=3))),
        inner.map(lambda a: (Sequence[a[0]], st.tuples(a[1]) | st.tuples(a[1]).map(deque))),
        inner.map(lambda a: (Mapping[str, a[0]], st.builds(OrderedDict, b=a[1], a=a[1]))),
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


def there_and_back(annotation, value):
    echo = echo_of(annotation, f"round trip {next(_numbers)}")
    return run(chain(echo(value), echo(PREVIOUS)), key="digested")


@settings(max_examples=80)
@given(TYPED, st.data())
def test_a_value_of_the_annotated_type_arrives_as_it_was_sent(typed, data):
    annotation, values = typed
    value = data.draw(values)
    arrived = there_and_back(annotation, value)
    assert observed(arrived) == observed(value)


@settings(max_examples=120)
@given(TYPED, TYPED, st.booleans(), st.data())
def test_in_any_union_a_value_arrives_as_it_was_sent_or_is_refused(one, other, with_model, data):
    annotation = one[0] | other[0] | (User if with_model else None)
    value = data.draw(one[1] | other[1] | st.floats() | st.integers() | TEXT)
    try:
        arrived = there_and_back(annotation, value)
    except InvalidArguments as error:
        assert "argument 'value'" in str(error)
    else:
        assert observed(arrived) == observed(value)
