"""Projects from msopgen descriptions."""

import json

import numpy as np
import pytest
from support.refusals import refused

import tilewright as tw
from tilewright.generate.importers.msopgen import read_description
from tilewright.generate.names import operator_name

X = {"name": "x", "param_type": "required", "format": ["ND", "ND"], "type": ["fp16", "int64"]}
DESCRIPTION = {
    "op": "MyOP",
    "input_desc": [
        {"name": "bias", "param_type": "optional", "format": "ND", "type": "float"},
        X,
        {"name": "lambda", "type": ["bool"]},
        {"name": "others", "param_type": "dynamic", "type": ["fp16", "int64"]},
    ],
    "output_desc": [{**X, "name": "y"}, {"name": "default", "type": ["int8", "double"]}],
    "attr": [
        {"name": "y", "param_type": "required", "type": "int"},
        {"name": "eps", "param_type": "optional", "type": "float", "default_value": "1e-5"},
        {"name": "keep", "param_type": "optional", "type": "bool", "default_value": "true"},
        {"name": "mode", "param_type": "optional", "type": "string", "default_value": 'é"\n#error'},
        {"name": "axes", "param_type": "optional", "type": "listInt", "default_value": "{1, -2}"},
    ],
}


def written(folder, document, encoding="utf-8"):
    (folder / "op.json").write_text(json.dumps(document, ensure_ascii=False, indent=1), encoding)
    return folder / "op.json"


def test_a_skeleton_has_the_whole_prototype_and_runs(tmp_path):
    source = written(tmp_path, [{"op": "Other"}, DESCRIPTION], "utf-16")
    project = tw.new("my_op", from_file=source, out=tmp_path / "op")
    assert project.name == "MyOP"
    assert project.attrs == {
        "y": 0,
        "eps": np.float32(1e-5),
        "keep": True,
        "mode": 'é"\n#error',
        "axes": [1, -2],
    }
    name = operator_name("my_op")
    assert read_description(project.path / "my_op.json", name) == read_description(source, name)
    inputs = {"x": "int64[N]"}
    result = tw.run_cases(
        project.path,
        inputs=inputs | {"lambda": "[N]", "others.0": "[N]"},
        dims={"N": 100_003},
        attrs={"y": 1},
    )
    assert (result.status, result.compared, list(result.findings)) == ("ok", "reference", [])


@pytest.mark.parametrize(
    ("change", "id"),
    [
        ({"op": None}, "generate.description.no_op"),
        ({"input_desc": [{**X, "name": 'x"); exit(1'}]}, "generate.description.name"),
        ({"input_desc": [X, X]}, "generate.description.repeated"),
        ({"input_desc": [{"name": "x"}]}, "generate.description.no_type"),
        ({"input_desc": [{**X, "type": ["fp16", "fp32", "int8"]}]}, "generate.description.lengths"),
        ({"input_desc": [{**X, "type": "fp17"}]}, "core.unknown_name"),
        ({"input_desc": []}, "generate.description.beyond"),
        ({"input_desc": {}}, "cases.wrong_json_type"),
        ({"attr": [{"name": "a", "type": "int", "default_value": "many"}]}, "cases.not_number_or_formula"),
    ],
)
def test_a_bad_description_is_named_and_nothing_is_written(tmp_path, change, id):
    with refused(id):
        tw.new("MyOP", from_file=written(tmp_path, DESCRIPTION | change), out=tmp_path / "op")
    assert not (tmp_path / "op").exists()


def test_a_binding_needs_plain_arguments_and_serves_projects_with_no_formula(tmp_path):
    with refused("generate.binding.prototype"):
        tw.new("MyOP", from_file=written(tmp_path, DESCRIPTION), torch=True, out=tmp_path / "op")
    plain = DESCRIPTION | {
        "input_desc": [X],
        "output_desc": [{**X, "name": "z"}],
        "attr": DESCRIPTION["attr"][:1],
    }
    requests = {
        "Tensor x, int y=0": {"from_file": written(tmp_path, plain)},
        "Tensor v, bool causal=False": {"kind": "attention"},
    }
    for number, (schema, request) in enumerate(requests.items()):
        folder = tw.new("MyOP", torch=True, out=tmp_path / str(number), **request).path / "torch_binding"
        assert f"{schema}) -> Tensor" in (folder / "binding.cpp").read_text()
