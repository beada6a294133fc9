"""From the work of the busiest cube core to a task's duration, by the formulas of chips/costs.py."""

from dataclasses import dataclass

from tilewright.chips import AscendChip, costs
from tilewright.chips.ascend import BLOCK_BYTES, FRACTAL
from tilewright.chips.costs import Amount
from tilewright.core.dtypes import DType
from tilewright.plan.amounts import larger, padded, smaller, whole_pieces
from tilewright.plan.workloads import ACCUMULATOR_BYTES, Pattern

MAX_MMAD_SIZE = 4080  # Mmad takes M, N and K up to 4095.


@dataclass(frozen=True)
class Copies:
    size_bytes: Amount
    count: Amount
    bursts: Amount

    def __add__(self, other: "Copies") -> "Copies":
        return Copies(
            self.size_bytes + other.size_bytes, self.count + other.count, self.bursts + other.bursts
        )

    def __mul__(self, times: Amount) -> "Copies":
        return Copies(self.size_bytes * times, self.count * times, self.bursts * times)


@dataclass(frozen=True)
class Products:
    """Mmad instructions, with what they take from L0A and L0B."""

    count: Amount
    fractal_steps: Amount
    a_bytes: Amount
    b_bytes: Amount

    def __add__(self, other: "Products") -> "Products":
        return Products(*(ours + theirs for ours, theirs in zip(self._parts(), other._parts(), strict=True)))

    def __mul__(self, times: Amount) -> "Products":
        return Products(*(part * times for part in self._parts()))

    def _parts(self) -> tuple[Amount, ...]:
        return self.count, self.fractal_steps, self.a_bytes, self.b_bytes


@dataclass(frozen=True)
class Exchange:
    """Cube and vector cores that hand each refill to and fro through GM, `handovers` times.

    `lone_refills` have no other in flight, as the last of a job. `copy_ns` is a vector core's time for all.
    """

    handovers: int
    lone_refills: Amount
    copy_ns: Amount

    def round_ns(self, chip: AscendChip) -> float:
        """In each handover one core stores to GM and sets a flag, and the other then loads."""
        timing = chip.timing
        return self.handovers * (timing.store_latency_ns + timing.cross_core_ns + timing.load_latency_ns)


@dataclass(frozen=True)
class CubeTask:
    """The `_bytes` are the whole chip's. The rest is the busiest core's, which fills L1 `refills` times."""

    loads: Copies
    products: Products
    stores: Copies
    refills: Amount
    cores: Amount
    buffers: int
    gm_read_bytes: Amount
    gm_written_bytes: Amount
    hbm_read_bytes: Amount
    result_bytes: Amount
    vector_cycles: Amount = 0
    exchange: Exchange | None = None

    def cube_cycles(self, chip: AscendChip) -> Amount:
        return costs.cube_cycles(chip, self.products.fractal_steps, instructions=self.products.count)

    def times_ns(self, chip: AscendChip) -> dict[str, Amount]:
        loads, products, stores = self.loads, self.products, self.stores
        missed_bytes = loads.size_bytes * smaller(1, self.hbm_read_bytes / self.gm_read_bytes)
        started_beside = chip.vector_cores_per_ai_core if self.exchange else 0
        evicted_bytes = costs.evicted_bytes(chip, self.result_bytes, self.hbm_read_bytes)
        return {
            "cube": costs.cycles_to_ns(chip, self.cube_cycles(chip)),
            "vector": costs.cycles_to_ns(chip, self.vector_cycles),
            "l1": costs.cycles_to_ns(chip, costs.l0_load_cycles(chip, products.a_bytes, products.b_bytes)),
            "load": costs.read_ns(chip, loads.size_bytes, loads.bursts) + costs.miss_ns(chip, missed_bytes),
            "store": costs.fixpipe_ns(chip, stores.size_bytes, stores.bursts),
            "l2": costs.l2_ns(chip, self.gm_read_bytes + self.gm_written_bytes),
            "hbm": costs.hbm_ns(chip, self.hbm_read_bytes, evicted_bytes) * chip.timing.cube_hbm_cost,
            "handover": self.exchange.lone_refills * self.exchange.round_ns(chip) if self.exchange else 0,
            "launch": costs.empty_task_ns(chip, self.cores * (1 + started_beside)),
        }

    def duration_ns(self, chip: AscendChip) -> Amount:
        times_ns, timing = self.times_ns(chip), chip.timing
        loading, store = larger(times_ns["load"], times_ns["l2"], times_ns["hbm"]), times_ns["store"]
        feed_ns = costs.cycles_to_ns(chip, timing.l0_load_start_cycles + timing.mmad_latency_cycles)
        waiting = times_ns["launch"] + times_ns["handover"]
        if self.buffers == 1:
            latencies = self.refills * timing.nd2nz_latency_ns + self.products.count * feed_ns
            latencies += self.stores.count * timing.store_latency_ns
            working = sum(times_ns[part] for part in ("l1", "cube", "vector", "store"))
            return waiting + loading + latencies + working + (self.exchange.copy_ns if self.exchange else 0)
        computing = larger(times_ns["cube"], times_ns["l1"], times_ns["vector"])
        # A buffer is loaded and then used, with the latencies between, and two take turns.
        latency = timing.nd2nz_latency_ns + feed_ns
        turns = (times_ns["load"] + computing + self.refills * latency) / 2 * (1 - 1 / self.refills)
        # The slowest stage sets the pace, and the others show for one refill or one store.
        shown = loading / self.refills, computing / self.refills, store / self.stores.count
        hidden = larger(loading - shown[0], computing - shown[1], store - shown[2], turns)
        if exchange := self.exchange:
            # A refill keeps its buffer through every stage and handover, and a lone one overlaps nothing.
            in_turn = sum(times_ns[part] for part in ("load", "cube", "store", "vector")) + exchange.copy_ns
            held = in_turn + self.refills * (latency + exchange.round_ns(chip))
            hidden = larger(hidden, held / 2 * (1 - exchange.lone_refills / self.refills))
            unhidden = larger(0, in_turn - larger(loading, computing, store)) / self.refills
            hidden = hidden + unhidden * (exchange.lone_refills - 1)
        return waiting + latency + timing.store_latency_ns + sum(shown) + hidden

    def times_us(self, chip: AscendChip) -> dict[str, float]:
        return {resource: ns / 1000 for resource, ns in self.times_ns(chip).items() if ns}


