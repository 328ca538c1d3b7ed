"""What the benchmarks share: timing a command, and printing a table."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PGLAB = os.environ.get("PGLAB_BINARY", str(ROOT / "build" / "pglab"))

Argv = Sequence[str | Path]


@dataclass
class Timing:
    wall_s: float
    cpu_s: float
    peak_mib: float
    output: str


def run_once(argv: Argv, statuses: Sequence[int] = (0,)) -> Timing:
    """Runs the command; any other exit status than those expected ends the benchmark."""
    with tempfile.NamedTemporaryFile("r") as usage:
        # Through time(1): a child of this process would count Python's memory as its own.
        timed = ["/usr/bin/time", "-q", "-o", usage.name, "-f", "%U %S %M", *map(str, argv)]
        start = time.perf_counter()
        done = subprocess.run(timed, capture_output=True, text=True, errors="replace", check=False)
        wall_s = time.perf_counter() - start
        if done.returncode not in statuses:
            raise SystemExit(f"{argv[0]} exited with {done.returncode}:\n{done.stderr[-2000:]}")
        user, system, peak_kib = map(float, usage.read().split())
    return Timing(wall_s, user + system, peak_kib / 1024, done.stdout)


def measure(argv: Argv, runs: int = 5, statuses: Sequence[int] = (0,)) -> Timing:
    """The median times and the highest memory of several runs."""
    timings = [run_once(argv, statuses) for _ in range(runs)]
    return Timing(
        statistics.median(timing.wall_s for timing in timings),
        statistics.median(timing.cpu_s for timing in timings),
        max(timing.peak_mib for timing in timings),
        timings[-1].output,
    )


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="pglab-bench-") as folder:
        yield Path(folder)


def table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(f"\n### {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(row) + " |", flush=True)
