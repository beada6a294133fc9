"""The options of a run, in the form that the runtime reads (native/src/link/settings.h)."""

from tilewright.core.process import processor_count
from tilewright.run.options import Options

MAX_PRINT_BYTES = 4 * 2**20

_CHIP_FIGURES = (
    *("family", "npu_arch", "ai_cores", "cube_cores", "vector_cores", "ub_bytes", "l1_bytes"),
    *("l0a_bytes", "l0b_bytes", "l0c_bytes", "bias_table_bytes", "l2_bytes", "hbm_bytes"),
)


def assignments(options: Options) -> list[str]:
    chip = options.ascend_chip
    is_serial = options.debug_at or options.follow_non_finite
    values = {
        "chip": chip.part,  # Users' code asks for it as the SoC's name.
        "clock_mhz": round(chip.clock_mhz),
        **{name: getattr(chip, name) or 0 for name in _CHIP_FIGURES},
        **chip.architecture.settings,
        "auto_sync": int(options.auto_sync is not False),
        "timing_only": int(options.timing_only or options.no_data),
        "profiled": int(options.profiled),
        "no_data": int(options.no_data),
        "max_instructions": options.max_instructions,
        "marks": int(options.marks),
        "follow_non_finite": int(options.follow_non_finite),
        "debugging": int(bool(options.debug_at)),
        "threads": 1 if is_serial else options.threads or processor_count(),
        "max_memory_bytes": options.max_tensor_bytes,
        "max_print_bytes": MAX_PRINT_BYTES,
        "max_trace_records": options.max_trace_records,
        "trace_directory": options.trace_directory or "",
        "blocks": ",".join(map(str, options.blocks)),
    }
    return [f"{name}={value}" for name, value in values.items()]
