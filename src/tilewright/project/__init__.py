"""What a folder holds: sources, options, harnesses, test data."""

from tilewright.project.discovery import discover, find_projects
from tilewright.project.model import (
    AnyProject,
    Entry,
    KernelKind,
    KernelProject,
    OperatorProject,
    Parameter,
    ProgramProject,
    Project,
    Script,
)

__all__ = [
    "AnyProject",
    "Entry",
    "KernelKind",
    "KernelProject",
    "OperatorProject",
    "Parameter",
    "ProgramProject",
    "Project",
    "Script",
    "discover",
    "find_projects",
]
