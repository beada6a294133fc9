"""What an editor needs to read the sources of a torch extension."""

import sysconfig
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from tilewright.build.editor import EditorView
from tilewright.build.options import BuildOptions, Generated
from tilewright.build.program import launch_headers
from tilewright.core.errors import InputError
from tilewright.project.extensions import includes_torch
from tilewright.project.survey import Source, survey
from tilewright.run.options import Options
from tilewright.toolkit.torch_support import extension_headers


def torch_view(path: Path, options: Options) -> EditorView | None:
    """None if no source at or below `path` includes torch."""
    found = survey(path).sources if path.is_dir() else [Source(path)] * path.is_file()
    sources = tuple(each.path for each in found if includes_torch(each))
    if not sources:
        return None
    package = find_spec("torch")
    if not (package and package.origin):
        raise InputError("editor.no_torch", source=sources[0].name)
    torch = Path(package.origin).with_name("include")
    installed = (torch, torch / "torch/csrc/api/include", Path(sysconfig.get_path("include")))
    defines = {"TORCH_EXTENSION_NAME": "extension", **options.defines}
    folders = tuple(folder.absolute() for folder in options.include_dirs)
    headers = [
        Generated(name, (each.read_bytes() if isinstance(each, Path) else each).decode())
        for name, each in extension_headers()
    ]
    built = BuildOptions(options.ascend_chip, defines, folders)
    beside = (x.path for x in found if x.path not in sources and b"__global__" in x.text)
    headers += launch_headers([*sources, *beside], built)
    return EditorView(sources, replace(built, system_dirs=installed), headers)
