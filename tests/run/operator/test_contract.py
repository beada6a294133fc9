"""The checks between host and kernel that need no compiler."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.readings import read

from tilewright.run.operator.contract import decisions
from tilewright.run.operator.contract.arguments import TILING, WORKSPACE, places_of
from tilewright.run.operator.contract.data import DataContract
from tilewright.run.operator.contract.prototype import attribute_faults, operand_faults
from tilewright.run.operator.definition import Operand, _Notes, _operands
from tilewright.run.operator.tiling import Tiling, field_values
from tilewright.source.lexing import code_of
from tilewright.source.sources import Sources

X, Y = (Operand(name, "required", (0,), (2,)) for name in "xy")
SAVED = "struct Saved { uint32_t rows; float scale; uint64_t total; uint16_t dims[4]; };"


def sources_of(text):
    return Sources((), {Path("k.cpp"): code_of(text.encode())})


def as_own(fields, used):
    return f"struct Own {{ {fields} }};\n auto* own = (Own*)tiling; use(own->{used});"


SIGNATURES = [
    ("x y workspace tiling", "use(tiling);", [], (WORKSPACE, TILING)),
    ("a b c d", "", [], (WORKSPACE, TILING)),
    ("x y workspace", "", [], (WORKSPACE,)),
    ("x y tiling", "", [], (WORKSPACE,)),
    ("x y tiling", "(void)tiling; { int tiling = 0; use(tiling); }", [], (WORKSPACE,)),
    ("x y tiling", "use(tiling);", ["contract.tiling_place"], (TILING,)),
    ("x y tilingGm workspace", "use(tilingGm);", ["contract.tiling_place"], (TILING, WORKSPACE)),
    ("y x workspace tiling", "", ["contract.order"], (WORKSPACE, TILING)),
    ("x tiling", "use(tiling);", ["contract.parameters"], None),
    ("x y z workspace tiling", "", ["contract.parameters"], None),
]
BEYOND = "uint32_t extra = ((uint32_t*)tiling)[6];"
READS = [
    ("auto rows = *(uint32_t*)tiling; float factor = ((float*)tiling)[1];", None),
    ("uint32_t total = ((uint32_t*)tiling)[2];", None),
    ("uint32_t bits = ((uint32_t*)tiling)[1];", None),
    ("uint32_t scale = ((uint32_t*)tiling)[1];", "contract.other_type"),
    ("uint64_t rows = *(uint64_t*)tiling;", "contract.other_type"),
    ("uint32_t total_ = ((uint32_t*)tiling)[1];", "contract.other_field"),
    ("uint32_t rows = *reinterpret_cast<uint32_t*>(tiling + 2 * sizeof(float));", "contract.other_field"),
    ("GlobalTensor<int> g; g.SetGlobalBuffer((int*)tiling); int n = g.GetValue(6);", "contract.too_short"),
    (BEYOND, "contract.too_short"),
    (f"if (TILING_KEY_IS(1)) {{}} else if (TILING_KEY_IS(0)) {{ {BEYOND} }}", "contract.too_short"),
    (f"if (TILING_KEY_IS(1)) {{ {BEYOND} }}", None),
    (f"if (*tiling) {{ {BEYOND} }}", None),
    ("if (TILING_KEY_IS(1)) Beyond(tiling);", None),
    ("Beyond(tiling);", "contract.too_short"),
    ("Beyond(other);", None),
    ("auto* p = (uint32_t*)tiling; p += 2; uint32_t total = *p;", None),
    ("tiling = tiling + 8; uint32_t total = *(uint32_t*)tiling;", None),
    (as_own("int32_t rows; float scale;", "scale"), None),
    (as_own("float scale; int32_t rows;", "rows"), "contract.other_field"),
    (as_own("uint64_t a[2]; int dims[2];", "dims"), "contract.other_type"),
    (as_own("int32_t rows; int64_t unused[9];", "rows"), None),
    (as_own("int32_t rows; int64_t a[9], n;", "rows") + "struct { int n; } myTiling; use(myTiling.n);", None),
]


@cache
def reading():
    """A struct that a row begins with stands before its kernel."""
    text = f"{SAVED} template <class T> void use(T); void Beyond(GM_ADDR tiling) {{ {BEYOND} }}\n"
    for index, (parameters, body, _, _) in enumerate(SIGNATURES):
        declared = ", ".join(f"GM_ADDR {name}" for name in parameters.split())
        text += f"__global__ void signature{index}({declared}) {{ {body} }}\n"
    for index, (row, _) in enumerate(READS):
        struct, _, body = row.rpartition("\n")
        kernel = f"__global__ void k(GM_ADDR other, GM_ADDR tiling) {{ {body} }}"
        text += f"namespace n{index} {{ {struct} {kernel} }}\n"
    return read(text)


def kernel_named(name):
    return next(each for each in reading().kernels if each.entry.qualified_name == name)


@pytest.mark.parametrize("index", range(len(SIGNATURES)))
def test_the_parameters_are_inputs_outputs_workspace_tiling(index):
    places = places_of(kernel_named(f"signature{index}"), SimpleNamespace(operands=(X, Y), outputs=(Y,)))
    assert ([fault.kind for fault in places.faults], places.tail) == SIGNATURES[index][2:]


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("if (TILING_KEY_IS(1UL)) {} else if (TILING_KEY_LIST(0x10, 3)) {}", [1, 16, 3]),
        ("constexpr uint64_t kBig = 100;\n#define BIG (kBig)\nif (TILING_KEY_IS(BIG)) {}", [100]),
        ("// TILING_KEY_IS(1)", None),
        ("#if TILING_KEY_VAR == 3\n#elif TILING_KEY_IS(1)\n#endif", [3, 1]),
        ("#if TILING_KEY_VAR > 3\n#elif TILING_KEY_IS(1)\n#endif", None),
        ("if (TILING_KEY_IS(1)) {} else if (TILING_KEY_IS(BASE + 1)) {}", None),
        ("if (TILING_KEY_IS(1)) {} else if (TILING_KEY_IS(KEY_OF(2))) {}", None),
    ],
)
def test_the_kernels_keys_are_listed_only_if_all_are_certain(text, keys):
    found = decisions.keys_in_text(sources_of(text))
    assert (found and list(found)) == keys


@pytest.mark.parametrize(("index", "kind"), [(index, kind) for index, (_, kind) in enumerate(READS)])
def test_reads_of_the_data_are_compared_with_the_hosts_fields(index, kind):
    tiling = Tiling(b"\1" * 24, 24, reading().struct("Saved"), 1, 0, 0, False, {}, None, (), ())
    contract = DataContract(sources_of(SAVED), kernel_named(f"n{index}::k"), "tiling")
    reads = contract.struct_reads([], tiling.key, reading().struct)
    assert [fault.kind for fault in contract.faults(tiling, reads)] == [kind] * bool(kind)


def test_data_of_an_unknown_layout_is_shown_as_words():
    assert field_values(None, bytes([1, 0, 0, 0, 0, 1, 0, 0])) == {"words": [1, 256]}


@pytest.mark.parametrize(("needs_atomic", "kinds"), [(False, ["prototype.initial_value_off"]), (True, [])])
def test_an_initial_value_needs_set_need_atomic(needs_atomic, kinds):
    tiling = Tiling(
        b"", 0, None, 1, 0, 0, False, {"SetBlockDim": None}, None, (), (), needs_atomic=needs_atomic
    )
    definition = SimpleNamespace(outputs=[X, replace(Y, initial_values=(0.0,))])
    assert [fault.kind for fault in decisions.launch_faults(tiling, definition, None)] == kinds


FLOAT, HALF, INT32, INT64, BOOL = "0", "1", "3", "9", "12"


def operands_with(*notes):
    """Of an operator whose first input has two dtypes, which combine freely with the second's."""
    first = [["name", "x"], ["free_dtypes", FLOAT, HALF]]
    return _operands([_Notes(first), _Notes([["name", "y"], *notes])], {})


