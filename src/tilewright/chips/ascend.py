"""An Ascend part. The figures themselves, with their sources, are in `families/`."""

from dataclasses import dataclass

from tilewright.chips.architecture import Architecture, load_architecture

BLOCK_BYTES = 32  # The unit of every copy and of every address in UB.
REPEAT_BYTES = 256  # What one repeat of a vector instruction reads from each source.
FRACTAL = 16  # The cube multiplies 16×16 pieces.


@dataclass(frozen=True)
class Timing:
    """The physical constants of `costs.py`; `families/910B.toml` says what each one is."""

    launch_ns: float
    launch_per_core_ns: float
    staggered_launch_share: float
    block_start_ns: float
    cross_core_ns: float
    issue_cycles: float
    flag_issue_cycles: float
    scalar_ub_cycles: float
    scalar_gm_cycles: float
    scalar_integer_cycles: float
    scalar_float_cycles: float
    scalar_division_cycles: float
    scalar_branch_cycles: float
    scalar_stack_cycles: float
    scalar_ub_wait_cycles: float
    scalar_miss_cycles: float
    scalar_miss_wait_cycles: float
    scalar_hbm_ns: float
    load_latency_ns: float
    nd2nz_latency_ns: float
    store_latency_ns: float
    copy_least_cycles: float
    core_load_bytes_per_cycle: float
    core_miss_bytes_per_cycle: float
    matmul_miss_share: float
    matmul_start_ns: float
    matmul_request_ns: float
    matmul_step_cycles: float
    matmul_copy_cycles: float
    core_store_bytes_per_cycle: float
    fixpipe_bytes_per_cycle: float
    burst_overhead_bytes: float
    l2_bytes_per_cycle_per_core: float
    l2_usable_share: float
    hbm_efficiency: float
    cube_hbm_cost: float
    turnaround_cost: float
    same_line_cost: float
    vector_start_cycles: float
    read_write_conflict_cycles: float
    mmad_start_cycles: float
    mmad_latency_cycles: float
    l0a_bytes_per_cycle: float
    l0b_bytes_per_cycle: float
    l0_load_start_cycles: float


@dataclass(frozen=True)
class AscendChip:
    """`name` is any text, for reports. Code and commands get `part`, the built-in part that it is like."""

    name: str
    part: str
    family: str
    config: str  # What AddConfig calls the family.
    architecture_name: str
    ai_cores: int
    clock_mhz: int
    ub_bytes: int
    l1_bytes: int
    l0a_bytes: int
    l0b_bytes: int
    l0c_bytes: int
    bias_table_bytes: int
    l2_bytes: int
    hbm_bytes: int
    hbm_gb_per_s: float
    gm_line_bytes: int
    ub_bank_groups: int
    ub_bank_bytes: int
    calibrated: bool
    timing: Timing

    @property
    def architecture(self) -> Architecture:
        return load_architecture(self.architecture_name)

    @property
    def npu_arch(self) -> int:
        return self.architecture.macros["__NPU_ARCH__"]

    @property
    def cce_aicore(self) -> int:
        return self.architecture.macros["__CCE_AICORE__"]

    @property
    def cube_dtypes(self) -> tuple[str, ...]:
        return self.architecture.cube_dtypes

    @property
    def vector_cores_per_ai_core(self) -> int:
        return self.architecture.vector_cores

    @property
    def cube_cores(self) -> int:
        return self.ai_cores

    @property
    def vector_cores(self) -> int:
        """The cores that can run a vector kernel, also where they are not apart from the cube."""
        return self.ai_cores * self.vector_cores_per_ai_core
