"""The catalogue's templates: `str.format`, with a few more format specs for what languages do differently.

{count:# tile|# tiles}     singular or plural; `#` is the number
{count:# 个分块}           the same, in a language with one form
{name:?called {name}|}     the first form if the argument is true or not empty, else the second
{cause:@origin}            the catalogue's entry `origin.CAUSE`
{names:list}               also `and`, `or`, `clauses`, `words`, `lines`: joined as the language does
{size:bytes} {time:us}     a quantity with its unit
{--timeout}                an option, as the caller would write it
"""

from collections.abc import Iterator
from string import Formatter

LIST_STYLES = ("list", "and", "or", "clauses", "words", "lines")


def is_count(spec: str) -> bool:
    return not spec.startswith("?") and ("|" in spec or spec.startswith("# "))


def forms_in(spec: str) -> list[str]:
    """Split at each `|` that is outside braces."""
    forms, depth = [""], 0
    for character in spec.removeprefix("?"):
        depth += (character == "{") - (character == "}")
        if character == "|" and depth == 0:
            forms.append("")
        else:
            forms[-1] += character
    return forms


def fields_in(template: str) -> Iterator[tuple[str, str]]:
    """Each placeholder's field and spec, those inside forms included."""
    for _, field, spec, _ in Formatter().parse(template):
        if field is not None:
            yield field, spec or ""
            yield from fields_in(spec or "")


def placeholders(template: str) -> set[str]:
    """The names of the arguments that a template needs."""
    return {field.partition("[")[0] for field, _ in fields_in(template) if not field.startswith("-")}
