"""Tests of the npu device, which test_torch.py runs under `exec`. The CPU gives the expected values."""

import copy
import importlib.metadata
import io
import math
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
import torch
import torch_npu
from torch.nn import functional
from torch_npu.testing import testcase

X = torch.arange(24.0).reshape(4, 6) / 7 - 1


def in_place_on_a_view(x):
    x[1:3, ::2] += 5
    x.t()[0].zero_()
    return x


def into_out(x):
    return torch.cumsum(x, 1, out=torch.empty(0, device=x.device))


def grown(x):
    return x.resize_(100)[:24]


def by_index(x):
    x[x > 0] = 9
    return x[torch.tensor([2, 0])]


def into_empty(x):
    target = torch.empty(4, 16, device=x.device)
    target[:, 3:9] = x
    return target[:, 3:9]


OPERATIONS = [
    *(in_place_on_a_view, into_out, grown, by_index, into_empty, copy.deepcopy),
    lambda x: (x * 2 + x).sum(0) / 3,
    lambda x: x.add_(x),
    lambda x: x.half().t().contiguous(),
    lambda x: x.view(torch.int32),
    lambda x: x.unfold(1, 2, 2).diagonal(),
    lambda x: x[:, :1].expand(4, 5),
    lambda x: torch.view_as_complex(x.view(4, 3, 2)).conj(),
    lambda x: torch.cat([x, x]).sort().indices,
    lambda x: torch.stack(x.chunk(2)).nonzero(),
    lambda x: x.T.sort(0, descending=True).values,
    lambda x: x[0, 0].sort().values,
    lambda x: x @ x.T,
    lambda x: x[:0] + 1,
    lambda x: x.new_tensor(x.max().item()),
    lambda x: torch.arange(5, device=x.device),
    lambda x: torch.full((1,), -91, dtype=torch.int8, device=x.device),  # The first byte of the poison.
    lambda x: functional.conv2d(x[None, None], x[None, None, :2, :2]),
    lambda x: functional.layer_norm(x, (6,)),
    lambda x: functional.batch_norm(x, None, None, training=True),
    lambda x: functional.max_pool2d(x[None], 2),
    lambda x: functional.scaled_dot_product_attention(x[None], x[None], x[None]),
    lambda x: torch.rand(3, device=x.device, generator=torch.Generator(x.device).manual_seed(1)),
]


@pytest.mark.parametrize("operation", OPERATIONS)
def test_as_on_the_cpu(operation):
    result = operation(X.npu())
    assert result.is_npu
    torch.testing.assert_close(result.cpu(), operation(X.clone()))


def test_integers_sort_as_floats():
    values = torch.tensor([[7, -1, 0, 3, -1]], dtype=torch.int32).npu().view(torch.float32)
    assert values.sort().values.view(torch.int32).tolist() == [[-1, -1, 0, 3, 7]]
    assert values.argsort(dim=1, descending=True, stable=True).tolist() == [[0, 3, 2, 1, 4]]
    computed = torch.tensor([0.0, 1, -1, 0]).npu() / torch.tensor([0.0, 0, 0, 1]).npu()
    assert computed.argsort().tolist() == [2, 3, 1, 0]


@pytest.mark.parametrize("operation", [torch.add, functional.linear, lambda *pair: torch.cat(pair)])
def test_data_on_the_host_is_refused(operation):
    with pytest.raises(RuntimeError, match="same device"):
        operation(X.npu(), X)
    assert (X.npu()[torch.tensor([1])] * X[0, 0]).is_npu


def test_more_tensors_than_a_process_has_mappings():
    def mappings():
        return Path("/proc/self/maps").read_text().count("\n")

    kept = [torch.empty(1, device="npu") for _ in range(300)]  # The first ones lie far apart.
    before = mappings()
    kept += [X.npu() for _ in range(500)]
    assert mappings() - before < 100


