import pytest

from asyncjobs import PREVIOUS, InvalidPlan, batch, chain, end, fail, flow, step, stop

from .support import do


def test_plans_compare_and_hash_by_value():
    def variants():
        return [
            chain(do("a"), do("b")),
            chain(do("b"), do("a")),
            chain(do("a"), do("b"), name="named"),
            chain(do("a"), do("b")).options(delay=1),
            chain(do("a"), do("b")).then(do("c")),
            chain(do("a"), do("b")).catch(do("c")),
            batch([do("a"), do("b")]),
            batch((do("a"), do("b"))),
            batch([do("a"), do("b")], concurrency=1),
            batch([do("a"), do("b")], allow_failures=True),
            flow(step("a", do("a"))),
            flow(step("a", do("a"), next=stop())),
        ]

    assert variants() == variants()
    assert len({*variants(), *variants()}) == len(variants())


def test_options_and_callbacks_return_copies():
    plan = chain(do("a"))
    changed = plan.finally_(do("f")).catch(do("c")).then(do("t")).options(priority=1)
    assert plan == chain(do("a"))
    assert changed.callbacks == (("then", do("t")), ("catch", do("c")), ("finally", do("f")))


def test_plans_can_be_inspected():
    first, inner = chain(do("a"), batch([do("b", previous=PREVIOUS)])).members
    assert (first.job, first.args) == (do, ("a",))
    assert inner.members[0].kwargs == {"previous": PREVIOUS}
    assert flow(step("a", first)).members == (first,)


def test_a_repr_reads_like_the_code_and_stays_short():
    a = repr(do("a"))
    plan = batch([chain(do("a"), name="c")], concurrency=2).options(rerun=True).finally_(do("a"))
    assert repr(plan) == (
        f"batch([chain({a}, name='c')], concurrency=2).options(rerun=True).finally_({a})"
    )
    routed = flow(step("s", do("a"), next=end("X"), on={"FAILED": fail()}))
    assert repr(routed) == f"flow(step('s', {a}, next=end('X'), on={{'FAILED': fail()}}))"
    assert repr(batch([do("a")] * 1020)).endswith("... 1,000 more])")


def test_a_lazy_batch_compares_by_identity_and_flow_steps_refuse_it():
    lazy = batch(do(name) for name in "ab")
    assert lazy == lazy and lazy != batch(do(name) for name in "ab")
    with pytest.raises(InvalidPlan, match="use a job that returns the batch"):
        step("a", chain(lazy))


def test_plans_nest_a_hundred_deep_and_no_deeper():
    plan = do("a")
    for _ in range(100):
        plan = chain(plan)
    for deeper in chain, do("b").then, lambda plan: flow(step("a", plan)):
        with pytest.raises(InvalidPlan, match="at most 100 deep"):
            deeper(plan)


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        (lambda: chain(do), "call the job"),
        (lambda: chain([do("a")]), r"chain\(\*plans\)"),
        (lambda: chain(do.fn("a")), "put @job on"),
        (lambda: batch(do("a")), r"batch\(\[a, b\]\)"),
        (lambda: batch({"x": do("a")}), r"not a dict: write batch\(list\(plans.values"),
        (lambda: chain(do(name) for name in "ab"), r"chain\(\*plans\)"),
        (lambda: batch([], concurrency=0), "concurrency"),
        (lambda: chain().options(retries=1), "set it on the jobs inside"),
        (lambda: flow(do("a")), r'step\("name", plan\)'),
    ],
)
def test_a_mistake_is_refused_with_its_remedy(mistake, advice):
    with pytest.raises((TypeError, ValueError), match=advice):
        mistake()


def test_mermaid_draws_every_kind_of_plan():
    routed = flow(step("a", do("a"), next="b", on={"FAILED": stop()}), step("b", do("b")))
    plan = chain(batch([do("x"), do("y")], name="both"), routed).finally_(do("z"))
    assert [line.strip() for line in plan.to_mermaid().splitlines()] == [
        "flowchart TD",
        'subgraph n1 ["chain"]',
        'subgraph n2 ["both"]',
        'n3["do"]',
        'n4["do"]',
        "end",
        'subgraph n5 ["flow"]',
        'n6["a: do"]',
        'n7["b: do"]',
        "n6 --> n7",
        'n8(["stop()"])',
        'n6 -->|"FAILED"| n8',
        "end",
        "n2 --> n5",
        "end",
        'n9["do"]',
        "n1 -.->|finally| n9",
    ]


def test_mermaid_keeps_names_as_text_and_neither_reads_nor_lists_a_long_batch():
    assert '["#34;#93;#60;b#62;"]' in chain(name='"]<b>').to_mermaid()
    assert "950 more" in batch([do("a")] * 1000).to_mermaid()
    members = (do(name) for name in "ab")
    assert "read at dispatch" in batch(members).to_mermaid()
    assert len(list(members)) == 2
