"""Which commands a shell script would start, given no arguments and with each of them succeeding.

The script is followed, never run. Where a condition cannot be known, every branch is followed.
"""

import operator
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from tilewright.core.text import is_file, is_folder
from tilewright.project.scripts import read_script
from tilewright.project.shell_words import ARGUMENT_MARK, SPACE, UNKNOWN, Expander, text_of, unknown
from tilewright.source.includes import plain_path

_MAX_STATEMENTS = 20_000
_NODES_PER_STATEMENT = 10  # A longer one counts as several.
_SIMPLE = ("command", "test_command", "variable_assignment")
_MAX_DEPTH = 8  # Of folders below the project, and of calls.
_FIXED = {"RUN_MODE": ["npu"], "?": ["0"]}
_CLAUSES = ("elif_clause", "else_clause")
_COMPARISONS = {f"-{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
_PATH_TOOLS = ("dirname", "basename", "realpath", "readlink")

Truth = bool | None  # None is unknown.


@dataclass(frozen=True)
class Command:
    """Its words and exported values may hold the marks of `shell_words`."""

    directory: Path
    words: tuple[str, ...]
    environment: Mapping[str, str]


class Shell(Expander):
    """It starts in `root`, and never leaves `repository`.

    `defaults` are what the script takes for an argument, by its mark, where none is given.
    """

    def __init__(self, script: Path, root: Path, repository: Path) -> None:
        super().__init__()
        self.commands: list[Command] = []
        self.defaults: dict[str, str] = {}
        self.variables |= _FIXED | {name: [_as_word(script)] for name in ("0", "BASH_SOURCE")}
        self._root, self._repository = root, repository
        self._directory = self._previous = root
        self._pushed: list[Path] = []
        self._functions: dict[str, Node] = {}
        self._exported: set[str] = set()
        self._printed: list[str] = []
        self._is_certain = True
        self._depth = self._statements = 0
        self._change_to(_as_word(root))
        with suppress(RecursionError):
            self._follow(_parsed(script))

    def output_of(self, substitution: Node) -> list[str]:
        outer, self._printed = self._printed, []
        with self._subshell():
            self._in_turn(substitution.named_children)
        printed, self._printed = self._printed, outer
        return unknown(substitution) if not printed or UNKNOWN in "".join(printed) else [" ".join(printed)]

    def _in_turn(self, nodes: Iterable[Node]) -> Truth:
        return [True, *(self._follow(node) for node in nodes if node.is_named and node.type != "comment")][-1]

    def _follow(self, node: Node) -> Truth:
        self._statements += 1 + (node.descendant_count // _NODES_PER_STATEMENT if node.type in _SIMPLE else 0)
        if self._statements > _MAX_STATEMENTS:
            return None
        parts = node.named_children
        match node.type:
            case "command":
                return self._command(node)
            case "test_command":
                return self._test(parts[0]) if len(parts) == 1 else None
            case "negated_command":
                return _negated(self._in_turn(parts))
            case "list" if len(parts) >= 2:
                stops_at = any(each.type == "||" for each in node.children)
                if (first := self._follow(parts[0])) is stops_at:
                    return first
                with self._branch(first):
                    second = self._follow(parts[-1])
                return None if first is None and second is not stops_at else second
            case "variable_assignment":
                self._assign(node)
            case "declaration_command":
                self._in_turn(parts)
                if node.children[0].type == "export":
                    self._exported |= {text_of(each).partition("=")[0] for each in parts}
            case "function_definition" if parts:
                self._functions[text_of(parts[0])] = node.child_by_field_name("body") or parts[-1]
            case "if_statement":
                self._if([node, *(each for each in parts if each.type in _CLAUSES)])
            case "case_statement" if parts:
                self._case(self.value(parts[0]), [each for each in parts if each.type == "case_item"])
            case "for_statement" if parts:
                values = [word for each in node.children_by_field_name("value") for word in self.words(each)]
                for value in values:
                    self.variables[text_of(parts[0])] = [value]
                    self._follow(parts[-1])
            case "while_statement" | "c_style_for_statement" if parts:
                for start in node.children_by_field_name("initializer"):
                    counter = text_of(start).partition("=")[0].strip()
                    self.variables[counter] = [f"{UNKNOWN}${counter}"]
                with self._branch(None):
                    self._follow(parts[-1])
            case "subshell":
                with self._subshell():
                    return self._in_turn(parts)
            case _:
                return self._in_turn(parts)
        return True

    def _if(self, clauses: Sequence[Node]) -> None:
        is_certain = True
        for clause in clauses:
            parts = [each for each in clause.children if each.type not in _CLAUSES]
            then = next((at for at, each in enumerate(parts) if each.type == "then"), 0)
            if (holds := self._in_turn(parts[:then])) is not False:
                is_certain &= bool(holds)
                with self._branch(is_certain or None):
                    self._in_turn(parts[then:])
                if holds:
                    return

    def _case(self, subject: str, items: Sequence[Node]) -> None:
        subject = ARGUMENT_MARK.sub(lambda mark: self.defaults.get(mark[0], mark[0]), subject)
        is_known = UNKNOWN not in subject and not ARGUMENT_MARK.search(subject)
        for item in items:
            patterns = item.children_by_field_name("value")
            if not is_known or any(fnmatchcase(subject, self.value(each)) for each in patterns):
                with self._branch(is_known or None):
                    self._in_turn(each for each in item.named_children if each not in patterns)
                if is_known:
                    return

    def _test(self, node: Node) -> Truth:
        if node.type not in ("unary_expression", "binary_expression"):
            return None if (value := self._operand(node)) is None else bool(value)
        if len(node.children) < 2:
            return None
        *left, sign, right = node.children
        name = text_of(sign)
        if name == "!":
            return _negated(self._test(right))
        if name in ("&&", "-a", "||", "-o") and left:
            sides, decides = (self._test(left[0]), self._test(right)), name in ("||", "-o")
            return decides if decides in sides else None if None in sides else not decides
        first, second = self._operand(left[0]) if left else "", self._operand(right)
        if first is None or second is None:
            return None
        if name in _COMPARISONS and re.fullmatch(r"-?[0-9]{1,18} -?[0-9]{1,18}", f"{first} {second}"):
            return bool(_COMPARISONS[name](int(first), int(second)))
        is_same = fnmatchcase(first, second) or first == second
        return {"-z": not second, "-n": bool(second), "=": is_same, "==": is_same, "!=": not is_same}.get(
            name
        )

    def _operand(self, node: Node) -> str | None:
        value = ARGUMENT_MARK.sub(lambda mark: self.defaults.get(mark[0], ""), self.value(node))
        return None if UNKNOWN in value else value

    def _assign(self, node: Node) -> None:
        name, given = text_of(node.children[0]), node.child_by_field_name("value")
        values = [""] if not given else self.words(given) if given.type == "array" else [self.value(given)]
        held = self.variables.get(name, [])
        if any(each.type == "+=" for each in node.children):
            values = held + values if given and given.type == "array" else ["".join(held + values)]
        if ARGUMENT_MARK.fullmatch("".join(held)) and re.fullmatch(r"[\w./-]+", "".join(values)):
            self.defaults.setdefault(held[0], values[0])
        elif name not in _FIXED and (self._is_certain or not any(held)):
            self.variables[name] = values[:_MAX_STATEMENTS]

    def _command(self, node: Node) -> Truth:
        parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        name, *words = [word for each in parts for word in self.words(each)] or [""]
        target = next((word for word in words if word == "-" or not word.startswith("-")), "-")
        if name in self._functions and self._depth < _MAX_DEPTH:
            outer, self.arguments, self._depth = self.arguments, words, self._depth + 1
            self._follow(self._functions[name])
            self.arguments, self._depth = outer, self._depth - 1
        elif name in ("source", ".") and self._depth < _MAX_DEPTH:
            if (file := self._path(target)).is_relative_to(self._repository) and is_file(file):
                self._depth += 1
                self._follow(_parsed(file))
                self._depth -= 1
        elif name in ("cd", "pushd"):
            self._pushed += [self._directory] * (name == "pushd")
            self._change_to(_as_word(self._previous) if target == "-" else target)
        elif name == "popd":
            self._change_to(_as_word(self._pushed.pop() if self._pushed else self._root))
        elif name in ("echo", "pwd"):
            self._printed += words if name == "echo" else self.variables["PWD"]
        elif name in _PATH_TOOLS:
            head, tail = os.path.split(target.rstrip("/"))
            by_tool = {"dirname": head or ".", "basename": tail}
            self._printed.append(by_tool.get(name, _as_word(self._path(target))))
        else:
            self._printed.append(UNKNOWN)
            words = [word.replace(SPACE, " ") for word in (name, *words)]
            self.commands.append(Command(self._directory, tuple(words), self._environment_of(node)))
            return None if name in ("test", "grep", "command", "which") else True
        return True

    def _environment_of(self, command: Node) -> dict[str, str]:
        values = {name: " ".join(self.variables[name]) for name in self._exported & self.variables.keys()}
        for each in command.named_children:
            if each.type == "variable_assignment" and (given := each.child_by_field_name("value")):
                values[text_of(each.children[0])] = self.value(given)
        return {name: values[name].replace(SPACE, " ") for name in sorted(values)}

    def _path(self, word: str) -> Path:
        return plain_path(self._directory / word.replace(SPACE, " "))

    def _change_to(self, word: str) -> None:
        folder = self._path(word)
        if UNKNOWN in word or ARGUMENT_MARK.search(word) or not folder.is_relative_to(self._repository):
            # Often it is the project's own place on its author's computer.
            is_own = "build" in folder.name or is_folder(self._root / folder.name)
            folder = self._root / folder.name if is_own and folder.name.isprintable() else self._root
        is_near = len(folder.parts) - len(self._root.parts) <= _MAX_DEPTH
        self._directory, self._previous = folder if is_near else self._root, self._directory
        self.variables["PWD"] = [_as_word(self._directory)]

    @contextmanager
    def _branch(self, condition: Truth) -> Iterator[None]:
        """What is set under an unknown condition does not replace a value that is known."""
        outer = self._is_certain
        self._is_certain &= condition is not None
        yield
        self._is_certain = outer

    @contextmanager
    def _subshell(self) -> Iterator[None]:
        outer = self._directory, self._previous, dict(self.variables), set(self._exported)
        yield
        self._directory, self._previous, self.variables, self._exported = outer


def _parsed(script: Path) -> Node:
    text = re.sub(r"[\x00-\x03]", "", read_script(script))
    return Parser(Language(tree_sitter_bash.language())).parse(f"{text}\n".encode()).root_node


def _as_word(path: Path) -> str:
    return str(path).replace(" ", SPACE)


def _negated(truth: Truth) -> Truth:
    return None if truth is None else not truth
