"""The reference that says what an operator should give: an expression, or a Python function."""

import ast
import inspect
import runpy
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np

from tilewright.cases.torch_calls import TENSORS, call_in_any, forms_for, import_torch
from tilewright.core.errors import InconclusiveError, InputError, unknown_name
from tilewright.core.messages import Message
from tilewright.core.text import is_file

REFERENCE_FILE = "reference.py"
REFERENCE_FUNCTION = "reference"
MIN_REFERENCE_SECONDS = 20.0  # A short limit meant for a kernel must still let a reference import torch.
_MIN_BUSY_SECONDS = 0.01  # One that used less since the last look is waiting, and not held up.
_FOUND_FUNCTIONS = (REFERENCE_FUNCTION, "golden")


class ReferenceFailed(InputError):
    """The reference raised an exception for these inputs."""


class ReferenceTimeout(InconclusiveError):
    """The reference ran out of time. That may be due to load, so it says nothing about the inputs."""


# A search evaluates one expression thousands of times, mostly on a few elements.
@lru_cache(maxsize=16)
def _names_in(text: str) -> frozenset[str]:
    return frozenset(each.id for each in ast.walk(ast.parse(text)) if isinstance(each, ast.Name))


@lru_cache(maxsize=16)
def _compiled(text: str) -> CodeType:
    return compile(text, "<string>", "eval")


@dataclass(frozen=True)
class Expression:
    """An expression over the inputs and attributes. They are tensors if it names `torch` or `F`."""

    text: str

    def call(self, arguments: Mapping[str, object]) -> object:
        with users_code(self):
            names = _names_in(self.text)
            try:
                if not names & ({"torch", "F"} - arguments.keys()):
                    return self._evaluate(arguments)
                torch = import_torch()
                modules = {"torch": torch, "F": torch.nn.functional}
                return call_in_any((*TENSORS, "arrays"), self._evaluate, {**modules, **arguments})
            except NameError as error:
                raise unknown_name(
                    Message("cases.reference_name"), str(error.name), [*arguments, "np", "torch"]
                ) from None

    def _evaluate(self, names: Mapping[str, object]) -> object:
        return eval(_compiled(self.text), {"np": np, "numpy": np, **names})

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class FileFunction:
    """A function in a Python file, which is read when first called."""

    path: Path
    name: str

    @cached_property
    def function(self) -> Callable[..., object]:
        if not is_file(self.path):
            raise InputError("cases.no_reference_file", path=self.path)
        with importing_beside(self.path), users_code(self):
            names = runpy.run_path(str(self.path))
        if not callable(names.get(self.name)):
            functions = (name for name, value in names.items() if inspect.isfunction(value))
            raise unknown_name(Message("cases.function_in", path=self.path), self.name, functions)
        function: Callable[..., object] = names[self.name]
        return function

    def call(self, arguments: Mapping[str, object]) -> object:
        function = self.function
        with users_code(self):
            return call_in_any(forms_for(function), partial(_call_with, function), arguments)

    def __str__(self) -> str:
        return f"{self.path}:{self.name}"


@dataclass(frozen=True)
class Function:
    """A function passed in from Python."""

    function: Callable[..., object]

    def call(self, arguments: Mapping[str, object]) -> object:
        with users_code(self):
            return call_in_any(forms_for(self.function), partial(_call_with, self.function), arguments)

    def __str__(self) -> str:
        return str(getattr(self.function, "__name__", self.function))


@dataclass(frozen=True)
class MsopstFunction(FileFunction):
    """msopst's `calc_expect_func`, to which every tensor is a dict with its value, shape and dtype."""


@dataclass(frozen=True)
class ModelClass(FileFunction):
    """The torch module of a task in KernelBench's form. task.py makes a reference of it."""


@dataclass(frozen=True)
class _NoFunction(FileFunction):
    """A reference.py that names no reference. It may be any script, so it is never run."""

    def call(self, arguments: Mapping[str, object]) -> object:
        raise InputError(
            "cases.no_reference_function", path=self.path, names=_FOUND_FUNCTIONS, file=REFERENCE_FILE
        )


Reference = Expression | FileFunction | Function


def parse_reference(text: str, folder: Path = Path()) -> Reference:
    """Read `file.py:function`, `file.py` or an expression. A relative file name starts from `folder`."""
    text = text.strip()
    file, _, name = text.rpartition(":")
    if file.lower().endswith(".py") and name.isidentifier():
        return (ModelClass if _has_class(folder / file, name) else FileFunction)(folder / file, name)
    if text.lower().endswith(".py"):
        return FileFunction(folder / text, REFERENCE_FUNCTION)
    try:
        ast.parse(text, mode="eval")
    except (SyntaxError, ValueError, MemoryError, RecursionError) as error:
        reason = getattr(error, "msg", error)
        raise InputError("cases.bad_reference", text=text, cause=reason) from None
    return Expression(text)


