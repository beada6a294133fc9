"""Alter one cap, epsilon, comparison, accumulator or initial value at a time, and count what `check` catches.

`pytest -s` prints the count, and the mutants that got away.
"""

import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from tilewright.cases.case import Case, parse_sizes
from tilewright.cases.choice import CaseChoice
from tilewright.cases.reference import Expression
from tilewright.cases.specs import parse_spec
from tilewright.search.checking import CheckJob, check_project

HERE = Path(__file__).parent
SOURCE = (HERE / "arithmetic.cpp").read_text()
FIRST_NUMBER = 1000  # Beyond the attributes that the search takes for thresholds.

# The dtypes of x and g, the output, the attribute a, and the reference.
OPERATORS = {
    "gated_swish": (
        "float32",
        "float32",
        "float32[N]",
        0.25,
        "np.where(g > a, x * np.clip(x + 3, 0, 6) / 6, 0)",
    ),
    "rms_norm": ("float16", "float16", "float16[N]", 1e-5, "x / np.sqrt((x * x).mean() + a) * g"),
    "softmax": ("float32", "float32", "float32[N]", 0.0, "(e := np.exp(x + g - (x + g).max())) / e.sum()"),
    "quantise": ("float32", "float32", "int8[N]", 20.0, "np.clip(np.rint(x * a + g), -127, 127)"),
    "statistics": (
        *("float32", "int32", "int64[4]", 0.75),
        "np.array([g.sum(), g.min(), x.argmax(), (x >= a).sum()])",
    ),
}


@dataclass(frozen=True)
class Mutant:
    operator: str
    number: int
    harmful: bool = False
    old: str = ""
    new: str = ""

    def source(self):
        body = re.search(rf"(?ms)^__aicore__ inline void {self.operator}\(.*?^}}\n", SOURCE)[0]
        assert not self.old or body.count(self.old) == 1, self
        return body.replace(self.old, self.new).replace(self.operator, f"mutant_{self.number}", 1)

    def checked(self, path):
        x, g, y, a, reference = OPERATORS[self.operator]
        case = Case(
            inputs={"x": parse_spec(f"{x}[N]"), "g": parse_spec(f"{g}[N]")},
            outputs={"y": parse_spec(y)},
            attrs={"n": "N", "a": a, "number": self.number},
            dims={"N": parse_sizes("1,77,512,3001")},
            reference=Expression(reference),
            block_dim=1,
        )
        return check_project(CheckJob(path, self.operator, choice=CaseChoice(case)))


def read_mutants():
    operator = None
    for number, line in enumerate(
        (HERE / "arithmetic_mutants.txt").read_text().splitlines(), FIRST_NUMBER + 1
    ):
        if line in OPERATORS:
            operator = line
            yield Mutant(operator, number)
        elif "|" in line and not line.startswith("#"):
            label, _, old, new = map(str.strip, line.split("|"))
            yield Mutant(operator, number, label == "harmful", old, new)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """All mutants are compiled once, into a kernel that calls one by its number."""
    mutants = list(read_mutants())
    calls = "".join(
        f"if (number == {each.number}) mutant_{each.number}(x, g, y, n, a);\n" for each in mutants
    )
    path = tmp_path_factory.mktemp("mutants") / "mutants.cpp"
    path.write_text(
        SOURCE[: SOURCE.index("// y = ")]
        + '#pragma GCC optimize("O0")\n'
        + "".join(each.source() for each in mutants)
        + "__global__ __aicore__ void chosen(GM_ADDR x, GM_ADDR g, GM_ADDR y, uint32_t n, float a,"
        + f" int number) {{\n{calls}}}\n"
    )
    return {mutant: mutant.checked(path) for mutant in mutants}


def test_harmful_mutants_are_caught_and_harmless_ones_are_not(results):
    harmful = [mutant for mutant in results if mutant.harmful]
    missed = [mutant for mutant in harmful if results[mutant].status != "failed"]
    blamed = {
        mutant: (result.message, *(each.command for each in result.evidence))
        for mutant, result in results.items()
        if not mutant.harmful and result.status != "ok"
    }
    print(f"\ncaught {len(harmful) - len(missed)} of {len(harmful)}", *missed, sep="\n")
    print(f"blamed {len(blamed)} of {len(results) - len(harmful)}", *blamed.items(), sep="\n")
    assert not blamed
    found = (each for result in results.values() for each in result.findings)
    assert [str(each) for each in found if each.code != "wrong-result"] == []
    assert len(harmful) >= 60
    assert len(missed) <= 0.05 * len(harmful), missed
