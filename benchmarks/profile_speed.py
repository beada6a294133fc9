"""What `profile` costs beside `run`, and what a large matmul costs with --timing-only.

python benchmarks/profile_speed.py
"""

from silicon.rows import read_rows
from targets import finish, report
from whole_commands import ADD, LARGE_ELEMENTS, TILEWRIGHT, add_command, peak_bytes, timed

REPEATS = 5


def profile_against_run():
    run = add_command(ADD, "float16", LARGE_ELEMENTS)
    profile = ["profile" if word == "run" else word for word in run]
    rounds = [(timed(run), timed(profile)) for _ in range(REPEATS)]
    assert "predicted" in rounds[-1][1][2]
    for index, clock in enumerate(("wall", "CPU")):
        plain, profiled = (min(each[side][index] for each in rounds) for side in (0, 1))
        what = f"profile against run, Add of 16 Mi, {clock}"
        report(what, profiled / plain, most=2, unit="{:.2f}×", detail=f"{profiled:.2f} s")


def large_matmuls():
    for row in read_rows():
        if row.id in ("mmad1", "matmul8"):
            command = [*TILEWRIGHT, *row.profile_words()]
            gigabytes = peak_bytes(command) / 1e9
            wall, cpu, _ = timed(command)
            report(f"{row.id}, time", wall, most=30, unit="{:.1f} s", detail=f"{cpu:.1f} s of CPU")
            report(f"{row.id}, peak memory", gigabytes, most=2, unit="{:.2f} GB")


if __name__ == "__main__":
    profile_against_run()
    large_matmuls()
    finish()
