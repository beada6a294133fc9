"""The totals of whole graphs, against arithmetic."""

from dataclasses import replace
from itertools import pairwise

import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.chips import ARTICLE

import tilewright as tw
from tilewright.plan.importers.onnx_model import read_onnx

CHIP = replace(ARTICLE, rows=8, cols=8, burst_bytes=1)


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    """From ONNX's text form. An input whose name starts with w is a stored weight, without its values."""
    path = tmp_path_factory.mktemp("onnx") / "net.onnx"

    def save(inputs, body):
        model = onnx.parser.parse_model(
            f'<ir_version: 10, opset_import: ["": 23, "com.microsoft": 1]> net ({inputs}) => (y) {{ {body} }}'
        )
        for each in [each for each in model.graph.input if each.name.startswith("w")]:
            kind = each.type.tensor_type
            dims = [dim.dim_value for dim in kind.shape.dim]
            model.graph.initializer.add(name=each.name, dims=dims, data_type=kind.elem_type, data_location=1)
            model.graph.input.remove(each)
        path.write_bytes(model.SerializeToString())
        return path

    return save


BRANCHES = """y = If (c) <then_branch = t () => (a) { a = MatMul (x, w) },
                          else_branch = e () => (b) { h = MatMul (x, w) b = MatMul (h, w) }>"""


@pytest.mark.parametrize(
    ("inputs", "body", "macs"),
    [
        ("float[1,4,5,6,7] x, float[8,4,3,3,3] w", "y = Conv (x, w)", 3 * 4 * 5 * 8 * 4 * 27),
        ("float[2,4,5,6] x, float[4,3,4,4] w", "y = ConvTranspose <strides=[2,2]> (x, w)", 2 * 30 * 12 * 16),
        (
            "float[1,4,5,6] x, float[4,3,3,3] w",
            "y = ConvTranspose <strides=[2,2], group=2> (x, w)",
            30 * 12 * 9,
        ),
        ("float[2,3,5] x, float[2,7,5] z", 'y = Einsum <equation="...id,...jd"> (x, z)', 2 * 3 * 7 * 5),
        (
            "float[2,3] x, float[3,5] w, float[5,7] w2",
            'y = Einsum <equation="ab,bc,cd->ad"> (x, w, w2)',
            30 + 70,
        ),
        (
            "float[9,2,5] x, float[1,16,5] w, float[1,16,4] w2",
            "y = LSTM <hidden_size=4> (x, w, w2)",
            18 * 16 * 9,
        ),
        (
            "float[9,2,5] x, float[2,12,5] w, float[2,12,4] w2",
            'y = GRU <hidden_size=4, direction="bidirectional"> (x, w, w2)',
            18 * 24 * 9,
        ),
        ("float[2,4,3,8] q, float[2,2,5,8] k, float[2,2,5,6] v", "y = Attention (q, k, v)", 8 * 15 * 14),
        (
            "float[1,1,32] q, float[1,1,16] k, float[1,2,9,8] p",
            'y, a, b = Attention <q_num_heads=4, kv_num_heads=2> (q, k, k, "", p, p)',
            4 * 10 * 16,
        ),
        ("float[3,8] x, bool c, float[8,8] w", BRANCHES, 2 * 3 * 64),
        ("float[3,8] x, float[8,8] w", "c = Constant <value = bool {1}> () " + BRANCHES, 3 * 64),
        (
            "float[2,6,4] x, float[8,5] w",
            """s = Shape (x) two = Constant <value = int64[3] {1, 2, 1}> () d = Div (s, two)
               f = Constant <value = int64[3] {1, 1, 2}> () t = Mul (d, f)
               r = Reshape (x, t) y = MatMul (r, w)""",
            6 * 8 * 5,
        ),
    ],
)
def test_multiply_accumulates(graph, inputs, body, macs):
    model = tw.plan_model(graph(inputs, body), chip=CHIP, verify=True)
    assert (model.macs, model.status) == (macs, "ok")


