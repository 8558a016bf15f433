import pytest

from asyncjobs import chain, end, flow, step, stop

from .support import do

A = do("a")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: flow(step("pack", A, next="driv"), step("drive", A)), "did you mean 'drive'"),
        (lambda: flow(step("pack", A, on={"X": "pakc"})), "did you mean 'pack'"),
        (lambda: flow(step("pack", A, next=stop("pac"))), "did you mean 'pack'"),
        (lambda: flow(step("a", A, next="a"), step("a", A)), "two steps named 'a'"),
        (lambda: flow(step("a", A), step("b", A)), "nothing leads to step 'b'"),
        (lambda: flow(step("a", chain(), next="b"), step("b", chain(), next="a")), "has no job"),
        (lambda: step("a", A, on={"failed": end()}), "did you mean 'FAILED'"),
        (lambda: step("a", A, next=end), r"write end\(\)"),
        (lambda: end("FAILED"), "kept for failures"),
    ],
)
def test_a_mistake_is_refused_when_the_flow_is_built(mistake, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mistake()
