"""Each defect of register code is found, and its corrected version is not."""

import numpy as np
import pytest
from support.registers import LINES, drawn, line
from support.ub import blank

STORE_LOAD = "LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>();"
LOAD_STORE = "LocalMemBar<MemType::VEC_LOAD, MemType::VEC_STORE>();"
START = """RegTensor<float> a, b; RegTensor<uint32_t> i; MaskReg k; UnalignReg u; uint32_t n = 72;
    float *in = at(x), *out = at(z);"""


def defect(kind, code, wrong, right):
    """`code` has a place, $, for either version. x and z hold 72 floats: one register and a block."""
    both = code.replace("$", f"if (fixed) {{ {right} }} else {{ {wrong} }}")
    run = line(START + both, fixed=0, x=drawn("float", 72), t=drawn("float", 128), z=blank(72, "float"))
    return pytest.param(run, kind, id=f"{kind}: {wrong or 'without ' + right}"[:70])


LOOP = "for (int at = 0; at < 128; at += 64) { $ LoadAlign(a, in + at); StoreAlign(out + at, a, k); }"
SUM = "LoadAlign(a, in + 64); n = 8; $ Reg::ReduceSum(b, a, k); Store(out, b, 1); (void)z.GetValue(0);"
READ = "(void)z.GetValue(63);"
COUNTED = "Arange((RegTensor<int32_t>&)i, 0);"

DEFECTS = [
    defect("local.outside-buffer", "k = all();" + LOOP, "", "k = UpdateMask<float>(n);"),
    defect(
        "local.outside-buffer",
        LOOP,
        "k = UpdateMask<uint8_t>(n); k = CreateMask<half, MaskPattern::VL32>();",
        "k = UpdateMask<float>(n);",
    ),
    defect(
        "local.outside-buffer",
        "a = get(x); k = CreateMask<float, MaskPattern::VL4>(); $",
        "StoreAlign<float, StoreDist::DIST_INTLV_B32>(out, a, a, k);",
        "Interleave(a, b, a, a); StoreAlign(out, a, CreateMask<float, MaskPattern::VL8>());",
    ),
    defect(
        "register.load-after-store",
        "a = get(x); put(t, a); $ LoadAlign(b, at(t)); put(z, b);",
        "",
        STORE_LOAD,
    ),
    defect(
        "register.load-after-store",
        "a = get(x); put(t, a); $ LoadAlign(b, at(t)); put(z, b);",
        LOAD_STORE,
        "asc_mem_bar(VV_ALL);",
    ),
    defect(
        "register.store-after-load",
        "Duplicate(b, 0); LoadAlign(a, in); $ put(x, b); put(z, a);",
        STORE_LOAD,
        LOAD_STORE,
    ),
    defect(
        "register.store-after-store",
        "Duplicate(a, 1); Duplicate(b, 2); put(z, a); $ put(z, b);",
        "",
        "mem_bar(VST_VST);",
    ),
    defect(
        "undefined.scalar",
        "UpdateMask<float>(n); UpdateMask<float>(n); $ StoreAlign(out, get(x), UpdateMask<float>(n));" + READ,
        "",
        "n = 72;",
    ),
    defect(
        "undefined.scalar",
        "$ StoreAlign(out, get(x), k);" + READ,
        "k = UpdateMask<half>(n);",
        "k = UpdateMask<float>(n);",
    ),
    defect("undefined.scalar", "$ put(z, a);" + READ, "LoadAlign(a, in + 16);", "LoadAlign(a, in + 8);"),
    defect("undefined.scalar", SUM, "k = all();", "k = UpdateMask<float>(n);"),
    defect(
        "undefined.scalar",
        "$ Add(b, b, get(x), all()); put(z, b); (void)z.GetValue(5);",
        "",
        "Duplicate(b, 0);",
    ),
    defect("undefined.scalar", "$ Gather(a, in, i, all());", "", COUNTED),
    defect(
        "local.misaligned",
        "$",
        "LoadAlign(a, in + 1);",
        "LoadAlign<float, LoadDist::DIST_BRC_B32>(a, in + 1);",
    ),
    defect("local.misaligned", "a = get(x); $", "StoreAlign(out + 2, a, all());", "Store(out + 2, a);"),
    defect("register.not-prepared", "$ LoadUnAlign(a, u, in + 1);", "", "LoadUnAlignPre(u, in + 1);"),
    defect(
        "register.not-prepared",
        "LoadUnAlignPre(u, in + 1); $ LoadUnAlign(a, u, in + 9);",
        "",
        "LoadUnAlignPre(u, in + 9);",
    ),
    defect("register.held-back", "StoreUnAlign(out, get(x), u, 11); $", "", "StoreUnAlignPost(out, u, 0);"),
    defect(
        "local.outside-buffer",
        COUNTED + "$ Gather(a, in, i, all());",
        "Adds(i, i, 9, all());",
        "Adds(i, i, 8, all());",
    ),
    defect(
        "register.repeated-index",
        COUNTED + "$ Scatter(out, get(x), i, all());",
        "ShiftRights(i, i, 1, all());",
        "",
    ),
    defect(
        "register.merging",
        "a = get(x); $",
        "Mul<float, MaskMergeMode::MERGING>(a, a, a, all());",
        "Mul(a, a, a, all());",
    ),
    defect("chip.type", "auto c = get<bfloat16_t>(x); $", "Exp(c, c, all());", "Add(c, c, c, all());"),
    defect(
        "vector.pair",
        "RegTensor<int8_t> c; RegTensor<half> h; $",
        "Cast(c, get(x), all());",
        "Cast(h, get(x), all()); Cast(c, h, all());",
    ),
    defect(
        "cast.mode",
        "vector_f8e4m3 c; $",
        "vcvt(c, get(x), all(), ROUND_F);",
        "vcvt(c, get(x), all(), ROUND_R);",
    ),
    defect("parameter.rule", "$", "LocalMemBar<MemType::VEC_LOAD, MemType::VEC_LOAD>();", STORE_LOAD),
    defect(
        "unsupported", "auto c = get<complex64>(x); RegTensor<float> r; $", "Abs(r, c, all());", "put(z, c);"
    ),
]