@pytest.mark.parametrize(
    ("inputs", "body", "size"),
    [
        ("float16[64,32] w, float16[5,32,1] x", "y = MatMul (w, x)", 2 * (64 * 32 + 5 * 32 + 5 * 64)),
        (
            "float16[1,64] x, int4[64,10] w, float16[2,10] ws",
            "f = DequantizeLinear <axis=0, block_size=32> (w, ws) y = MatMul (x, f)",
            128 + 320 + 40 + 20,
        ),
        (
            "float16[1,64] x, uint8[10,2,16] w, float16[20] ws",
            "y = com.microsoft.MatMulNBits <K=64, N=10, bits=4, block_size=32> (x, w, ws)",
            128 + 320 + 40 + 20,
        ),
        (
            "int8[4,64] x, int8[64,10] w, float ws, int8 wz",
            """a = DequantizeLinear (x, ws) b = DequantizeLinear (w, ws) c = MatMul (a, b)
               y = QuantizeLinear (c, ws, wz)""",
            256 + 640 + 40 + 5,
        ),
        ("float[4,100] x, float[100] w", "a = Add (x, w) y = Relu (a)", 1600 + 400 + 1600),
        ("int64[1,3] x, float[1000,10] w", "y = Gather (w, x)", 24 + 120 + 120),
    ],
)
def test_each_tensor_moves_once_in_its_own_dtype(graph, inputs, body, size):
    assert tw.plan_model(graph(inputs, body), chip=CHIP, reuse="activations").dram_bytes == size


@pytest.mark.parametrize(
    ("inputs", "options", "macs"),
    [
        ('float[batch,1,8] x, float[batch,8,"past + 1"] z', {"batch": 2, "dims": {"past": 9}}, 2 * 80),
        ("float[seq,batch,8] x, float[8,5] z", {"batch": 2, "dims": {"seq": 7}}, 14 * 40),
        ("float[seq,8] x, float[8,5] z", {"batch": 2, "dims": {"seq": 7}}, 14 * 40),
        ("float[2,0,8] x, float[8,5] z", {}, 0),
        ('float["batch-size",8] x, float[8,5] z', {"batch": 3}, 3 * 40),
    ],
)
def test_dimensions_and_the_batch(graph, inputs, options, macs):
    assert tw.plan_model(graph(inputs, "y = MatMul (x, z)"), **options).macs == macs


@pytest.mark.parametrize(
    ("body", "ops"),
    [
        ("y = DFT (x)", ["DFT"]),
        ("n = NonZero (x) y = MatMul (n, x)", ["NonZero", "MatMul"]),
        ('y = Einsum <equation="a,b,c"> (x, x)', ["Einsum"]),
        ("y = MatMul (x)", ["MatMul"]),
    ],
)
def test_work_that_is_not_costed_is_named(graph, body, ops):
    model = tw.plan_model(graph("float[1,8,1] x", body))
    assert (model.status, [node.op for node in model.skipped]) == ("inconclusive", ops)


ATTENTION = "s = MatMul (q, k) t = Add (s, w) p = Softmax <axis={axis}> (t) {last}"


@pytest.mark.parametrize(
    ("axis", "last", "layers"),
    [
        (-1, "y = MatMul (p, v)", 1),
        (1, "y = MatMul (p, v)", 2),
        (-1, "o = MatMul (p, v) y = ReduceSum (p)", 2),
    ],
)
def test_attention_is_recognised_only_where_the_scores_are_not_needed(graph, axis, last, layers):
    inputs = "float[2,40,8] q, float[2,8,40] k, float[2,40,8] v, float[40] w"
    model = tw.plan_model(graph(inputs, ATTENTION.format(axis=axis, last=last)), verify=True)
    assert (len(model.layers), model.macs, model.status) == (layers, 2 * 2 * 40 * 40 * 8, "ok")
    assert layers == 2 or model.dram_bytes == 4 * (4 * 640 + 40)


RESIDUAL = (
    "float16[1,8,12,12] x, float16[8,8,3,3] w1, float16[8] wb, float16[8,8,1,1] w2, float16[12,12] w3",
    """a = Conv <pads=[1,1,1,1]> (x, w1, wb) b = Relu (a) c = Conv (b, w2) d = Add (c, b) e = MatMul (d, w3)
       s = MatMul (e, d) p = Softmax (s) y = MatMul (p, e)""",
)


