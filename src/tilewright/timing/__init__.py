"""A launch's trace becomes a schedule: flatten it, price each record, and let the event loop order them."""

from tilewright.timing.schedule import retimed_us, schedule_file, warm_l2_us
from tilewright.timing.timeline import BUSY_KEYS, CoreTime, Timeline, Traffic
from tilewright.timing.what_if import WhatIf

__all__ = [
    "BUSY_KEYS",
    "CoreTime",
    "Timeline",
    "Traffic",
    "WhatIf",
    "retimed_us",
    "schedule_file",
    "warm_l2_us",
]