def _has_class(path: Path, name: str) -> bool:
    with suppress(OSError, SyntaxError, ValueError, RecursionError):  # Calling it tells what is wrong.
        statements = ast.parse(path.read_bytes()).body if is_file(path) else []
        return any(isinstance(each, ast.ClassDef) and each.name == name for each in statements)
    return False


def reference_beside(folder: Path) -> Reference | None:
    """The function `reference` or `golden` of the folder's reference.py, however it gets that name."""
    path = folder / REFERENCE_FILE
    if not path.is_file():
        return None
    try:
        module = compile(path.read_bytes(), path, "exec")
    except (SyntaxError, ValueError):
        return FileFunction(path, REFERENCE_FUNCTION)  # Calling it tells what is wrong.
    name = next((name for name in _FOUND_FUNCTIONS if name in module.co_names), None)
    if name or ("*",) in module.co_consts:
        return FileFunction(path, name or REFERENCE_FUNCTION)
    return _NoFunction(path, REFERENCE_FUNCTION)


def by_output(result: object, names: Sequence[str], *, optional: Sequence[str] = ()) -> dict[str, Any]:
    """Give each part of a reference's result its output's name. None stands for "do not compare"."""
    if isinstance(result, Mapping):
        for name in result:
            if name not in names:
                raise unknown_name(Message("cases.result_output"), str(name), names)
        parts = dict(result)
    else:
        is_several = isinstance(result, tuple) or (isinstance(result, list) and len(names) > 1)
        values = list(result) if is_several and isinstance(result, Sequence) else [result]
        if len(values) > len(names) or not set(names[len(values) :]) <= set(optional):
            raise InputError("cases.too_few_results", count=len(values), wanted=len(names), names=names)
        parts = dict(zip(names, values, strict=False))
    parts = {name: value for name, value in parts.items() if value is not None}
    if not parts:
        raise InputError("cases.no_result")
    return parts


def _call_with(function: Callable[..., object], arguments: Mapping[str, object]) -> object:
    """Pass by name what the function names. Its other required parameters take the rest in order."""
    if isinstance(function, np.ufunc):
        return function(*list(arguments.values())[: function.nin])
    parameters = list(inspect.signature(function).parameters.values())
    named = {parameter.name for parameter in parameters}
    rest = {name: value for name, value in arguments.items() if name not in named}
    positional: list[object] = []
    keywords: dict[str, object] = {}
    for parameter in parameters:
        if parameter.kind is parameter.VAR_POSITIONAL:
            positional += [rest.pop(name) for name in list(rest)]
        elif parameter.kind is parameter.VAR_KEYWORD:
            keywords |= rest
        elif parameter.kind is parameter.KEYWORD_ONLY:
            if arguments.get(parameter.name) is not None:
                keywords[parameter.name] = arguments[parameter.name]
        elif parameter.default is not parameter.empty:
            value = arguments.get(parameter.name)
            positional.append(parameter.default if value is None else value)
        elif parameter.name in arguments:
            positional.append(arguments[parameter.name])
        elif rest:
            positional.append(rest.pop(next(iter(rest))))
        else:
            raise unknown_name(Message("cases.reference_parameter"), parameter.name, arguments)
    return function(*positional, **keywords)


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """End a reference that takes too long. Only the main thread can, and only if the alarm is free.

    Time in which other programs had the processors does not count.
    """
    seconds = max(seconds, MIN_REFERENCE_SECONDS)
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGALRM):
        yield
        return

    started = checked = time.thread_time()

    def give_up(*_: object) -> None:
        nonlocal checked
        earlier, checked = checked, time.thread_time()
        if checked - started < seconds and checked - earlier > _MIN_BUSY_SECONDS:
            signal.setitimer(signal.ITIMER_REAL, max(seconds - (checked - started), 1))
            return
        raise ReferenceTimeout("cases.reference_timeout", seconds=seconds)

    signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, min(seconds, 2**30))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)


@contextmanager
def importing_beside(path: Path) -> Iterator[None]:
    """As for a script, the modules beside the file can be imported."""
    sys.path.insert(0, folder := str(path.absolute().parent))
    try:
        yield
    finally:
        sys.path.remove(folder)


@contextmanager
def users_code(reference: Reference) -> Iterator[None]:
    """Keep its printing off our standard output, and put its failure into a message."""
    try:
        with redirect_stdout(sys.stderr), np.errstate(all="ignore"):
            yield
    except (InputError, ReferenceTimeout):
        raise
    except (Exception, SystemExit) as error:
        file = str(reference.path) if isinstance(reference, FileFunction) else None
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file
        ]
        raise ReferenceFailed(
            "cases.reference_failed",
            reference=str(reference),
            line=lines[-1] if lines else None,
            kind=type(error).__name__,
            cause=error,
        ) from error
