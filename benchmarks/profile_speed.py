"""What `profile` costs beside `run`, and what large launches cost with --timing-only.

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


def huge_add():
    small = add_command(ADD, "float32", 2**14)
    huge = [
        *TILEWRIGHT,
        "profile",
        ADD,
        *(f"--input={name}=float32[4096,393216]" for name in "xy"),
        "--timing-only",
    ]
    rounds = [(timed(small), timed(huge)) for _ in range(REPEATS)]
    assert "predicted" in rounds[-1][1][2]
    plain, profiled = (min(each[side][1] for each in rounds) for side in (0, 1))
    what = "--timing-only on an Add of 6 GiB"
    report(
        f"{what}, CPU against a small run",
        profiled / plain,
        most=10,
        unit="{:.1f}×",
        detail=f"{profiled:.2f} s",
    )
    report(f"{what}, peak memory", peak_bytes(huge) / 1e9, most=1.5, unit="{:.2f} GB")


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
    huge_add()
    large_matmuls()
    finish()
