"""Changes to a kernel whose gain can be predicted from its trace, without running it again."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from tilewright.timing.records import Array


@dataclass(frozen=True)
class WhatIf:
    """Sites are places in `trace.sites`, and queues are the `queue` of a core's buffers.

    `no_conflicts_at`: those vector instructions meet no bank conflict.
    `aligned_at`: those copies start on a line of GM.
    `staggered_at`: cores do not make those copies from the same line at the same time.
    `one_more_buffer`: each of those queues has one more buffer, so AllocTensor waits for the use before last.
    `scaled_at`: the work and issue time at each site is multiplied by this; 0 removes it.
    `start_up_scale`: multiplies every cost that is paid per instruction, as tiles of 1/scale the size would.
    `warm_l2`: what the launch reads is in L2 when it starts, as far as it fits.
    `order`: the records are issued in this order, each core's among themselves.
    """

    no_conflicts_at: Collection[int] = ()
    aligned_at: Collection[int] = ()
    staggered_at: Collection[int] = ()
    one_more_buffer: Collection[int] = ()
    scaled_at: Mapping[int, float] = field(default_factory=dict)
    start_up_scale: float = 1
    warm_l2: bool = False
    order: Array | None = None

    def __or__(self, other: "WhatIf") -> "WhatIf":
        """Both at once."""
        return WhatIf(
            no_conflicts_at={*self.no_conflicts_at, *other.no_conflicts_at},
            aligned_at={*self.aligned_at, *other.aligned_at},
            staggered_at={*self.staggered_at, *other.staggered_at},
            one_more_buffer={*self.one_more_buffer, *other.one_more_buffer},
            scaled_at={**self.scaled_at, **other.scaled_at},
            start_up_scale=self.start_up_scale * other.start_up_scale,
            warm_l2=self.warm_l2 or other.warm_l2,
            order=other.order if self.order is None else self.order,
        )


AS_IT_IS = WhatIf()
