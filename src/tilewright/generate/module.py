"""An operator from a PyTorch module, which is also its reference."""

import tokenize
from dataclasses import replace
from pathlib import Path

from tilewright.core.errors import InputError
from tilewright.generate.importers.pytorch import export_module
from tilewright.generate.project import Blueprint, Target
from tilewright.generate.shaped import limited_blueprint


def module_blueprint(target: Target, path: Path) -> Blueprint:
    try:
        with tokenize.open(path) as file:
            source = file.read()
    except (OSError, SyntaxError, UnicodeError) as error:
        raise InputError(
            "generate.module.unreadable", path=path, cause=getattr(error, "strerror", None) or str(error)
        ) from None
    module = export_module(path)
    blueprint = limited_blueprint(target, "; ".join(module.equations), module.inputs, {}, module.limits)
    context = {**blueprint.context, "module": module}
    return replace(blueprint, context=context, reference="shared/module", other_files={"model.py": source})