def test_tensor_types():
    made = torch.npu.HalfTensor([1, 2]), X.type(torch.npu.IntTensor), X.type("torch.npu.FloatTensor")
    assert [(each.is_npu, each.dtype) for each in made] == [
        (True, x) for x in (torch.half, torch.int, X.dtype)
    ]
    assert [isinstance(each, torch.npu.IntTensor) for each in made] == [False, True, False]
    assert (torch.npu.FloatTensor(2, 3).shape, X.type()) == ((2, 3), "torch.FloatTensor")


def test_what_is_missing_can_be_named():
    from torch_npu.testing.common_utils import freeze_rng_state  # noqa: F401

    class Mine(torch.npu.ExternalEvent):
        other: torch.npu.ExternalEvent | None

    assert not isinstance(Mine, torch.npu.ExternalEvent)


def test_training():
    def trained(device):
        torch.manual_seed(0)
        model = torch.nn.Sequential(torch.nn.Conv1d(4, 3, 2), torch.nn.GELU(), torch.nn.Linear(5, 1))
        optimiser = torch.optim.Adam(model.to(device).parameters(), 0.1)
        for _ in range(2):
            model(X.to(device)).square().sum().backward()
            optimiser.step()
        return [each.cpu() for each in model.parameters()]

    torch.testing.assert_close(trained("npu"), trained("cpu"))


@pytest.mark.parametrize("kind", [torch.nn.LSTM, torch.nn.GRU])
def test_recurrent_layers(kind):
    def results(device):
        torch.manual_seed(0)
        layer = kind(6, 3).to(device)
        output = layer(X.to(device))[0]
        output.sum().backward()
        return output.cpu(), layer.weight_hh_l0.grad.cpu()

    torch.testing.assert_close(results("npu"), results("cpu"))


def test_what_builds_and_launchers_ask():
    assert importlib.metadata.version("torch-npu").startswith(torch_npu.__version__)
    assert "| 0     910B1 " in subprocess.check_output(["npu-smi", "info"], text=True)
    assert re.search(
        "Chip Name +: 910B1", subprocess.check_output(["npu-smi", "info", "-t", "board"], text=True)
    )
    assert (torch_npu.npu.utils.get_soc_version(), torch.npu.get_device_capability()) == (220, None)
    assert torch.npu.get_device_limit(0) == {"cube_core_num": 24, "vector_core_num": 48}
    with torch.npu.stream(side := torch.npu.Stream()):
        assert torch_npu._C._npu_getCurrentRawStream(0) == side.npu_stream
    kept = torch_npu.empty_with_format([2], device="npu", acl_format=torch_npu.Format.ND)
    assert torch.accelerator.memory_allocated() >= kept.nbytes


def test_saving_pinning_and_printing():
    file = io.BytesIO()
    torch.save(X.pin_memory().npu(non_blocking=True), file)
    file.seek(0)
    loaded = torch.load(file)
    assert torch.equal(loaded, X.npu())
    assert "npu:0" in repr(loaded)
    assert (X.pin_memory().is_pinned(), X.is_pinned()) == (True, False)


def test_any_card():
    with torch.npu.device("npu:3"):
        x = X.npu()
    assert [each.device.index for each in (x, x.cumsum(0), X.npu())] == [3, 3, 0]


def test_streams_in_order():
    side, done = torch.npu.Stream(), torch.npu.Event(enable_timing=True)
    x = X.npu() + 1
    side.wait_stream(torch.npu.current_stream())
    with torch.npu.stream(side):
        assert torch.npu.current_stream() == side != torch.npu.default_stream()
        y = x * 2
        done.record()
    torch.npu.current_stream().wait_event(done)
    assert torch.equal(y.cpu(), (X + 1) * 2)