def k_multiple(dtype: DType) -> int:
    """K goes in whole fractals of 32 B, and at least 16 elements."""
    return max(FRACTAL, BLOCK_BYTES // dtype.size)


def deepest_base_k(chip: AscendChip, dtype: DType, base_m: Amount, base_n: Amount, buffers: int) -> Amount:
    """The most of K that L0A and L0B hold for this block; at least one fractal, even if that does not fit."""
    fitting = smaller(whole_pieces(chip.l0a_bytes, base_m), whole_pieces(chip.l0b_bytes, base_n))
    multiple = k_multiple(dtype)
    depth = smaller(whole_pieces(fitting, dtype.size * buffers), MAX_MMAD_SIZE)
    return larger(1, whole_pieces(depth, multiple)) * multiple


def l0_budget(
    dtype: DType, base_m: Amount, base_n: Amount, base_k: Amount, *, buffers: int, result_buffers: Amount = 1
) -> dict[str, dict[str, Amount]]:
    return {
        "L0A": {"A": base_m * base_k * dtype.size * buffers},
        "L0B": {"B": base_n * base_k * dtype.size * buffers},
        "L0C": {"C": base_m * base_n * ACCUMULATOR_BYTES * result_buffers},
    }


def block_products(
    dtype: DType, m: Amount, n: Amount, k: Amount, *, blocks: tuple[Amount, Amount, Amount]
) -> Products:
    """An M×N×K product, done in so many `blocks` along each of the three."""
    m, n, k = padded(m, FRACTAL), padded(n, FRACTAL), padded(k, BLOCK_BYTES // dtype.size)
    fractal_steps = whole_pieces(m * n * k, FRACTAL**2 * costs.cube_depth(dtype.size))
    m_blocks, n_blocks, k_blocks = blocks
    column_bytes = k * dtype.size
    return Products(
        m_blocks * n_blocks * k_blocks,
        fractal_steps,
        m * column_bytes * n_blocks,
        n * column_bytes * m_blocks,
    )


def reads_compressed(chip: AscendChip, dtype: DType, pattern: Pattern | None) -> bool:
    """MmadWithSparse takes 2:4 weights of int8 as they are stored. Its published rate is that of Mmad."""
    return chip.architecture.has_call("MmadWithSparse") and dtype.name == "int8" and pattern == Pattern(2, 4)
