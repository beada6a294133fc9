"""An operator from a PyTorch module, which is also its reference."""

import tokenize
from dataclasses import replace
from pathlib import Path

from tilewright.core.errors import InputError
from tilewright.generate.importers.pytorch import export_module
from tilewright.generate.project import Blueprint, Target
from tilewright.generate.shaped import limited_blueprint

# Of each argument. A module that splits an axis, say, can be generated only for the size that it is given.
_FREE_AXES = (slice(None), slice(-1), slice(1), slice(0))
_SAME_FOR_ALL_SIZES = ("generate.module.unreadable", "generate.module.no_torch", "generate.module.operator")


def module_blueprint(target: Target, path: Path) -> Blueprint:
    try:
        with tokenize.open(path) as file:
            source = file.read()
    except (OSError, SyntaxError, UnicodeError) as error:
        raise InputError(
            "generate.module.unreadable", path=path, cause=getattr(error, "strerror", None) or str(error)
        ) from None
    for free_axes in _FREE_AXES:
        try:
            module = export_module(path, free_axes)
            blueprint = limited_blueprint(
                target, "; ".join(module.equations), module.inputs, {}, module.limits
            )
            break
        except InputError as error:
            if error.message.id in _SAME_FOR_ALL_SIZES or free_axes is _FREE_AXES[-1]:
                raise
    context = {**blueprint.context, "module": module}
    return replace(blueprint, context=context, reference="shared/module", other_files={"model.py": source})
