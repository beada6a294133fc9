"""The part of libclang's C interface that is used here.

The wheel's own binding is several times slower for each node, and lacks operators and constant values.
"""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from ctypes import (
    CDLL,
    CFUNCTYPE,
    Structure,
    byref,
    c_char_p,
    c_int,
    c_longlong,
    c_uint,
    c_void_p,
    py_object,
)
from ctypes import POINTER as PointerTo
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import Any

import clang  # type: ignore[import-untyped]

from tilewright.core.faults import CallSite


class Kind(IntEnum):
    """CXCursorKind. An implicit conversion is one of the IMPLICIT nodes."""

    STRUCT, UNION, CLASS, FIELD, ENUMERATOR, FUNCTION, VARIABLE, PARAMETER = 2, 3, 4, 6, 7, 8, 9, 10
    TYPEDEF, METHOD, NAMESPACE, LINKAGE, CONSTRUCTOR, DESTRUCTOR, CONVERSION = 20, 21, 22, 23, 24, 25, 26
    TYPE_PARAMETER, VALUE_PARAMETER, TEMPLATE_PARAMETER, FUNCTION_TEMPLATE, ALIAS = 27, 28, 29, 30, 36
    BASE, IMPLICIT, NAME, MEMBER, CALL, PARENTHESES, UNARY, SUBSCRIPT = 44, 100, 101, 102, 103, 111, 112, 113
    BINARY, COMPOUND_ASSIGNMENT, CONDITIONAL, C_CAST, STATIC_CAST, DYNAMIC_CAST = 114, 115, 116, 117, 124, 125
    REINTERPRET_CAST, FUNCTIONAL_CAST, TYPEID, THROW, NEW, DELETE, SIZEOF = 126, 128, 129, 133, 134, 135, 136
    LAMBDA, BLOCK, IF, TRY, DECLARATIONS, ANNOTATION, STATIC_ASSERT = 144, 202, 205, 223, 231, 406, 602
    INITIALISED_MEMBER, LIST, THIS, ATTRIBUTED, LABEL, CASE, DEFAULT = 47, 119, 132, 200, 201, 203, 204
    SWITCH, WHILE, DO, FOR, GOTO, CONTINUE, BREAK, RETURN = 206, 207, 208, 209, 210, 212, 213, 214
    RANGE_FOR, NULL, TEMPLATE_NAME, PACKED, MACRO_DEFINITION = 225, 131, 45, 408, 501


class TypeKind(IntEnum):
    """CXTypeKind. The unsigned integers lie between BOOL and CHAR, the signed ones from there to FLOAT."""

    VOID, BOOL, CHAR, FLOAT, DOUBLE, LONG_DOUBLE, HALF = 2, 3, 13, 21, 22, 23, 32
    POINTER, RECORD, ENUM, TYPEDEF, ARRAY, UNSIZED_ARRAY, ELABORATED = 101, 105, 106, 107, 112, 114, 119
    TEMPLATE_ARGUMENT, UNSIGNED_CHAR, UNSIGNED_SHORT, SIGNED_CHAR, SHORT = 1, 5, 8, 14, 16
    REFERENCE, TEMPORARY_REFERENCE, UNSIGNED_INT, INT = 103, 104, 9, 17


FUNCTIONS = (Kind.FUNCTION, Kind.METHOD, Kind.CONSTRUCTOR, Kind.DESTRUCTOR, Kind.CONVERSION)
CASTS = (Kind.C_CAST, Kind.STATIC_CAST, Kind.REINTERPRET_CAST, Kind.FUNCTIONAL_CAST)
LOOPS = (Kind.WHILE, Kind.DO, Kind.FOR, Kind.RANGE_FOR)
_FIRST_EXPRESSION = 100
_FOR_SAVING, _SKIP_BODIES, _RECORD_SKIPPED_LINES, _KEEP_GOING = 0x12, 0x40, 0x1, 0x200
_INTEGER_RESULT, _STRING_RESULT = 1, 4
_WARNINGS, _ERRORS = (2,), (3, 4)
_NAME, _NAME_AND_ARGUMENTS = 4, 6
_NO_INITIALISERS, _NO_BODIES = 6, 17
_PUBLIC = 1
_IN_MACRO = 2**31  # A bit of a location.


class _String(Structure):
    _fields_ = (("data", c_void_p), ("flags", c_uint))


class _Location(Structure):
    _fields_ = (("data", c_void_p * 2), ("offset", c_uint))


class _Range(Structure):
    _fields_ = (("data", c_void_p * 2), ("start", c_uint), ("end", c_uint))


