"""What Tilewright lacks of torch_npu. Naming or importing one does no harm; calling it is reported."""

from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import NoReturn

from torch_npu._runtime import unsupported

_PACKAGES = ("torch_npu.", "torch.npu.", "torchair.")


class Missing(ModuleType):
    def __getattr__(self, name: str) -> "Missing":
        if name.startswith("__"):
            raise AttributeError(name)
        return Missing(f"{self.__name__}.{name}")

    def __call__(self, *_arguments: object, **_keywords: object) -> NoReturn:
        unsupported(self.__name__)


class MissingModules(MetaPathFinder, Loader):
    """For the end of `sys.meta_path`."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name.startswith(_PACKAGES) else None

    def create_module(self, spec: ModuleSpec) -> Missing:
        return Missing(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass
