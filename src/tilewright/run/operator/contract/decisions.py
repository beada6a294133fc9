"""The tiling function's block count, key and workspace against what the kernel and the chip can take."""

import re
from collections.abc import Iterator

from tilewright.build.operators import needs_key_to_compile
from tilewright.core.faults import CallSite, Fault
from tilewright.run.child.launch import MAX_BLOCKS
from tilewright.run.operator.definition import Definition
from tilewright.run.operator.tiling import Tiling
from tilewright.source.model import Kernel
from tilewright.source.sources import Sources

_KEY_TEST = re.compile(
    rb"\bTILING_KEY_(?:IS|LIST)\s*\(([^)]*)\)|\bTILING_KEY_VAR\b(?:\s*==\s*(\w+)(?=\s*(?:\)|\|\||$)))?",
    re.MULTILINE,
)


def tested_keys(kernel: Kernel, sources: Sources) -> dict[int, CallSite] | None:
    """The keys that the vendor's build would make a kernel for. None if that cannot be told.

    A key that is tested while compiling, as in an #if, leaves nothing in the syntax tree.
    """
    if None in kernel.tiling_keys:
        return None
    return {key: site for key, site in kernel.tiling_keys.items() if key is not None} or (
        keys_in_text(sources) if needs_key_to_compile(sources) else None
    )


def keys_in_text(sources: Sources) -> dict[int, CallSite] | None:
    keys: dict[int, CallSite] = {}
    for found in sources.find_all(_KEY_TEST):
        for text in (found.text(1) or found.text(2)).split(","):
            if (key := sources.integer(text)) is None:
                return None
            keys.setdefault(key, found.site)
    return keys or None


def key_faults(tiling: Tiling, keys: dict[int, CallSite] | None) -> Iterator[Fault]:
    if keys and tiling.key not in keys:
        facts = {"key": tiling.key, "keys": ", ".join(map(str, sorted(keys)))}
        first_test, setter = next(iter(keys.values())), tiling.sites.get("SetTilingKey")
        yield Fault("contract.key" if setter else "contract.key_not_set", first_test, setter, facts)


def launch_faults(tiling: Tiling, definition: Definition, function: CallSite | None) -> Iterator[Fault]:
    """`function` is the place of the tiling function, for what it leaves undone."""
    if "SetBlockDim" not in tiling.sites:
        yield Fault("contract.block_dim_not_set", function)
    elif not 1 <= tiling.block_dim <= MAX_BLOCKS:
        facts = {"block_dim": tiling.block_dim, "most": MAX_BLOCKS}
        yield Fault("contract.block_dim", tiling.sites["SetBlockDim"], facts=facts)
    if tiling.workspace_bytes and not tiling.counts_system_workspace:
        facts = {"bytes": tiling.workspace_bytes}
        yield Fault("contract.system_workspace", tiling.sites.get("GetWorkspaceSizes"), facts=facts)
    for output in definition.outputs:
        if output.initial_values and not tiling.needs_atomic:
            yield Fault("prototype.initial_value_off", function, facts={"name": output.name})
    if tiling.read_past_gap >= 0:
        yield Fault(
            "contract.index_past_absent",
            function,
            facts={"name": definition.inputs[tiling.read_past_gap].name},
        )
    for index, site in tiling.device_reads:
        if index < len(definition.inputs):
            yield Fault("contract.value_not_declared", site, facts={"name": definition.inputs[index].name})