class _Ranges(Structure):
    _fields_ = (("count", c_uint), ("ranges", PointerTo(_Range)))


class Type(Structure):
    _fields_ = (("kind", c_int), ("data", c_void_p * 2))

    @property
    def spelling(self) -> str:
        return _text(_c.getTypeSpelling(self))

    @property
    def canonical(self) -> "Type":
        """Without aliases."""
        return self if TypeKind.VOID <= self.kind <= TypeKind.HALF else _type(_c.getCanonicalType(self))

    @property
    def bare(self) -> "Type":
        """Without aliases, reference and const."""
        if not self.kind:  # No type, such as what a number points to. libclang would crash.
            return self
        return _type(_c.getUnqualifiedType(_c.getNonReferenceType(_c.getCanonicalType(self))))

    @property
    def pointee(self) -> "Type":
        return _type(_c.getPointeeType(self))

    @property
    def elements(self) -> "tuple[Type, int]":
        """Those of an array of any rank, and their number. Anything else is one element."""
        element, count = self.bare, 1
        while element.kind == TypeKind.ARRAY:
            element, count = _c.getArrayElementType(element).bare, count * _c.getArraySize(element)
        return element, count

    @property
    def nbytes(self) -> int:
        """Negative if it is not known."""
        return int(_c.Type_getSizeOf(self))

    @property
    def alignment(self) -> int:
        return int(_c.Type_getAlignOf(self))

    @property
    def is_const(self) -> bool:
        return bool(_c.isConstQualifiedType(self.canonical))

    @property
    def is_plain(self) -> bool:
        """Whether it is plain old data, which no constructor sets."""
        return bool(_c.isPODType(self))

    @property
    def declaration(self) -> "Node":
        return _node(_c.getTypeDeclaration(self))

    @property
    def fields(self) -> "list[Node]":
        found: list[Node] = []
        _c.Type_visitFields(self, _collect_field, found)
        return found

    def template_argument(self, index: int) -> "Type":
        return _type(_c.Type_getTemplateArgumentAsType(self, index))


