"""Changes that would make a kernel faster. Each gain is found by timing the trace again with the change."""

from tilewright.timing.advice.proposal import Advice
from tilewright.timing.advice.ranking import TOGETHER, advise

__all__ = ["TOGETHER", "Advice", "advise"]
