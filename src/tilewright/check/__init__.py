"""The runtime's raw faults become graded, worded findings."""

from tilewright.check.codes import CODES, known_code
from tilewright.check.grading import Circumstances, grade

__all__ = ["CODES", "Circumstances", "grade", "known_code"]
