"""`tilewright explain` as text."""

from collections.abc import Sequence
from shutil import get_terminal_size
from textwrap import indent

from tilewright.core.messages import say
from tilewright.findings.explain import Explanation
from tilewright.report.columns import wrapped

_WIDEST = 100


def explanation_text(explanation: Explanation) -> str:
    width = min(get_terminal_size().columns, _WIDEST)
    parts = (
        f"{explanation.code}: {explanation.summary}",
        wrapped(explanation.rule, width),
        say("report.explain.wrong", code=indent(explanation.wrong, "    ")),
        say("report.explain.right", code=indent(explanation.right, "    ")),
        wrapped(say("report.explain.fix", mend=explanation.mend), width),
    )
    return "\n\n".join(parts)


def index_text(explanations: Sequence[Explanation]) -> str:
    width = max(len(each.code) for each in explanations)
    return "\n".join(f"{each.code:<{width}}  {each.summary}" for each in explanations)