class Node(Structure):
    """A cursor. It knows its `parent` if it was reached through `children`."""

    _fields_ = (("kind", c_int), ("extra", c_int), ("data", c_void_p * 3))
    parent: "Node | None" = None

    @cached_property
    def children(self) -> "list[Node]":
        found: list[Node] = []
        _c.visitChildren(self, _collect_child, found)
        for child in found:
            child.parent = self
        return found

    @cached_property
    def name(self) -> str:
        return _text(_c.getCursorSpelling(self))

    @property
    def symbol(self) -> str:
        """Its name for the linker."""
        return _text(_c.Cursor_getMangling(self))

    @cached_property
    def type(self) -> Type:
        return _type(_c.getCursorType(self))

    @cached_property
    def site(self) -> CallSite:
        """Where a macro made the node, the line that uses the macro."""
        return _site_of(_c.getCursorLocation(self))

    @property
    def is_in_macro(self) -> bool:
        """Whether a macro made its first token."""
        return bool(_c.getCursorExtent(self).start & _IN_MACRO)

    @property
    def start(self) -> tuple[int, int, int]:
        """The line, column and byte in the file that was read: its own, or those of its macro."""
        return _expansion_of(_c.getRangeStart(_c.getCursorExtent(self)))

    @property
    def end(self) -> int:
        return _expansion_of(_c.getRangeEnd(_c.getCursorExtent(self)))[2]

    @cached_property
    def referenced(self) -> "Node | None":
        return _or_none(_c.getCursorReferenced(self))

    @property
    def definition(self) -> "Node | None":
        return _or_none(_c.getCursorDefinition(self))

    @property
    def template(self) -> "Node | None":
        """What it is an instance of."""
        return _or_none(_c.getSpecializedCursorTemplate(self))

    @property
    def initialiser(self) -> "Node | None":
        if initialiser := _or_none(_c.Cursor_getVarDeclInitializer(self)):
            initialiser.parent = self
        return initialiser

    @property
    def scope(self) -> "Node":
        return _node(_c.getCursorSemanticParent(self))

    @property
    def identity(self) -> int:
        """The same for all cursors of one declaration."""
        return int(self.data[0])

    @property
    def arguments(self) -> "list[Node]":
        """Those of a call, or the parameters of a function."""
        found = [_c.Cursor_getArgument(self, index) for index in range(_c.Cursor_getNumArguments(self))]
        for argument in found:
            argument.parent = self
        return found

    @property
    def annotations(self) -> list[str]:
        has_any = self.kind == Kind.FUNCTION_TEMPLATE or _c.Cursor_hasAttrs(self)
        return [each.name for each in self.children if each.kind == Kind.ANNOTATION] if has_any else []

    @property
    def operator(self) -> str:
        if self.kind == Kind.UNARY:
            return _text(_c.getUnaryOperatorKindSpelling(_c.getCursorUnaryOperatorKind(self)))
        return _text(_c.getBinaryOperatorKindSpelling(_c.getCursorBinaryOperatorKind(self)))

    @property
    def result_type(self) -> Type:
        return _type(_c.getCursorResultType(self))

    @property
    def aliased_type(self) -> Type:
        return _type(_c.getTypedefDeclUnderlyingType(self))

    @property
    def enum_type(self) -> Type:
        return _type(_c.getEnumDeclIntegerType(self))

    @property
    def offset_bits(self) -> int:
        return int(_c.Cursor_getOffsetOfField(self))

    @property
    def is_code(self) -> bool:
        """An expression or a statement."""
        return bool(_FIRST_EXPRESSION <= self.kind <= Kind.DECLARATIONS)

    @property
    def is_in_system_header(self) -> bool:
        return bool(_c.Location_isInSystemHeader(_c.getCursorLocation(self)))

    @property
    def is_definition(self) -> bool:
        return bool(_c.isCursorDefinition(self))

    @property
    def is_invalid(self) -> bool:
        return bool(_c.isInvalidDeclaration(self))

    @property
    def is_virtual(self) -> bool:
        return bool(_c.CXXMethod_isVirtual(self) or _c.isVirtualBase(self))

    @property
    def is_defaulted(self) -> bool:
        return bool(_c.CXXMethod_isDefaulted(self))

    @property
    def is_bit_field(self) -> bool:
        return bool(_c.Cursor_isBitField(self))

    @property
    def is_public(self) -> bool:
        return bool(_c.getCXXAccessSpecifier(self) == _PUBLIC)

    @property
    def has_attributes(self) -> bool:
        return bool(_c.Cursor_hasAttrs(self))

    @property
    def is_packed(self) -> bool:
        """For a member: whether an attribute lets it lie at any address."""
        owners = filter(_c.Cursor_hasAttrs, (self, self.scope))
        return any(each.kind == Kind.PACKED for owner in owners for each in owner.children)

    @property
    def is_bare(self) -> bool:
        """For a variable: whether it is written with no initialiser, though a constructor may run."""
        printed = self._printed()
        return "=" not in printed and bool(re.search(rf"\b{re.escape(self.name)}(?:\[.*])?$", printed))

    @property
    def name_start(self) -> tuple[int, int, int]:
        """As `start`, for the name that it declares."""
        return _expansion_of(_c.getCursorLocation(self))

    @property
    def is_static(self) -> bool:
        return bool(_c.Cursor_hasVarDeclGlobalStorage(self) == 1)

    @property
    def is_constexpr(self) -> bool:
        return not {"constexpr", "consteval"}.isdisjoint(self._words())

    @property
    def is_inline(self) -> bool:
        """In the language's sense, as in a class's body, unless an attribute says otherwise."""
        words = {word.strip("_") for word in self._words()}
        return "noinline" not in words and bool(_c.Cursor_isFunctionInlined(self) or "always_inline" in words)

    def _words(self) -> list[str]:
        return re.findall(r"\w+", self._printed(_NO_INITIALISERS, _NO_BODIES))

    def _printed(self, *settings: int) -> str:
        """libclang tells some things only by printing the declaration."""
        policy = _c.getCursorPrintingPolicy(self)
        for wanted in settings:
            _c.PrintingPolicy_setProperty(policy, wanted, 1)
        text = _text(_c.getCursorPrettyPrinted(self, policy))
        _c.PrintingPolicy_dispose(policy)
        return text

    @property
    def has_template_arguments(self) -> bool:
        """Whether they are written after this name."""
        ends = {_c.getCursorReferenceNameRange(self, how, 0).end for how in (_NAME, _NAME_AND_ARGUMENTS)}
        return len(ends) > 1

    @cached_property
    def value(self) -> int | str | float | None:
        """What the compiler folds it to. Of a floating-point constant, only that it is one: NaN."""
        if not (result := _c.Cursor_Evaluate(self)):
            return None
        kind = _c.EvalResult_getKind(result)
        value = (
            int(_c.EvalResult_getAsLongLong(result))
            if kind == _INTEGER_RESULT
            else _c.EvalResult_getAsStr(result).decode(errors="replace")
            if kind == _STRING_RESULT
            else float("nan")
        )
        _c.EvalResult_dispose(result)
        return value if kind else None


