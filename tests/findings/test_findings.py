from pathlib import Path

import pytest

from tilewright.core.errors import InputError, UnsupportedError
from tilewright.core.faults import CallSite, Fault
from tilewright.findings import CODES, Circumstances, grade, known_code
from tilewright.findings.explain import explanations
from tilewright.findings.grading import as_padding

ROOT = Path("/project")
COPY = CallSite("/project/op_kernel/add.cpp", 41, "CopyIn", "DataCopy")
ADD = CallSite("/project/op_kernel/add.cpp", 50, "Compute", "Add")
Z = {"name": "z", "bytes": 2000, "type": "half", "element_bytes": 2, "allocated_at": {}}
UNWRITTEN = Fault(
    "output.unwritten", COPY, facts={"allocation": Z, "runs": [[224, 250]], "run_count": 8, "bytes": 208}
)
TRUNCATED = Fault(
    "copy.truncated", COPY, facts={"asked": 125, "moved": 112, "bytes": 250, "type": "half", "per_block": 16}
)
OUTSIDE = {"allocation": Z, "verb": "reads", "low": 1900, "high": 2400, "view_end": 2000}
RACE = {
    "earlier_pipe": "MTE2",
    "earlier_wrote": True,
    "pipe": "V",
    "writes": False,
    "space": "UB",
    "offset": 0,
}
RACE |= {"auto_sync_would_order": False}


def graded(*faults, **circumstances):
    return [(each.severity, each.code) for each in grade(faults, Circumstances(ROOT, **circumstances))]


def test_a_cause_comes_before_its_consequence():
    assert graded(UNWRITTEN, TRUNCATED) == [("warning", "copy-truncated"), ("error", "output-unwritten")]


def test_a_finding_speaks_in_the_users_terms():
    (finding,) = grade([UNWRITTEN], Circumstances(ROOT))
    assert finding.message == "the kernel leaves 104 of the 1,000 elements of z unwritten"
    assert finding.why.startswith("missing: elements 112 to 124, and 7 more runs")
    assert (finding.file, finding.line) == ("op_kernel/add.cpp", 41)


def test_a_race_names_both_lines_and_the_missing_flag():
    (finding,) = grade([Fault("pipe.race", ADD, COPY, RACE)], Circumstances(ROOT))
    assert (finding.line, finding.related[0].location.line) == (50, 41)
    assert "SetFlag<HardEvent::MTE2_V> and WaitFlag<HardEvent::MTE2_V>" in finding.hint
    (finding,) = grade([Fault("pipe.race", ADD, ADD, RACE | {"earlier_pipe": "V"})], Circumstances(ROOT))
    assert "PipeBarrier<PIPE_V>()" in finding.hint


def test_a_hint_suits_the_call():
    product = CallSite("/project/op_kernel/add.cpp", 60, "Compute", "IterateAll")
    faults = [Fault("gm.outside", site, facts=OUTSIDE) for site in (COPY, product)]
    copied, multiplied = (each.hint for each in grade(faults, Circumstances(ROOT)))
    assert ("DataCopyPad" in copied, "DataCopyPad" in multiplied, "SetTail" in multiplied) == (
        True,
        False,
        True,
    )


@pytest.mark.parametrize(
    ("verb", "on_cube", "words"),
    [
        ("writes", False, "give each core"),
        ("reads", False, "put SyncAll"),
        ("reads", True, "after the first, call Cross"),
    ],
)
def test_a_race_between_cores_names_the_sync_that_suits_them(verb, on_cube, words):
    facts = OUTSIDE | {"core": 0, "verb": verb, "on_cube": False}
    facts |= {"other_core": 1, "other_verb": "writes", "other_on_cube": on_cube}
    (finding,) = grade([Fault("core.race", COPY, COPY, facts)], Circumstances(ROOT))
    assert finding.hint.startswith(words)


def test_repeats_in_several_launches_fold():
    repeats = [Fault(TRUNCATED.kind, COPY, None, TRUNCATED.facts, (core,), 3) for core in (4, 1)]
    (finding,) = grade(repeats, Circumstances(ROOT))
    assert (finding.count, finding.cores) == (6, (1, 4))


def test_what_is_harmless_is_at_most_a_warning():
    lacking = Fault("chip.type", ADD, facts={"architecture": "A2", "type": "bfloat16_t", "allowed": ["half"]})
    assert graded(UNWRITTEN, verified=True) == [("error", "output-unwritten")]
    assert graded(as_padding(UNWRITTEN)) == [("warning", "output-unwritten")]
    assert graded(lacking, verified=True) == [("error", "not-on-chip")]
    assert graded(lacking, rules_apply=False) == [("warning", "not-on-chip")]


def test_an_error_hides_a_warning_of_its_code_on_its_line():
    faults = (Fault(kind, COPY, facts=OUTSIDE) for kind in ("gm.outside-view", "gm.outside"))
    assert graded(*faults) == [("error", "gm-out-of-bounds")]


def test_limits_and_missing_features_are_no_findings():
    with pytest.raises(UnsupportedError, match=r"add\.cpp:50: Tilewright does not provide Conv3D"):
        graded(TRUNCATED, Fault("unsupported", ADD, facts={"what": "Conv3D"}))
    with pytest.raises(InputError, match="max_memory="):
        graded(Fault("limit.memory", facts={"bytes": 9, "limit": 8}))


def test_every_code_is_explained(cli):
    assert [each.code for each in explanations()] == sorted(CODES)
    assert "SetFlag<HardEvent::MTE2_V>" in cli("explain", "Pipe_Race").out
    assert cli("explain", "misaligned", "--json").json["code"] == known_code("misaligned")
    unknown = cli("explain", "pipe-rase")
    assert (unknown.exit_code, "did you mean 'pipe-race'" in unknown.err) == (2, True)


@pytest.mark.parametrize("rejected", [False, True])
def test_hf32_is_named_where_the_users_own_test_failed(rejected):
    found = grade([Fault("cube.hf32", ADD)], Circumstances(ROOT, rejected=rejected))
    assert [(each.severity, each.code) for each in found] == [("warning", "wrong-result")] * rejected
