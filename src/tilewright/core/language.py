"""Which language the user reads."""

import re
from collections.abc import Mapping

LANGUAGES = ("en", "zh")
LANGUAGE_VARIABLE = "TILEWRIGHT_LANG"
# After ours, those of gettext in its order. The first that is set decides.
_VARIABLES = (LANGUAGE_VARIABLE, "LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")


def language_named(name: str) -> str | None:
    """Ours for a name such as `zh`, `zh-Hans` or `zh_CN.GBK`, if we have it."""
    language = re.split(r"[-_.@]", name.lower())[0]
    return "en" if language in ("c", "posix") else language if language in LANGUAGES else None


def language_of(environment: Mapping[str, str]) -> str:
    """A variable may list several, as in `LANGUAGE=fr:zh_CN:en`."""
    names = next(filter(None, map(environment.get, _VARIABLES)), "")
    return next(filter(None, map(language_named, names.split(":"))), "en")
