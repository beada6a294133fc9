"""Plan, generate, run, check and profile Ascend C operators without an NPU.

What this module exports is public; the rest of the package is not.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tilewright.api.check import check as check
    from tilewright.api.check_report import CheckReport as CheckReport
    from tilewright.api.command_result import CommandResult as CommandResult
    from tilewright.api.doctor import clear_cache as clear_cache
    from tilewright.api.doctor import doctor as doctor
    from tilewright.api.editor import editor_flags as editor_flags
    from tilewright.api.editor import write_compile_commands as write_compile_commands
    from tilewright.api.new import NewProject as NewProject
    from tilewright.api.new import new as new
    from tilewright.api.operator import Operator as Operator
    from tilewright.api.operator import load as load
    from tilewright.api.plan import plan_attention as plan_attention
    from tilewright.api.plan import plan_conv as plan_conv
    from tilewright.api.plan import plan_matmul as plan_matmul
    from tilewright.api.plan_model import plan_model as plan_model
    from tilewright.api.plan_sweep import plan_sweep as plan_sweep
    from tilewright.api.plan_vector import plan_vector as plan_vector
    from tilewright.api.profile import profile as profile
    from tilewright.api.profile_result import ProfileResult as ProfileResult
    from tilewright.api.run import run_cases as run_cases
    from tilewright.api.run_command import run_command as run_command
    from tilewright.api.run_projects import run_projects as run_projects
    from tilewright.api.run_report import RunReport as RunReport
    from tilewright.api.run_result import RunResult as RunResult
    from tilewright.api.tune import tune as tune
    from tilewright.api.tune_result import TuneResult as TuneResult
    from tilewright.cases.compare import Tolerance as Tolerance
    from tilewright.chips import builtin_chips as builtin_chips
    from tilewright.chips import load_chip as load_chip
    from tilewright.core.errors import InconclusiveError as InconclusiveError
    from tilewright.core.errors import InputError as InputError
    from tilewright.core.errors import KernelError as KernelError
    from tilewright.core.errors import TilewrightError as TilewrightError
    from tilewright.core.errors import UnsupportedError as UnsupportedError
    from tilewright.core.findings import Finding as Finding
    from tilewright.findings.explain import explain as explain
    from tilewright.findings.explain import explanations as explanations
    from tilewright.plan.llm import LlmPlan as LlmPlan
    from tilewright.plan.model_result import ModelPlan as ModelPlan
    from tilewright.plan.result import Plan as Plan
    from tilewright.plan.sweep import SweepPlan as SweepPlan
    from tilewright.plan.vector import VectorPlan as VectorPlan
    from tilewright.run.result import Result as Result

__version__ = "0.1.0"

# Imported on first use, because start-up time is a feature.
_HOME_OF = {
    "CheckReport": "api.check_report",
    "CommandResult": "api.command_result",
    "Finding": "core.findings",
    "InconclusiveError": "core.errors",
    "InputError": "core.errors",
    "KernelError": "core.errors",
    "LlmPlan": "plan.llm",
    "ModelPlan": "plan.model_result",
    "NewProject": "api.new",
    "Operator": "api.operator",
    "Plan": "plan.result",
    "ProfileResult": "api.profile_result",
    "Result": "run.result",
    "RunReport": "api.run_report",
    "RunResult": "api.run_result",
    "SweepPlan": "plan.sweep",
    "TilewrightError": "core.errors",
    "Tolerance": "cases.compare",
    "TuneResult": "api.tune_result",
    "UnsupportedError": "core.errors",
    "VectorPlan": "plan.vector",
    "builtin_chips": "chips",
    "check": "api.check",
    "clear_cache": "api.doctor",
    "doctor": "api.doctor",
    "editor_flags": "api.editor",
    "explain": "findings.explain",
    "explanations": "findings.explain",
    "load": "api.operator",
    "load_chip": "chips",
    "new": "api.new",
    "plan_attention": "api.plan",
    "plan_conv": "api.plan",
    "plan_matmul": "api.plan",
    "plan_model": "api.plan_model",
    "plan_sweep": "api.plan_sweep",
    "plan_vector": "api.plan_vector",
    "profile": "api.profile",
    "run_cases": "api.run",
    "run_command": "api.run_command",
    "run_projects": "api.run_projects",
    "tune": "api.tune",
    "write_compile_commands": "api.editor",
}
__all__ = list(_HOME_OF)


def __getattr__(name: str) -> object:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'tilewright' has no attribute {name!r}")
    return getattr(import_module(f"tilewright.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
