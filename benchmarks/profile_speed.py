"""What `profile` costs beside `run`, and what a large matmul costs with --timing-only.

python benchmarks/profile_speed.py
"""

from silicon.rows import read_rows
from whole_commands import ADD, LARGE_ELEMENTS, TILEWRIGHT, add_command, peak_bytes, timed

REPEATS = 5


def profile_against_run():
    run = add_command(ADD, "float16", LARGE_ELEMENTS)
    profile = ["profile" if word == "run" else word for word in run]
    rounds = [(timed(run), timed(profile)) for _ in range(REPEATS)]
    assert "predicted" in rounds[-1][1][2]
    for index, clock in enumerate(("wall", "CPU")):
        plain, profiled = (min(each[side][index] for each in rounds) for side in (0, 1))
        print(f"Add of 16 Mi, {clock}: profile {profiled:.2f} s, {profiled / plain:.2f} x run (target 2)")


def large_matmuls():
    for row in read_rows():
        if row.id in ("mmad1", "matmul8"):
            command = [*TILEWRIGHT, *row.profile_words()]
            gigabytes = peak_bytes(command) / 1e9
            wall, cpu, _ = timed(command)
            print(f"{row.id}: {wall:.1f} s wall, {cpu:.1f} s CPU, {gigabytes:.2f} GB (targets 30 s, 2 GB)")


if __name__ == "__main__":
    profile_against_run()
    large_matmuls()
