"""Command lines for the kernels of tests/timing/tunable.cpp."""

from pathlib import Path

TUNABLE = Path(__file__).parent.parent / "timing" / "tunable.cpp"


def launch_of(kernel, blocks, *tensors, **attributes):
    scalars = (f"--attr={name}={value}" for name, value in attributes.items())
    return [TUNABLE, f"--kernel={kernel}", f"--block-dim={blocks}", *tensors, *scalars]


def add(length, *, blocks, tile, buffers=2, gap=0, rounds=1, scalar=0):
    tensors = (
        f"--input=x=float32[{length}]",
        f"--input=y=float32[{length}]",
        f"--output=z=float32[{length}]:=0",
    )
    attributes = {"tile": tile, "buffers": buffers, "gap": gap, "rounds": rounds, "scalar": scalar}
    return launch_of("add", blocks, *tensors, length=length, **attributes)


def absolute(*, blocks, tiles, extra=0, buffers=2, bypass=0):
    spec = f"float32[{(blocks * tiles + extra) * 4096}]"
    tensors = (f"--input=x={spec}", f"--output=z={spec}", "--timing-only")
    return launch_of("absolute", blocks, *tensors, tiles=tiles, extra=extra, buffers=buffers, bypass=bypass)


def read_rows(*, pitch=512, tiles=8, shared=0, turn=0):
    tensor = f"--input=x=uint8[{(1 if shared else 48) * tiles * 64 * pitch}]"
    return launch_of("read_rows", 48, tensor, pitch=pitch, tiles=tiles, shared=shared, turn=turn)


def normalise(*, ahead=0, fold=0):
    tensors = ("--input=x=float32[64,4096]", "--output=z=float32[64,4096]")
    reference = "--ref=x / abs(x).sum(axis=1, keepdims=True)"
    return launch_of("normalise", 2, *tensors, reference, rows=32, ahead=ahead, fold=fold)