def test_memory_is_counted():
    before = torch.npu.memory_allocated()
    torch.npu.reset_peak_memory_stats()
    assert torch.empty(1000, device="npu").cpu().isnan().all()
    assert (torch.npu.memory_allocated(), torch.npu.max_memory_allocated()) == (before, before + 4000)
    assert torch.npu.memory_stats()["allocated_bytes.all.peak"] == before + 4000


def test_compile():
    torch.testing.assert_close(
        torch.compile(lambda x: x.type(torch.float32).sin() + 1, fullgraph=True)(X.npu()).cpu(), X.sin() + 1
    )


def test_a_graph_does_its_work_in_each_replay():
    x, total, graph = X.npu(), torch.zeros(2, 6).npu(), torch.npu.NPUGraph()
    with torch.npu.graph(graph):
        assert torch.npu.is_current_stream_capturing()
        total += x.index_select(0, torch.arange(2, device="npu") + 1)
        doubled = total.clone() * 2
        with pytest.raises(RuntimeError):
            doubled.cpu()
    assert not total.any()
    graph.replay()
    x.fill_(1)
    graph.replay()
    torch.testing.assert_close(doubled.cpu(), 2 * (X[1:3] + 1))


def test_autocast():
    from torch.npu.amp import autocast, custom_fwd

    x = X.npu().requires_grad_()
    with autocast():
        product = x @ x.T
        results = product, product.softmax(0), x + 1, torch.addcmul(product, product, product)
        assert (
            custom_fwd(lambda _, y: y.dtype, cast_inputs=torch.float32)(autocast(), product) == torch.float32
        )
    assert [each.dtype for each in results] == [torch.float16, torch.float32, torch.float32, torch.float16]
    product.sum().backward()
    torch.testing.assert_close(x.grad.cpu(), 2 * X.sum(0).expand(4, 6), atol=0.01, rtol=0.01)