class TranslationUnit:
    """It lives until the process ends. What a precompiled header declares is not among `root`'s children."""

    def __init__(self, arguments: Sequence[str], *, to_save: bool = False, bodies: bool = True) -> None:
        options = _KEEP_GOING | (_FOR_SAVING if to_save else _RECORD_SKIPPED_LINES)
        words = (c_char_p * len(arguments))(*map(os.fsencode, arguments))
        self._unit = _c.parseTranslationUnit(
            _c.createIndex(1, 0), None, words, len(words), None, 0, options | _SKIP_BODIES * (not bodies)
        )
        if not self._unit:
            raise RuntimeError(f"clang could not start on {arguments[-1]}")
        self.root = _node(_c.getTranslationUnitCursor(self._unit))

    def save(self, name: str) -> None:
        if _c.saveTranslationUnit(self._unit, os.fsencode(name), 0):
            raise RuntimeError(f"clang could not save {name}")

    def errors(self) -> Iterator[tuple[CallSite, str]]:
        return self._diagnostics(_ERRORS)

    def warnings(self) -> Iterator[tuple[CallSite, str]]:
        return self._diagnostics(_WARNINGS)

    def _diagnostics(self, severities: tuple[int, ...]) -> Iterator[tuple[CallSite, str]]:
        for index in range(_c.getNumDiagnostics(self._unit)):
            each = _c.getDiagnostic(self._unit, index)
            if _c.getDiagnosticSeverity(each) in severities:
                yield _site_of(_c.getDiagnosticLocation(each)), _text(_c.getDiagnosticSpelling(each))

    def lines_of(self, node: Node) -> range:
        return _lines_in(_c.getCursorExtent(node))

    def span_of(self, node: Node) -> tuple[int, int, int, int] | None:
        """Its line, column, first byte and end in the file that was read. None inside a macro's body."""
        extent = _c.getCursorExtent(node)
        line, column, start, end, macro = c_uint(), c_uint(), c_uint(), c_uint(), c_uint()
        _c.getFileLocation(_c.getRangeStart(extent), None, byref(line), byref(column), byref(start))
        _c.getFileLocation(_c.getRangeEnd(extent), None, None, None, byref(end))
        _c.getExpansionLocation(_c.getRangeStart(extent), None, None, None, byref(macro))
        if (start.value != macro.value) != self.ends_in_argument(node):
            return None
        if extent.start & _IN_MACRO and not self.ends_in_argument(node):
            # As with a constant's name, or with `__gm__`.
            may_start_with_one = node.kind in (Kind.IMPLICIT, Kind.DECLARATIONS)
            if not (may_start_with_one and node.parent and self.span_of(node.parent)):
                return None
        return line.value, column.value, start.value, end.value

    def ends_in_argument(self, node: Node) -> bool:
        """Whether its last token is one of an argument of a macro."""
        return bool(_c.getCursorExtent(node).end & _IN_MACRO)

    def skipped_lines(self, path: str) -> list[range] | None:
        """From each false #if to the directive that ends it. None if the file was never included."""
        file = _c.getFile(self._unit, os.fsencode(path))
        if not file or not _c.getLocationForOffset(self._unit, file, 0).offset:
            return None
        skipped = _c.getSkippedRanges(self._unit, file).contents
        return [_lines_in(each) for each in skipped.ranges[: skipped.count]]


def _expansion_of(location: _Location) -> tuple[int, int, int]:
    line, column, offset = c_uint(), c_uint(), c_uint()
    _c.getExpansionLocation(location, None, byref(line), byref(column), byref(offset))
    return line.value, column.value, offset.value


def _lines_in(extent: _Range) -> range:
    return range(_site_of(_c.getRangeStart(extent)).line, _site_of(_c.getRangeEnd(extent)).line + 1)


def _site_of(location: _Location) -> CallSite:
    file, line = _String(), c_uint()
    _c.getPresumedLocation(location, byref(file), byref(line), None)
    return CallSite(_text(file), line.value)


def _text(string: _String) -> str:
    text = os.fsdecode(_c.getCString(string) or b"")
    _c.disposeString(string)
    return text


def _node(node: Node) -> Node:
    """ctypes knows the type of a result, and mypy does not."""
    return node


def _type(type: Type) -> Type:
    return type


def _or_none(node: Node) -> Node | None:
    return node if node.data[0] else None


