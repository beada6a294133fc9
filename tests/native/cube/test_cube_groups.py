from pathlib import Path

import numpy as np
import pytest
from support.fractals import whole_numbers
from support.kernels import Kernels

SOURCE = Path(__file__).with_name("groups.cpp")
BLOCKS, ROUNDS = 3, 9  # A queue holds four messages, so each is used again.
TILES = 2 * BLOCKS * ROUNDS
A, B = whole_numbers("float16", TILES, 16, 16), whole_numbers("float16", 16, 16, seed=1)
PRODUCTS = np.float32(A) @ np.float32(B)


@pytest.fixture(scope="module")
def kernels():
    return Kernels(SOURCE)


def run(kernels, manner="", start=2, size=2, space_bytes=4 * 2 * BLOCKS * 64, threads=1):
    products, copies = np.zeros((2, TILES, 16, 16), np.float32)
    arguments = (A, B, products, copies, np.zeros(space_bytes, np.uint8), start, size, ROUNDS)
    findings = kernels.findings(
        "grouped", *arguments, manner.encode() + b"\0", blocks=BLOCKS, threads=threads
    )
    return findings, products, copies


@pytest.mark.parametrize("manner", ["", "polling"])
@pytest.mark.parametrize(("start", "size", "threads"), [(0, 2, 1), (4, 2, 2), (2, 4, 1), (0, 6, 2)])
def test_a_vector_core_sees_its_product_after_waiting(kernels, manner, start, size, threads):
    findings, _, copies = run(kernels, manner, start, size, threads=threads)
    assert [str(each) for each in findings] == []
    np.testing.assert_array_equal(copies, PRODUCTS)


def test_a_full_queue_holds_its_sender_back(kernels):
    findings, products, _ = run(kernels, "posts only")
    assert [str(each) for each in findings] == []
    np.testing.assert_array_equal(products, PRODUCTS)


def test_a_fake_message_waits_for_its_neighbours_product(kernels):
    findings, products, copies = run(kernels, "in pairs")
    assert [str(each) for each in findings] == []
    np.testing.assert_array_equal(copies, PRODUCTS[::2].repeat(2, axis=0))
    assert not products[1::2].any()


@pytest.mark.parametrize(
    ("mistake", "code", "words"),
    [
        ({"manner": "no wait"}, "core-race", "which core 0 reads"),
        ({"manner": "never quits"}, "deadlock", "CreateCubeResGroup waits"),
        ({"manner": "never freed"}, "deadlock", "Wait waits"),
        ({"manner": "no queue"}, "bad-parameter", "AssignQueue"),
        ({"manner": "queue too high"}, "bad-parameter", "msgQueueSize"),
        ({"manner": "full UB"}, "local-memory-full", "top 1,664 B"),
        ({"start": 1}, "bad-parameter", "blockStart"),
        ({"size": 0}, "bad-parameter", "blockSize"),
        ({"size": 6}, "bad-parameter", "twice the number of blocks"),
        ({"space_bytes": 512}, "gm-out-of-bounds", "CreateCubeResGroup"),
    ],
)
def test_a_mistake_is_reported(kernels, mistake, code, words):
    findings = run(kernels, **mistake)[0]
    assert any(each.code == code and words in str(each) for each in findings), [
        str(each) for each in findings
    ]


def test_the_host_allows_for_groups_and_barriers_of_every_core(kernels):
    sizes = np.zeros(2, np.uint32)
    kernels.launch("sizes", sizes)
    cubes, vectors, depth = 24, 48, 4
    assert sizes[0] >= cubes * vectors * depth * 128
    assert sizes[1] >= vectors * 512
