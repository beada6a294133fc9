"""What Tilewright lacks of torch_npu. Naming or importing one does no harm; calling it is reported."""

from collections.abc import Callable
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NoReturn

from torch_npu._runtime import unsupported

_PACKAGES = ("torch_npu.", "torch.npu.", "torchair.")


class Missing(ModuleType):
    def __getattr__(self, name: str) -> "Missing":
        if name.startswith("__"):
            raise AttributeError(name)
        return Missing(f"{self.__name__}.{name}")

    def __call__(self, *_arguments: object, **_keywords: object) -> NoReturn:
        unsupported(self.__name__)

    def __mro_entries__(self, _bases: object) -> tuple[type]:
        """A class may be derived from it. Making an object of that class is the call."""
        return (type(self.__name__, (), {"__new__": self}),)

    def __instancecheck__(self, _value: object) -> bool:
        return False

    def __or__(self, _other: object) -> Any:
        """For annotations."""
        return Any

    __ror__ = __or__


def the_rest_of(module: str) -> Callable[[str], Missing]:
    """The `__getattr__` of a module that is provided in part."""
    return Missing(module).__getattr__


class MissingModules(MetaPathFinder, Loader):
    """For the end of `sys.meta_path`."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name.startswith(_PACKAGES) else None

    def create_module(self, spec: ModuleSpec) -> Missing:
        return Missing(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass
