"""The state of this computer's tools, and what was written for an editor."""

from dataclasses import asdict

from tilewright.api.doctor import DoctorResult
from tilewright.api.editor import CompileCommands
from tilewright.core.cache import MAX_CACHE_BYTES
from tilewright.core.messages import say
from tilewright.report.columns import left
from tilewright.report.style import note_line, term
from tilewright.source.includes import shown_path


def doctor_json(result: DoctorResult) -> dict[str, object]:
    return {
        **({"message": result.message} if result.message else {}),
        "needs": [asdict(need) for need in result.needs],
        "cache": {"directory": str(result.cache.directory), "bytes": result.cache.bytes},
    }


def doctor_text(result: DoctorResult) -> str:
    lines = []
    for need in result.needs:
        state = term("ok") if need.found else term("missing") if need.required else term("absent")
        purpose = "" if need.found else say("report.doctor.needed_for", needed_for=need.needed_for)
        lines.append(f"{left(state, 8)}{need.name:13}{need.detail}{purpose}")
    return "\n".join([*lines, "", say("report.doctor.cache", size=result.cache.bytes, limit=MAX_CACHE_BYTES)])


def commands_json(written: CompileCommands) -> dict[str, object]:
    return {"file": str(written.file), "sources": [*map(str, written.sources)], "notes": written.notes}


def commands_text(written: CompileCommands) -> str:
    done = say("editor.written", file=shown_path(written.file), sources=written.sources)
    return "\n".join([*map(note_line, written.notes), done])
