"""The prototype and the inference functions are held against each other and against the reference."""

import pytest
from support.api_projects import PROJECTS, line_marked

DECLARED = PROJECTS / "declared"
HOST = DECLARED / "op_host" / "declared.cpp"
RUN = ("run", DECLARED, "--input=x=uint32[4,16]", "--json")
DT_FLOAT, DT_UINT32 = 0, 8


@pytest.mark.parametrize(
    ("attrs", "reference", "wanted"),
    [
        ((), "x[:, :8]", []),
        ((), "x[:, :8].ravel()", []),
        (("rows=-1",), "x[:, :8]", []),
        (("rows=1",), "x[:, :8]", [("error", "shape")]),
        (("rows=8", "columns=4"), "x[:, :8]", [("error", "shape")]),
        (("columns=16",), "x[:, :8]", [("warning", "shape")]),
        ((f"type={DT_FLOAT}",), "x[:, :8]", [("error", "dtype")]),
        ((f"type={DT_UINT32}",), "x[:, :8]", [("warning", "dtype")]),
        (("rows=0",), "x[:, :8]", [("warning", None)]),
    ],
)
def test_inference_against_the_reference(cli, attrs, reference, wanted):
    report = cli(*RUN, "--ref", reference, *(f"--attr={each}" for each in attrs)).json
    assert [(each["severity"], each["line"]) for each in report["findings"]] == [
        (severity, mark and line_marked(HOST, mark)) for severity, mark in wanted
    ]
    assert report["outputs"][0]["matches"]


def test_lists_of_different_lengths(cli):
    (finding,) = cli(*RUN, "-DFORMATS={ge::FORMAT_ND}").json["findings"]
    assert (finding["code"], finding["severity"]) == ("tiling-mismatch", "error")
    assert finding["line"] == line_marked(HOST, "lists")


def test_a_short_list_beside_format_list_is_a_warning(cli):
    (finding,) = cli(*RUN, "-DFREE_FORMAT").json["findings"]
    assert (finding["code"], finding["severity"]) == ("tiling-mismatch", "warning")