def test_traffic_falls_to_the_input_and_output_as_sram_grows(graph):
    path = graph(*RESIDUAL)
    chips = (replace(CHIP, sram_bytes=size) for size in (1024, 4096, 65536))
    traffic = [tw.plan_model(path, chip=chip, objective="traffic").dram_bytes for chip in chips]
    assert all(more > less for more, less in pairwise(traffic))
    assert traffic[-1] == 2 * 2 * 8 * 144


@settings(max_examples=3, derandomize=True, deadline=None)
@given(sram_bytes=st.integers(4000, 20000), burst_bytes=st.sampled_from([1, 32]))
def test_replay_counts_the_predicted_bytes_of_fused_layers(graph, sram_bytes, burst_bytes):
    chip = replace(CHIP, sram_bytes=sram_bytes, burst_bytes=burst_bytes)
    model = tw.plan_model(graph(*RESIDUAL), chip=chip, verify=True)
    assert [layer.details["fused"] for layer in model.layers] == [["Relu"], ["Add"], [], ["Softmax"]]
    assert all(layer.proven and layer.onchip_bytes <= sram_bytes for layer in model.layers)


def test_another_batch_leaves_the_weights_as_they_are(graph):
    one, five = (read_onnx(graph(*RESIDUAL), batch=batch, dims={}).tensors for batch in (1, 5))
    assert {name: five[name].elements // one[name].elements for name in ("x", "w1", "y")} == {
        "x": 5,
        "w1": 1,
        "y": 5,
    }


def test_a_dimension_may_be_named_in_another_encoding(graph):
    path = graph("float[rows,5] x, float[5,7] w", "y = MatMul (x, w)")
    path.write_bytes(path.read_bytes().replace(b"rows", "行数".encode("gbk")))
    assert tw.plan_model(path, chip=CHIP, dims={"行数": 3}).macs == 3 * 5 * 7


def test_an_attention_beyond_the_planners_sizes_is_named_and_not_costed(graph):
    model = tw.plan_model(graph(f"float16[1,1,{2**62},64] x", "y = Attention (x, x, x)"))
    assert (model.status, [node.op for node in model.skipped]) == ("inconclusive", ["Attention"])


def test_a_recurrent_layer_with_empty_weights_is_named_and_not_costed(graph):
    inputs = "float[9,2,5] x, float[1,16,5] w, float[1,0,4] w2"
    model = tw.plan_model(graph(inputs, "y = LSTM <hidden_size=4> (x, w, w2)"))
    assert (model.status, [node.op for node in model.skipped]) == ("inconclusive", ["LSTM"])


@pytest.mark.parametrize(
    ("op", "body"),
    [
        ("DequantizeLinear", "h = DequantizeLinear <block_size=-1> (w, ws) y = MatMul (x, h)"),
        ("MatMulNBits", "y = com.microsoft.MatMulNBits <K=64, N=8, bits=-4, block_size=32> (x, w, ws)"),
    ],
)
def test_weights_with_a_negative_size_are_named_and_not_costed(graph, op, body):
    model = tw.plan_model(graph("float16[1,64] x, int4[64,8] w, float16[2,8] ws", body))
    assert (model.status, [node.op for node in model.skipped]) == ("inconclusive", [op])


@pytest.mark.parametrize(
    ("op", "inputs", "body"),
    [
        ("Conv", "float[1,4,9,9] x, float[8,2,3,3] w", 'y = Conv <group="two"> (x, w)'),
        ("LSTM", "float[9,2,5] x, float[1,16,5] w, float[1,16,4] w2", '"" = LSTM (x, w, w2) y = Relu (x)'),
    ],
)
def test_a_malformed_node_is_named_and_not_costed(graph, op, inputs, body):
    model = tw.plan_model(graph(inputs, body))
    assert (model.status, [node.op for node in model.skipped]) == ("inconclusive", [op])