@pytest.mark.parametrize(("run", "kind"), DEFECTS)
def test_a_defect_is_found_and_its_corrected_version_is_not(run, kind):
    assert set(run.run(fixed=0).kinds) == {kind}
    assert run.run(fixed=1).kinds == []


ORDERED = {
    "in place": "LoadAlign(a, in); Adds(b, a, 1, all()); put(x, b);",
    "same register": "LoadAlign(a, in); Adds(a, a, 1, all()); StoreAlign(in, a, all());" * 2,
    "in place through copies": """for (int turn = 0; turn < 2; ++turn) {
        asc_loadalign(a, in); b = a; asc_add(b, b, b, all()); asc_storealign(in, b, all()); }""",
    "raced lanes unused": "Duplicate(a, 1); Store(in + 8, a, 8); LoadAlign(b, in); Store(out, b, 8);",
    "same values twice": "Duplicate(a, 1); Duplicate(b, 1); put(z, a); put(z, b);",
    "a tail's mask cleans a comparison": """LoadAlign(a, in + 64); n = 8;
        Compares<float, CMPMODE::LT>(k, a, 9, all());
        And(k, k, UpdateMask<float>(n), all()); StoreAlign(out + 64, a, k);""",
}


@pytest.mark.parametrize(
    "run",
    [
        pytest.param(line(START + code, x=drawn("float", 72), z=blank(72, "float")), id=name)
        for name, code in ORDERED.items()
    ],
)
def test_sound_code_needs_no_barrier(run):
    assert run.run().kinds == []


TWO_FUNCTIONS = LINES.add(
    "copy_register(at(t), at(x), 0); asc_vf_call<copy_register>(at(z), at(t), 1);",
    x=drawn("float"),
    t=blank(64, "float"),
    z=blank(64, "float"),
)


def test_vector_functions_follow_each_other_with_no_barrier():
    ran = TWO_FUNCTIONS.run()
    assert ran.kinds == [] and (ran["z"] == ran["x"]).all()


TAIL = line(
    """RegTensor<float> sum, part; Duplicate(sum, 0); uint32_t n = count;
    for (int i = 0; i < 128; i += 64) {
        MaskReg k = UpdateMask<float>(n); LoadAlign(part, at(x) + i);
        if (merges) Add<float, MaskMergeMode::MERGING>(sum, sum, part, k); else Add(sum, sum, part, k);
    }
    put(z, sum); put(seen, part);""",
    merges=0,
    count=72,
    x=np.ones(72, "float32"),
    z=blank(64, "float"),
    seen=blank(64, "float"),
)


def test_a_tail_that_zeroes_loses_the_partial_sums():
    assert (TAIL.run()["z"].sum(), TAIL.run(merges=1)["z"].sum()) == (16, 72)


def test_lanes_past_a_tensor_are_undefined_and_quiet():
    ran = TAIL.run()
    assert ran.kinds == [] and ran.undefined("seen").tolist() == [False] * 8 + [True] * 56


def test_a_count_that_is_used_up_enables_nothing():
    assert TAIL.run(count=0)["z"].sum() == 0


TWICE = LINES.add(
    """struct { uint32_t count = 5; } kernel; RegTensor<float> ones;
    const auto fill = [&](float* to, uint32_t n) { StoreAlign(to, ones, UpdateMask<float>(n)); };
    for (int row = 0; row < 2; ++row) __VEC_SCOPE__ {
        Duplicate(ones, 1);
        StoreAlign(at(z) + 16 * row, ones, UpdateMask<float>(kernel.count));
        StoreAlign(at(z) + 16 * row + 8, ones, UpdateMask<float>(kernel.count));
        fill(at(z) + 32 + 8 * row, 2);
    }""",
    z=np.zeros(48, "float32"),
)


def test_a_count_is_used_up_only_inside_its_vector_function():
    assert TWICE.run()["z"].reshape(6, 8).sum(1).tolist() == [5, 0, 5, 0, 2, 2]
