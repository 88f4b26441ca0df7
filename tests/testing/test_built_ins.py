from tagtide.chain.registry import registry
from tagtide.testing import run_checks


def test_every_registered_stage_and_chain_keeps_the_contract():
    entries = [*registry().stages, *registry().chains]
    results = run_checks("tagtide", *{entry.origin.package for entry in entries})
    assert [result for result in results if result.failure] == []
    checked = {result.subject.partition(" (")[0] for result in results}
    assert checked == {f"{entry.kind} {entry.name}" for entry in entries}
