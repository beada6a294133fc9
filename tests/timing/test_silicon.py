"""The kernels of benchmarks/silicon compute what they claim, and the quick rows match the chip."""

import runpy
from dataclasses import replace
from pathlib import Path

import pytest

ROWS = {
    row.id: row
    for row in runpy.run_path(Path(__file__).parents[2] / "benchmarks/silicon/rows.py")["read_rows"]()
}
SMALL_PRODUCT = {"m": 256, "n": 768, "k": 1024, "single_m": 128, "single_n": 512}
WINDOWS = (
    "np.lib.stride_tricks.sliding_window_view(np.pad(x, [(0,0), (0,0), (1,1), (1,1), (0,0)]), (3,3), (2,3))"
)


@pytest.mark.parametrize(
    ("name", "blocks", "sizes", "reference"),
    [
        ("add0", 1, {"m": 3, "n": 2048}, "x + y"),
        ("add6", 2, {"m": 13, "n": 8192}, "x + y"),
        ("nd2nz145", 4, {"m": 320, "n": 512, "column_bands": 2}, "x.reshape(m, -1, 16).swapaxes(0, 1)"),
        ("mmad1", 4, SMALL_PRODUCT, "a @ b.T"),
        (
            "conv512",
            2,
            {"batch": 2, "height": 4, "channels": 32, "filters": 256, "single_m": 384, "single_n": 256},
            f"np.einsum('nchwkrs,crsfgk->nfhwg', {WINDOWS}, w.reshape(2, 3, 3, 16, 16, 16), optimize=True)",
        ),
    ],
)
def test_a_kernel_is_right(cli, name, blocks, sizes, reference):
    row = replace(ROWS[name], block_dim=blocks, arguments=ROWS[name].arguments | sizes)
    answer = cli("profile", *row.words(), "--ref", reference, "--json").json
    assert (answer["status"], answer["compared"], answer["findings"]) == ("ok", "reference", [])
    assert answer["launches"][0]["predicted_us"] > max(answer["launches"][0]["busy_us"].values())


@pytest.mark.parametrize("name", ["bank2", "bank4", "bank5", "add3", "add6", "copy_l1_6", "copy_l1_7"])
def test_a_row_is_within_a_tenth_of_the_chip(cli, name):
    row = ROWS[name]
    (launch,) = cli(*row.profile_words(), "--json").json["launches"]
    assert launch["loop_us" if row.is_loop else "predicted_us"] == pytest.approx(row.measured_us, rel=0.1)
    if "vec" in row.busy_us:
        assert launch["busy_us"]["vec"] == pytest.approx(row.busy_us["vec"], rel=0.02)