def test_the_last_initial_value_holds():
    _, y = operands_with(["dtypes", FLOAT], ["initial", "1"], ["initial", "2"])
    assert [y.initial_value(each) for each in range(2)] == [2, 2]


def test_a_list_of_initial_values_follows_the_operands_own_dtypes():
    _, y = operands_with(["free_dtypes", INT32, INT64], ["initial", "3", "9"])
    assert [y.initial_value(each) for each in range(4)] == list(y.dtype_codes)


@pytest.mark.parametrize(
    ("dtypes", "note", "kind"),
    [
        ([FLOAT, FLOAT, HALF], ["initial", "1", "1", "2"], ""),
        ([FLOAT, FLOAT, HALF], ["initial", "1", "2", "2"], "prototype.initial_values"),
        ([FLOAT, FLOAT, HALF], ["initial", "1", "1"], "prototype.initial_values"),
        ([INT32, INT64], ["value_depend", "2"], ""),
        ([BOOL], ["value_depend", "1"], ""),
        ([FLOAT], ["value_depend", "1"], ""),
        ([INT32], ["value_depend", "2"], "prototype.value_depend"),
        ([FLOAT, INT64], ["value_depend", "2"], "prototype.value_depend"),
        ([HALF], ["value_depend", "2"], "prototype.value_depend"),
    ],
)
def test_what_an_operand_must_fit_to_its_dtypes(dtypes, note, kind):
    definition = SimpleNamespace(operands=operands_with(["dtypes", *dtypes], note))
    assert [fault.kind for fault in operand_faults(definition, Sources((), {}))] == kind.split()


def test_an_attribute_may_not_be_named_like_a_keyword_of_python(tmp_path):
    (tmp_path / "host.cpp").write_text('Attr("lambd");\nAttr("lambda");')
    attributes = [SimpleNamespace(name=name) for name in ("lambd", "lambda")]
    definition = SimpleNamespace(prototype=SimpleNamespace(attributes=attributes))
    (fault,) = attribute_faults(definition, Sources((), {tmp_path / "host.cpp": b""}))
    assert (fault.kind, fault.facts, fault.site.line) == ("prototype.keyword", {"name": "lambda"}, 2)