def _collector(*between: type) -> Callable[..., int]:
    def collect(node: Node, *rest: Any) -> int:
        rest[-1].append(node)
        return 1

    return CFUNCTYPE(c_int, Node, *between, py_object)(collect)


_collect_child, _collect_field = _collector(Node), _collector()
_P = c_void_p
# The result, the parameters, and the functions that have them.
_SIGNATURES: tuple[tuple[Any, tuple[Any, ...], str], ...] = (
    (_P, (c_int, c_int), "createIndex"),
    (_P, (_P, c_char_p, _P, c_int, _P, c_uint, c_uint), "parseTranslationUnit"),
    (c_int, (_P, c_char_p, c_uint), "saveTranslationUnit"),
    (Node, (_P,), "getTranslationUnitCursor"),
    (c_int, (_P,), "getNumDiagnostics getDiagnosticSeverity EvalResult_getKind"),
    (None, (_P,), "EvalResult_dispose PrintingPolicy_dispose"),
    (c_longlong, (_P,), "EvalResult_getAsLongLong"),
    (c_char_p, (_P,), "EvalResult_getAsStr"),
    (_P, (_P, c_uint), "getDiagnostic"),
    (_Location, (_P,), "getDiagnosticLocation"),
    (_String, (_P,), "getDiagnosticSpelling"),
    (_P, (_P, c_char_p), "getFile"),
    (_Location, (_P, _P, c_uint), "getLocationForOffset"),
    (PointerTo(_Ranges), (_P, _P), "getSkippedRanges"),
    (None, (_P, c_int, c_uint), "PrintingPolicy_setProperty"),
    (c_char_p, (_String,), "getCString"),
    (None, (_String,), "disposeString"),
    (_String, (c_int,), "getUnaryOperatorKindSpelling getBinaryOperatorKindSpelling"),
    (_Location, (_Range,), "getRangeStart getRangeEnd"),
    (None, (_Location, _P, _P, _P), "getPresumedLocation"),
    (None, (_Location, _P, _P, _P, _P), "getExpansionLocation getFileLocation"),
    (c_int, (_Location,), "Location_isInSystemHeader"),
    (c_int, (Node, _P, py_object), "visitChildren"),
    (_String, (Node,), "getCursorSpelling Cursor_getMangling"),
    (_String, (Node, _P), "getCursorPrettyPrinted"),
    (_Location, (Node,), "getCursorLocation"),
    (_Range, (Node,), "getCursorExtent"),
    (_Range, (Node, c_uint, c_uint), "getCursorReferenceNameRange"),
    (_P, (Node,), "Cursor_Evaluate getCursorPrintingPolicy"),
    (Type, (Node,), "getCursorType getCursorResultType getTypedefDeclUnderlyingType getEnumDeclIntegerType"),
    (Node, (Node,), "getCursorReferenced getCursorDefinition getCursorSemanticParent"),
    (Node, (Node,), "getSpecializedCursorTemplate Cursor_getVarDeclInitializer"),
    (Node, (Node, c_uint), "Cursor_getArgument"),
    (c_longlong, (Node,), "Cursor_getOffsetOfField"),
    (c_int, (Node,), "Cursor_getNumArguments Cursor_hasAttrs Cursor_isBitField isCursorDefinition"),
    (
        c_int,
        (Node,),
        "CXXMethod_isVirtual CXXMethod_isDefaulted isVirtualBase Cursor_hasVarDeclGlobalStorage",
    ),
    (c_int, (Node,), "getCursorUnaryOperatorKind getCursorBinaryOperatorKind isInvalidDeclaration"),
    (c_int, (Node,), "Cursor_isFunctionInlined getCXXAccessSpecifier"),
    (_String, (Type,), "getTypeSpelling"),
    (
        Type,
        (Type,),
        "getCanonicalType getUnqualifiedType getNonReferenceType getPointeeType getArrayElementType",
    ),
    (Type, (Type, c_uint), "Type_getTemplateArgumentAsType"),
    (c_longlong, (Type,), "getArraySize Type_getSizeOf Type_getAlignOf"),
    (c_int, (Type,), "isConstQualifiedType isPODType"),
    (Node, (Type,), "getTypeDeclaration"),
    (c_int, (Type, _P, py_object), "Type_visitFields"),
)


def _load() -> Any:
    library = CDLL(str(Path(clang.__file__).parent / "native" / "libclang.so"))
    for result, parameters, names in _SIGNATURES:
        for name in names.split():
            function = library[f"clang_{name}"]
            function.restype, function.argtypes = result, parameters
            setattr(library, name, function)
    return library


_c = _load()