def test_what_scripts_use_beside_their_operator():
    import torch_npu.onnx.wrapper_onnx_ops

    activities = [torch_npu.profiler.ProfilerActivity.NPU]
    with torch_npu.profiler.profile(
        activities=activities, schedule=torch_npu.profiler.schedule(wait=0)
    ) as running:
        running.step()
    script = """import torch; from torch_npu.contrib import transfer_to_npu
assert torch.cuda.is_available() and (torch.ones(2, device="cuda:0") + torch.ones(2).cuda()).is_npu
assert torch.nn.Linear(2, 2).cuda().weight.is_npu and torch.nn.Linear(2, 2).to("cuda").weight.is_npu"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("layout", ["BNSD", "BSND", "BSH", "SBH"])
def test_attention(layout):
    def laid_out(x):
        x = torch.einsum("BNSD->" + layout.replace("H", "ND"), x)
        return x.flatten(2) if "H" in layout else x

    generator = torch.Generator().manual_seed(0)
    given = [torch.randn(2, heads, 5, 8, generator=generator) for heads in (4, 2, 2)]
    attend = partial(functional.scaled_dot_product_attention, *given, scale=0.3, enable_gqa=True)
    tensors, causal = [laid_out(each).npu() for each in given], laid_out(attend(is_causal=True))
    masked = {"input_layout": layout, "atten_mask": torch.ones(9, 9).triu(1).bool().npu()}
    heads = {"num_heads": 4, "num_key_value_heads": 2}
    for result in (
        torch_npu.npu_fusion_attention(*tensors, 4, scale=0.3, sparse_mode=2, **masked)[0],
        torch_npu.npu_prompt_flash_attention(*tensors, scale_value=0.3, **heads, **masked),
        torch_npu.npu_fused_infer_attention_score(*tensors, scale=0.3, sparse_mode=3, **heads, **masked)[0],
    ):
        torch.testing.assert_close(result.cpu(), causal)
    whole = torch_npu.npu_incre_flash_attention(*tensors, scale_value=0.3, input_layout=layout, **heads)
    torch.testing.assert_close(whole.cpu(), laid_out(attend()))


def test_tokens_come_back_from_their_experts():
    x = X.npu()
    weights, experts, rows = torch_npu.npu_moe_gating_top_k_softmax(x.sin(), k=2)
    expanded, places, ordered = torch_npu.npu_moe_init_routing(x, rows, experts, 4)
    assert torch_npu.npu_moe_compute_expert_tokens(ordered, 6).tolist() == [
        (experts <= n).sum() for n in range(6)
    ]
    result = torch_npu.npu_moe_finalize_routing(
        expanded * ordered[:, None], x, None, None, weights, places, experts
    )
    torch.testing.assert_close(result, x + x * (weights * experts).sum(1, keepdim=True))


def test_references():
    def values(function, *arguments, **keywords):
        result = function(*(torch.tensor(each).npu() for each in arguments), **keywords)
        return (result[0] if isinstance(result, tuple) else result).flatten().tolist()

    root = math.sqrt(12.5)
    assert values(torch_npu.npu_rms_norm, [3.0, 4.0], [1.0, 2.0]) == pytest.approx([3 / root, 8 / root])
    assert values(torch_npu.npu_add_rms_norm, [1.0, 1], [2.0, 3], [1.0, 1]) == pytest.approx(
        [3 / root, 4 / root]
    )
    assert values(torch_npu.npu_swiglu, [1.0, 3.0]) == pytest.approx([3 / (1 + math.exp(-1))])
    assert values(torch_npu.npu_fast_gelu, [-1.0]) == pytest.approx([-1 / (1 + math.exp(1.702))])
    turn = [1.0, 2, 3, 4], [0.0] * 4, [1.0] * 4
    assert values(torch_npu.npu_rotary_mul, *turn) == [-3, -4, 1, 2]
    assert values(torch_npu.npu_rotary_mul, *turn, rotary_mode="interleave") == [-2, 1, -4, 3]
    assert values(torch_npu.npu_dynamic_quant, [[-4.0, 1.0]]) == [-127, 32]
    assert values(torch_npu.npu_scatter_nd_update, [1, 2, 3], [[2]], [7]) == [1, 2, 7]
    assert values(torch_npu.npu_dynamic_quant_asymmetric, [[0.0, 51, 255]]) == [-128, -77, 127]
    assert values(torch_npu.npu_quantize, [[3.0, 900]], [0.5, 2], [1.0, 0], dtype=torch.qint8) == [7, 127]
    assert values(torch_npu.npu_gelu_mul, [1.0, 3]) == pytest.approx([1.5 * (1 + math.erf(0.5**0.5))])
    assert values(torch_npu.npu_clipped_swiglu, [9.0, -9], alpha=0) == [3.5 * -6]
    assert values(
        torch_npu.npu_group_norm_silu, [[1.0, 3]], [0.0, 2], [0.0, 0], group=1, eps=0
    ) == pytest.approx([0, 2 / (1 + math.exp(-2))])
    assert values(torch_npu.npu_top_k_top_p, [[2.0, 0, 9, 8]], [0.9], [3]) == [-math.inf, -math.inf, 9, 8]
    small, two = torch.tensor([[1, -2]], dtype=torch.int8).npu(), torch.tensor([2.0]).npu()
    assert torch_npu.npu_anti_quant(small, two, offset=two).tolist() == [[6, 0]]
    assert (
        torch_npu.npu_quant_matmul(
            small, small.T, two, bias=two.int(), pertoken_scale=two, output_dtype=torch.half
        )
        == 28
    )


@pytest.mark.parametrize("wrong", [X + 0.01, X.half(), X[0], X * math.nan])
def test_the_comparison_can_fail(wrong):
    case = testcase.TestCase()
    for compare in (case.assertRtolEqual, case.assertTensorsSlowEqual):
        compare(X.npu(), X + 1e-5, 1e-4)
        with pytest.raises(AssertionError):
            compare(X.npu(), wrong, 1e-4)
