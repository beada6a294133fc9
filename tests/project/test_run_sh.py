import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.trees import write_tree

from tilewright.project.recipes import read_steps
from tilewright.project.shell import Shell

SCRIPTS = {"scripts/gen_data.py": "", "scripts/verify_result.py": ""}


def steps_of(root, run_sh, main="", **files):
    return read_steps(write_tree(root, {"run.sh": run_sh, **SCRIPTS, **files}), main)


@pytest.mark.parametrize(
    ("run_sh", "arguments"),
    [
        (
            'SIZES=(4 "a b"); SIZES+=(5)\n./demo --size "${SIZES[@]}" ${SIZES[0]}',
            ("--size", "4", "a b", "5", "4"),
        ),
        ('N="${2:-16}"; ./demo "n$N; x" \'$N\'', ("n16; x", "$N")),
        ('MODE=a\nif [ "$MODE" = b ]; then ./demo 1; else ./demo 2; fi', ("2",)),
        ('if [ "$1" = clean ]; then ./demo clean; exit; fi\n./demo all', ("all",)),
        ("go() { local n=$2; ./demo $n; }\ngo 1 2", ("2",)),
        ("unused() { ./demo 1; }\ncat <<END\n./demo 2\nEND\n./demo 3", ("3",)),
        ("K=y; case $K in x) ./demo 1;; y|z) ./demo 2;; *) ./demo 3;; esac", ("2",)),
        ('N=8\nwhile true; do case "$1" in -n) N=$2;; esac; done\n./demo $N', ("8",)),
        ("source ./sizes.sh\n./demo $M", ("64",)),
        ("./make_input 1\n./demo 2\npython3 scripts/verify_result.py", ("2",)),
    ],
)
def test_arguments_are_those_that_the_shell_would_give(tmp_path, run_sh, arguments):
    steps = steps_of(tmp_path, run_sh, **{"sizes.sh": "M=64"})
    assert (steps.arguments, steps.later, steps.unread) == (arguments, (), ())


WORDS = [
    "a",
    "'b c'",
    '"$A"',
    "$A",
    "${B[1]}",
    '"${B[@]}"',
    '"x $A ${C:-d}"',
    "$C",
    '""',
    r"e\ f",
    '"$A $A"',
    "-5",
]


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@settings(max_examples=25)
@given(st.lists(st.sampled_from(WORDS), max_size=6).map(" ".join))
def test_words_agree_with_bash(tmp_path_factory, words):
    start = 'A="1 2"; B=(p q "r s"); C=\n'
    said = subprocess.check_output(["bash", "-c", f"{start}printf '%s\\n' first {words}"], text=True)
    steps = steps_of(tmp_path_factory.mktemp("words"), f"{start}./demo first {words}")
    assert list(steps.arguments) == said.splitlines()


@pytest.mark.parametrize(
    "word", ["$(nproc)", "$((2 * 4))", "${F%.bin}", "$HOME/x", "*.bin", "~/x", "{1,2}", "n$1"]
)
def test_a_word_that_is_not_understood_is_not_passed_on(tmp_path, word):
    steps = steps_of(tmp_path, f"./demo 7 --size {word} 9")
    assert (steps.arguments, steps.unread) == (("7",), (word,))


def test_a_loop_gives_a_start_for_each_case(tmp_path):
    run_sh = """for c in a b; do
        python3 scripts/gen_data.py $c; ./demo $c && python3 scripts/verify_result.py $c
    done"""
    starts = steps_of(tmp_path, run_sh).starts
    assert [[each.arguments for each in (*x.generators, x, *x.verifiers)] for x in starts] == [
        [("a",)] * 3,
        [("b",)] * 3,
    ]


def test_a_start_under_the_profiler_is_no_other_case(tmp_path):
    steps = steps_of(tmp_path, "./demo 1\nmsprof op ./demo 1\npython3 scripts/verify_result.py")
    assert (len(steps.starts), len(steps.verifiers)) == (1, 1)


def test_a_missing_argument_is_taken_from_the_example(tmp_path):
    steps = steps_of(tmp_path, 'usage() { echo "e.g. bash run.sh sim case1"; }\nRUN_MODE=$1\n./demo $2')
    assert steps.default_arguments == ("case1",)


def test_folders_are_found_from_the_script_and_variables_are_exported(tmp_path):
    run_sh = """HERE="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"; TOP=$(realpath $HERE/..)
        export N=4 LD_LIBRARY_PATH=/opt/lib; cd $TOP
        PYTHONPATH=. python3 python/make.py; "$HERE/build/demo" $TOP/data"""
    top = write_tree(tmp_path / "a b", {"python/make.py": ""})
    steps = steps_of(top / "caller", run_sh)
    assert (steps.directory, steps.arguments, steps.environment) == (top, (f"{top}/data",), (("N", "4"),))
    assert [(each.file.name, dict(each.environment)) for each in steps.generators] == [
        ("make.py", {"N": "4", "PYTHONPATH": "."})
    ]


def test_a_program_that_reads_from_above_runs_in_a_subfolder(tmp_path):
    steps = read_steps(write_tree(tmp_path, SCRIPTS), 'Read("../input/x.bin");')
    assert (steps.directory, steps.generators[0].directory) == (tmp_path / "build", tmp_path)


def test_a_long_command_uses_up_the_limit_on_statements_sooner(tmp_path, monkeypatch):
    monkeypatch.setattr("tilewright.project.shell._MAX_STATEMENTS", 100)

    def count(word):
        write_tree(tmp_path, {"run.sh": f"for i in a b c d e f g h; do ./demo {word}; done"})
        return len(Shell(tmp_path / "run.sh", tmp_path, tmp_path).commands)

    assert count("[" * 200 + "]" * 200) < count("x") == 8
