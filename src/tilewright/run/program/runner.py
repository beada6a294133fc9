"""Running a project that has its own `main`, between its data generator and its verifier."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from tilewright.build import build_program
from tilewright.build.editor import EditorView
from tilewright.build.options import Generated
from tilewright.build.program import BuiltProgram, build_project_program, launch_headers
from tilewright.cases.case import Case
from tilewright.core.errors import InputError
from tilewright.core.faults import Fault
from tilewright.core.messages import say
from tilewright.core.names import bare_name
from tilewright.core.prototype import Prototype
from tilewright.core.scratch import scratch_folder
from tilewright.project import ProgramProject
from tilewright.project.steps import USER_ARGUMENTS, Start
from tilewright.run.child.outcome import Outcome
from tilewright.run.child.process import Child
from tilewright.run.operator.runner import OperatorRunner
from tilewright.run.options import Options
from tilewright.run.program.aclnn import AclnnServer, open_called_operators
from tilewright.run.program.aclnn_header import aclnn_header
from tilewright.run.program.doubts import with_doubts
from tilewright.run.program.environment import launch_environment
from tilewright.run.program.padding import with_padding_shown
from tilewright.run.program.rtc import compile_at_run_time
from tilewright.run.program.scratch import Scratch, make_scratch
from tilewright.run.program.scripts import ScriptEnd, find_python, last_lines, run_script, with_user_arguments
from tilewright.run.program.verdict import ProgramRun, judge_program
from tilewright.run.result import Result
from tilewright.run.runner import Runner
from tilewright.source.includes import shown_path

# After one of these the program did not come to its own end, so its exit code and files say nothing.
_CUT_SHORT = ("timeout.", "child.", "limit.", "host.", "unsupported")


class ProgramRunner(Runner):
    """`options.arguments` go to the program, and to those of its scripts that run.sh passes its own to."""

    project: ProgramProject

    def __init__(self, project: ProgramProject, options: Options) -> None:
        self.operators, self.main_sources = project.operators, project.sources
        name = project.sources[0].name if project.sources[0].stem != "main" else project.root.name
        entries = (*project.entries, *(each.entry for each in project.operators))
        options = replace(options, arguments=options.arguments or project.default_arguments)
        super().__init__(project, name, entries, options)
        # Findings name the files of a harness and of its operators from the folder that holds both.
        roots = [each.root for each in (project, *project.operators)]
        self.setup = replace(self.setup, root=Path(os.path.commonpath(roots)))

    def close(self) -> None:
        """Each run has a process of its own, so nothing is left to end."""

    def build(self, case: Case) -> None:
        for operator in self._called.values():
            operator.build(Case())
        self.require_device_language(self._build_program().faults)

    def editor_view(self) -> EditorView:
        headers = self._aclnn_headers()
        headers += launch_headers(self.main_sources, self.build_options, headers)
        return EditorView(self.main_sources, self.build_options, headers)

    def run(self, case: Case) -> Result:
        if replace(case, seed=None) != Case():
            raise self._takes_no_tensors()
        ran = self.execute(self.options)
        if self.needs_serial_repeat(ran.outcome):
            ran = self.execute(replace(self.options, threads=1))
        untraced = replace(self.options, trace_directory=None)
        outcome = with_padding_shown(
            ran, lambda marks, sought: self.execute(replace(untraced, marks=marks), sought)
        )
        result = self.graded(outcome, verified=bool(ran.passed))
        unread = self.project.unread
        notes = (say("run.program.unread", words=unread),) if unread else ()
        return replace(
            result, notes=(*result.notes, *notes), compared="none" if ran.passed is None else "verifier"
        )

    def run_without_data(self, case: Case, options: Options | None = None) -> Result:
        raise self._takes_no_tensors()

    def prototype_for(self, case: Case) -> Prototype:
        raise self._takes_no_tensors()

    def called_operators(self) -> Sequence[Prototype]:
        return [each.prototype for each in self._called.values()]

    def execute(self, options: Options, sought: bytes = b"") -> ProgramRun:
        """One run in a new scratch copy. `sought` is looked for in the files that the program writes."""
        find_python(options.python)  # A wrong name should not wait for the compiler.
        built, runs = self._build_program(), []
        with scratch_folder() as holder:
            scratch = make_scratch(self.project, holder)
            for start in self.project.starts:
                runs.append(ran := self._start(start, built, scratch, options, sought))
                if not _made_all_results(ran.outcome):
                    break
        outcomes, verdicts = [each.outcome for each in runs], {each.passed for each in runs}
        faults = [*built.faults, *(fault for each in outcomes for fault in each.faults)]
        cores = {each.entry.name: each.cores for each in built.kernels}
        launches = tuple(
            replace(launch, cores=launch.cores or cores.get(bare_name(launch.kernel)))
            for each in outcomes
            for launch in each.launches
        )
        printed = "".join(each.printed for each in outcomes)
        passed = False if False in verdicts else True if True in verdicts else None
        faults = with_doubts(faults, printed, self.project.unread, passed=passed)
        return ProgramRun(Outcome(tuple(faults), launches, printed), passed, any(each.saved for each in runs))

    def _start(
        self, start: Start, built: BuiltProgram, scratch: Scratch, options: Options, sought: bytes
    ) -> ProgramRun:
        project = self.project
        self._make_inputs(start, scratch, options)
        words = scratch.words(start.arguments)
        words += [USER_ARGUMENTS] * (USER_ARGUMENTS not in words)
        argv = [str(built.executable), *with_user_arguments(words, options.arguments)]
        environment = scratch.variables(start.environment)
        environment |= launch_environment(built.kernels, self.build_options, built.cube_library)
        before = scratch.versions()
        language: list[Fault] = []
        compile_source = partial(compile_at_run_time, self.build_options, language.extend)
        with Child(argv, options, cwd=scratch.place_of(start.directory), environment=environment) as child:
            outcome = AclnnServer(child, self._called.values()).serve(compile_source)
        outcome = replace(outcome, faults=(*language, *outcome.faults))
        if options.timing_only or not _made_all_results(outcome):
            return ProgramRun(outcome, None)
        written = {file for file, _ in scratch.versions() - before}
        saved = bool(sought) and any(sought in file.read_bytes() for file in written)
        end = ScriptEnd(argv[0], child.exit_code, outcome.printed)
        judged = judge_program(project, start, end, scratch, written, options)
        faults = (*outcome.faults, *judged.outcome.faults)
        printed = outcome.printed + judged.outcome.printed
        return ProgramRun(Outcome(faults, outcome.launches, printed), judged.passed, saved)

    @cached_property
    def _called(self) -> dict[str, OperatorRunner]:
        return open_called_operators(self.project, self.build_options, self.options)

    def _build_program(self) -> BuiltProgram:
        return build_project_program(self.project, self.build_options, self._aclnn_headers())

    def _aclnn_headers(self) -> list[Generated]:
        return [Generated(name, aclnn_header(each.steps.definition)) for name, each in self._called.items()]

    def _make_inputs(self, start: Start, scratch: Scratch, options: Options) -> None:
        for script in start.generators:
            end = run_script(script, scratch, options)
            if end.exit_code != 0:
                raise InputError(
                    "run.program.generator_failed",
                    command=end.command,
                    lacks_arguments=USER_ARGUMENTS in script.arguments and not options.arguments,
                    unread=self.project.unread,
                    printed=last_lines(end.printed),
                )
        scratch.carry_out(start.before)
        for source in self.project.preparers:
            argv, folder = [build_program([source], self.build_options)], start.directory
            with Child(argv, replace(options, debug_at=()), cwd=scratch.place_of(folder)) as child:
                printed = last_lines(child.run_to_end().printed)
            if child.exit_code != 0:
                raise InputError("run.program.preparer_failed", source=shown_path(source), printed=printed)

    def _takes_no_tensors(self) -> InputError:
        return InputError("run.program.takes_no_tensors", name=self.setup.name)


def _made_all_results(outcome: Outcome) -> bool:
    """A sample of the blocks leaves the outputs incomplete, whatever the kernel does."""
    stopped = any(launch.partial or not launch.completed for launch in outcome.launches)
    kinds = _CUT_SHORT if outcome.launches else (*_CUT_SHORT, "contract.")
    return not stopped and not any(fault.kind.startswith(kinds) for fault in outcome.faults)
