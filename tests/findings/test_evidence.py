"""Verdicts that depend on more than one line: a later launch, a barrier, a limit of a check, a sample."""

from pathlib import Path

import numpy as np
import pytest
from support.kernels import Kernels

import tilewright as tw

SOURCE = Path(__file__).with_name("evidence.cpp")
ATOMIC, COUNTER, MASK = range(3)
NO_RESET, SOC_STATE, PIPE = range(3)
OWN_PART, GARBAGE, ATOMIC_SUM, NEIGHBOURS = range(4)
X = np.ones(256, np.float32)


@pytest.fixture(scope="module")
def kernels():
    return Kernels(SOURCE)


def kinds(outcome):
    return [fault.kind for fault in outcome.faults]


def graded(findings):
    return [(each.severity, each.code) for each in findings]


@pytest.mark.parametrize(
    ("mode", "kind"),
    [(ATOMIC, "atomic.inherited"), (COUNTER, "mask.counter-inherited"), (MASK, "mask.inherited")],
)
def test_a_mode_left_behind_is_an_error_only_in_the_launch_that_it_harms(kernels, mode, kind):
    y = np.zeros(128, np.float32)
    assert all(each.severity == "warning" for each in kernels.findings("leaves", mode))
    (fault,) = kernels.launch("follows", y, NO_RESET).faults
    assert (fault.kind, fault.site.function, fault.other.function) == (kind, "follows", "leaves")
    assert graded(kernels.findings("follows", y, NO_RESET)) == [("error", "bad-parameter")]
    for reset in (SOC_STATE, PIPE):
        kernels.launch("leaves", mode)
        assert kernels.findings("follows", y, reset) == []
        assert kernels.findings("follows", y, NO_RESET) == []


@pytest.mark.parametrize(
    ("kernel", "register"), [("saturates", "saturation"), ("rounds_factors", "hf32"), ("pads", "padding")]
)
def test_a_register_left_set_is_named_where_a_later_launch_relies_on_it(kernels, kernel, register):
    def inherited(sets, changes):
        return {kind for kind in kinds(kernels.launch(kernel, sets, changes)) if "inherited" in kind}

    assert inherited(True, True) == set()
    assert inherited(False, False) == {f"register.{register}-inherited"}
    assert inherited(True, False) == inherited(False, False) == set()


def test_more_mixed_blocks_than_cores_need_a_barrier_to_fail(kernels):
    y = np.zeros((60, 16), np.int32)
    assert graded(kernels.findings("mixed", y, False, blocks=30)) == [("warning", "bad-parameter")]
    assert y[:, 0].tolist() == list(range(60))
    assert ("error", "deadlock") in graded(kernels.findings("mixed", y, True, blocks=30))


@pytest.mark.parametrize(("trims", "status"), [(1, "ok"), (0, "failed")])
def test_the_nan_fill_does_not_hide_a_use_of_a_masks_spare_bits(cli, trims, status):
    tensors = ("--input=x=float32[256]:=1", "--output=y=float32[1]", f"--attr=trims={trims}", "--block-dim=1")
    ended = cli("run", SOURCE, "--kernel=positives", *tensors, "--ref=x[:61].sum(keepdims=True)", "--json")
    assert ended.json["status"] == status


@pytest.mark.parametrize(
    ("tiles", "loads", "expected"),
    [(1000, True, ["pipe.gm-race"]), (20_000, True, ["limit.copy-log"]), (20_000, False, [])],
)
def test_a_race_with_an_old_copy_is_found_or_the_search_says_that_it_gave_up(kernels, tiles, loads, expected):
    assert kinds(kernels.launch("reads_back", X, np.zeros(tiles * 8, np.float32), tiles, loads)) == expected


@pytest.mark.parametrize(("everywhere", "status"), [(False, "ok"), (True, "inconclusive")])
def test_a_full_log_is_inconclusive_only_where_cores_may_meet(everywhere, status):
    # 4,096 blocks leave each core room for 256 entries.
    with tw.load(SOURCE, kernel="scatters") as kernel:
        result = kernel.launch(
            X, np.zeros(4096 * 1024, np.float32), 600, everywhere, block_dim=4096, check=False
        )
    assert (result.status, result.findings) == (status, ())


@pytest.mark.parametrize(
    ("share", "output", "reference", "status"),
    [
        (OWN_PART, "[32]", "x[:32]", "ok"),
        (OWN_PART, "[32]", "2 * x[:32]", "failed"),
        (GARBAGE, "[32]", "x[:32]", "failed"),
        (ATOMIC_SUM, "[8]:=0", "4 * x[:8]", "inconclusive"),
        (NEIGHBOURS, "[32]", "x[:32]", "inconclusive"),
    ],
)
def test_a_sample_is_blamed_only_for_its_own_work(cli, share, output, reference, status):
    tensors = ("--input=x=float32[256]:=1", f"--output=y=float32{output}", f"--attr=share={share}")
    command = ("run", SOURCE, "--kernel=shares", *tensors, "--block-dim=4", f"--ref={reference}", "--json")
    assert cli(*command, "--blocks=0,last").json["status"] == status
    assert cli(*command).json["status"] == ("ok" if status == "inconclusive" else status)
