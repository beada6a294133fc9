"""Reading the objects of a JSON file, with messages that say where the file is wrong."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tilewright.core.errors import InputError, unknown_name, within
from tilewright.core.messages import Message
from tilewright.core.text import read_text

MAX_CASE_FILE_BYTES = 4 * 2**20

_MAX_DIGITS = 40
_CASE_FILE = Message("cases.case_file")


def read_json(path: Path, what: Message = _CASE_FILE) -> object:
    text = read_text(path, what, max_bytes=MAX_CASE_FILE_BYTES)
    try:
        with within(path):
            document = json.loads(text, object_pairs_hook=_without_repeats, parse_int=_whole_number)
        json.dumps(document, ensure_ascii=False).encode()
        return document
    except UnicodeEncodeError:
        raise InputError("cases.half_character", path=path) from None
    except json.JSONDecodeError as error:
        raise InputError(
            "cases.not_json", path=path, line=error.lineno, column=error.colno, cause=error.msg
        ) from None
    except RecursionError:
        raise InputError("cases.nested_too_deeply", path=path) from None


def checked(value: object, what: str | Message, *types: type) -> Any:
    if type(value) not in types:
        kinds = [Message("cases.json_kind", kind=each.__name__) for each in types]
        raise InputError("cases.wrong_json_type", what=what, kinds=kinds, value=json.dumps(value))
    return value


def entry(record: dict[str, Any], key: str, *types: type) -> Any:
    """The value at `key`, or None."""
    return None if record.get(key) is None else checked(record[key], key, *types)


def refuse_other_keys(record: dict[str, Any], known: Iterable[str]) -> None:
    for key in record:
        if key not in known:
            raise unknown_name(Message("cases.key"), key, known)


def _whole_number(digits: str) -> int:
    if len(digits) > _MAX_DIGITS:
        raise InputError("cases.number_too_large", start=digits[:_MAX_DIGITS])
    return int(digits)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for key, value in pairs:
        if key in record:
            raise InputError("cases.repeated_key", key=key)
        record[key] = value
    return record
