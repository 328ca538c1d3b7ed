"""Skipping idle time beside real time: how much faster it is, and whether it says the same.

With no part named, `speed` and `matrix` run, in about ten minutes. They need a quiet machine."""

import argparse
import json
import math
import random
import re
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

from harness import PGLAB, Argv, Timing, run_once, scratch, table

Run = dict[str, Any]

VERDICTS = {"async01-baseline": "violated", "sync01-asym-3": "holds"}
FIDELITY = [
    ("async01-baseline", "patroni"),
    ("sync01-asym-3", "patroni"),
    ("async03-frozen-agent", "patroni"),
    ("async01-baseline", "repmgr"),
    ("async01-baseline", "pg_auto_failover"),
]
BUSY_LOOPS = 8
# Beside the loops little can be skipped, so several share the runs. That only crowds them more.
CROWDING_MATRICES = 5
RESAMPLES = 2000
# pg-ha-lab runs one lab at a time, and each sleeps this long, deployment apart.
PEER_SLEEPS_S = 390


@dataclass
class Bench:
    folder: Path
    seeds: int | None
    match: str
    times: Sequence[str]
    reuse: Sequence[str]
    real_options: Sequence[str]

    def place(self, name: str, time: str) -> Path:
        """The folder of these runs; emptied, unless its runs are to be used again."""
        place = self.folder / f"{name}-{time}"
        if time not in self.reuse:
            shutil.rmtree(place, ignore_errors=True)
        place.mkdir(parents=True, exist_ok=True)
        return place

    def timed(self, name: str, time: str, argv: Argv) -> Timing:
        """A timing is kept only whole, since what was resumed cannot be timed."""
        place = self.place(name, time)
        kept = place / "timing.json"
        if not kept.exists():
            whole = [PGLAB, *argv, f"--time={time}", f"--results={place}", "--json"]
            kept.write_text(json.dumps(asdict(run_once(whole, (0, 1, 3)))))
        return Timing(**json.loads(kept.read_text()))

    def runs(self, name: str, time: str, matrix: dict[str, Any]) -> list[Run]:
        place = self.place(name, time)
        (place / "matrix.yaml").write_text(json.dumps(matrix))
        argv = [PGLAB, "matrix", str(place / "matrix.yaml"), f"--time={time}", f"--out={place}"]
        argv += ["--resume", "--json", *(self.real_options if time == "real" else [])]
        done = subprocess.run(argv, stdout=subprocess.PIPE, check=False)
        if not done.stdout:
            raise SystemExit(f"pglab matrix exited with {done.returncode}")
        return standing(json.loads(done.stdout))


def standing(matrix: dict[str, Any]) -> list[Run]:
    """But for the stalled runs that a repeat stands for."""
    return [run for run in matrix["runs"] if run["outcome"] != "repeated"]


def is_right(run: Run, time: str) -> bool:
    known = VERDICTS.get(run.get("scenario", ""))
    return bool(run["verdict"] == known and run.get("expected") and run["time"] == time)


def speed(bench: Bench) -> bool:
    rows, right = [], True
    walls: dict[str, list[float]] = {time: [] for time in bench.times}
    for seed in range(1, (bench.seeds or 3) + 1):
        for time in bench.times:
            argv = ["run", "async01-baseline", f"--seed={seed}"]
            timing = bench.timed(f"speed-{seed}", time, argv)
            run = json.loads(timing.output)
            right &= is_right(run, time)
            walls[time].append(timing.wall_s)
            lab_s = run["timing"]["total_s"]
            rows.append(
                [str(seed), run["time"], run["verdict"], f"{lab_s:.1f} s", f"{timing.wall_s:.1f} s"]
            )
    header = ["Seed", "Time", "Verdict", "On the lab's clock", "Wall"]
    table("async01-baseline, from the command's start to its end", header, rows)
    if len(walls) == 2:
        print(f"\nSkipping is {sum(walls['real']) / sum(walls['skip']):.1f} times as fast.")
    return right


def throughput(bench: Bench) -> bool:
    rows, all_right = [], True
    for time in bench.times:
        repeat = bench.seeds or {"real": 6, "skip": 20}[time]
        argv = ["matrix", f"--scenario={','.join(VERDICTS)}", f"--repeat={repeat}"]
        timing = bench.timed(f"matrix-{repeat}", time, argv)
        runs = standing(json.loads(timing.output))
        right = sum(is_right(run, time) for run in runs)
        all_right &= right == len(runs)
        rows.append(
            [
                f"pglab matrix --time {time}",
                f"{right} of {len(runs)}",
                str(sum(run["attempts"] - 1 for run in runs)),
                f"{timing.wall_s:.0f} s",
                f"{right * 3600 / timing.wall_s:,.0f}",
            ]
        )
    peer = ["pg-ha-lab, from its sleeps alone", "", "", "", f"at most {3600 // PEER_SLEEPS_S}"]
    header = ["Tool", "Right verdicts", "Repeated after a stall", "Wall", "Right verdicts an hour"]
    table("A matrix of Patroni runs", header, [*rows, peer])
    return all_right


def clients_rate(run: Run) -> float | None:
    """Acks a second of one clean writer while it is served, so that no outage counts twice."""
    acks: dict[str, list[float]] = {}
    for history in Path(run["run_dir"], "history").glob("*.jsonl"):
        for record in map(json.loads, history.read_text().splitlines()):
            if record["op"] == "write" and (record["mode"], record["result"]) == ("clean", "ok"):
                moment = datetime.fromisoformat(record["t"]).timestamp()
                acks.setdefault(record["client"], []).append(moment)
    gaps = [b - a for times in acks.values() for a, b in pairwise(sorted(times)) if b - a < 1]
    return len(gaps) / sum(gaps) if gaps else None


# Each figure's name, how it is read from a run, and the share by which it may differ.
FIGURES: list[tuple[str, Callable[[Run], float | None], float]] = [
    ("takeover, s", lambda run: run.get("takeover_s"), 0.10),
    ("downtime, s", lambda run: run["downtime"]["seconds"], 0.10),
    ("loss window, s", lambda run: run["loss_window_s"], 0.10),
    ("recovery, s", lambda run: run["timing"].get("recovery_s"), 0.10),
    ("a writer's acks/s", clients_rate, 0.05),
]


def sampling_error(real: list[float], skip: list[float]) -> float:
    """Half of the 95% bootstrap interval of the difference between the two medians."""
    draw = random.Random(1).choices
    differences = [
        statistics.median(draw(skip, k=len(skip))) - statistics.median(draw(real, k=len(real)))
        for _ in range(RESAMPLES)
    ]
    low, *_, high = statistics.quantiles(differences, n=40)
    return (high - low) / 2


def compare(real: list[float], skip: list[float], share: float) -> list[str]:
    counts = f"{len(real)}, {len(skip)}"
    if not real or not skip:
        return [counts, "", "", "", "", "NO" if real or skip else "neither has it"]
    before, after = statistics.median(real), statistics.median(skip)
    off, error = abs(after - before), sampling_error(real, skip)
    within = f"{share:.0%}" if off <= share * before else "the error" if off <= error else "NO"
    percent = f" ({(after - before) / before:+.1%})" if before else ""
    difference = f"{after - before:+.2f}{percent}"
    return [counts, f"{before:.2f}", f"{after:.2f}", difference, f"±{error:.2f}", within]


def fidelity(bench: Bench) -> bool:
    cells = [cell for cell in FIDELITY if re.search(bench.match, " ".join(cell))]
    seeds = bench.seeds or 20
    grids = [{"scenarios": scenario, "stacks": stack} for scenario, stack in cells]
    name = f"fidelity-{seeds}{slug(bench.match)}"
    runs = {time: bench.runs(name, time, {"repeat": seeds, "grids": grids}) for time in bench.times}
    if len(runs) < 2:
        return True
    rows, counts, right = [], [], True
    for cell in cells:
        title = " on ".join(cell)
        measured, expected = [], []
        for time in ("real", "skip"):
            own = [r for r in runs[time] if (r["cell"]["scenario"], r["cell"]["stack"]) == cell]
            good = [run for run in own if run["exit"] == 0 and run["time"] == time]
            right &= len(good) == len(own)
            expected.append(f"{len(good)} of {len(own)}")
            # A run with a doubt has only partial figures.
            measured.append([run for run in own if run["time"] == time and not run["reasons"]])
        counts.append([title, *expected])
        for figure, read, share in FIGURES:
            real, skip = ([x for x in map(read, side) if x is not None] for side in measured)
            rows.append([title, figure, *compare(real, skip, share)])
    table("Runs as expected", ["Scenario", "Real time", "Skipping"], counts)
    header = ["Scenario", "Median of", "Runs", "Real time", "Skipping", "Difference"]
    table("Figures both ways", [*header, "Sampling error", "Within"], rows)
    return right and all(row[-1] != "NO" for row in rows)


def slug(pattern: str) -> str:
    return re.sub(r"\W+", "-", f" {pattern}") if pattern else ""


def local_scenarios(pattern: str) -> list[str]:
    names = run_once([PGLAB, "list", "scenarios", "--names"]).output.split()
    plan = run_once([PGLAB, "matrix", f"--scenario={','.join(names)}", "--dry-run", "--json"])
    cells = [c for c in json.loads(plan.output)["cells"] if re.search(pattern, c["scenario"])]
    for cell in cells:
        if "unsupported" in cell:
            print(f"Left out: {cell['scenario']}: {cell['unsupported']}")
    return [cell["scenario"] for cell in cells if cell["site"] == "local" and cell["seeds"]]


def ruling(run: Run) -> str:
    return " ".join([run["verdict"], *run["violations"]])


def remark(run: Run, time: str) -> str:
    why = run.get("mismatches", []) + run["reasons"]
    fell_back = [f"in real time: {run.get('why_real')}"] if run["time"] != time else []
    return "; ".join([ruling(run), *why, *fell_back])


def verdicts(bench: Bench) -> bool:
    seeds = bench.seeds or 1
    matrix = {"scenarios": local_scenarios(bench.match), "repeat": seeds}
    name = f"verdicts-{seeds}{slug(bench.match)}"
    sides = [
        {(run["cell"]["scenario"], run["seed"]): run for run in bench.runs(name, time, matrix)}
        for time in bench.times
    ]
    if len(sides) < 2:
        return True
    rows, same, allowed = [], 0, 0
    for key, real in sorted(sides[0].items()):
        skip = sides[1][key]
        conclusive = "inconclusive" not in (real["verdict"], skip["verdict"])
        agree = ruling(real) == ruling(skip) and conclusive and skip["time"] == "skip"
        expected = real["exit"] == skip["exit"] == 0 and skip["time"] == "skip"
        same += agree
        allowed += expected and not agree
        if not (agree and expected):
            both = [remark(real, "real"), remark(skip, "skip")]
            rows.append([key[0], str(key[1]), *both, "yes" if expected else "NO"])
    header = ["Scenario", "Seed", "Real time", "Skipping", "Both as expected"]
    table("Runs that differ, or are not as expected", header, rows)
    print(
        f"\n{same} of {len(sides[0])} runs have the same verdict and violations both ways; "
        f"{allowed} more differ where their scenario allows either."
    )
    return all(row[-1] != "NO" for row in rows)


@contextmanager
def busy_loops() -> Iterator[None]:
    """They end by themselves if this program is killed."""
    spin = "import os; parent = os.getppid()\nwhile os.getppid() == parent: pass"
    loops = [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(BUSY_LOOPS)]
    try:
        yield
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()


def load(bench: Bench) -> bool:
    each = math.ceil((bench.seeds or 25) / CROWDING_MATRICES)

    def share(i: int) -> list[Run]:
        matrix = {"scenarios": list(VERDICTS), "seed": 1 + i * each, "repeat": each}
        return bench.runs(f"load-{i}", "skip", matrix)

    with busy_loops(), ThreadPoolExecutor(CROWDING_MATRICES) as pool:
        runs = [run for part in pool.map(share, range(CROWDING_MATRICES)) for run in part]
    right = sum(is_right(run, "skip") for run in runs)
    wrong = sum(run["outcome"] == "unexpected" for run in runs)
    repeated = sum(run["attempts"] - 1 for run in runs)
    wall = statistics.median(run.get("timing", {}).get("wall_s", 0) for run in runs)
    table(
        f"Skipping beside {BUSY_LOOPS} busy loops",
        ["Runs", "Right", "Wrong", "Neither", "Repeated after a stall", "Median wall"],
        [[*map(str, (len(runs), right, wrong, len(runs) - right - wrong, repeated)), f"{wall} s"]],
    )
    return not wrong


PARTS = {
    "speed": speed,
    "matrix": throughput,
    "fidelity": fidelity,
    "verdicts": verdicts,
    "load": load,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--seeds", type=int, help="runs of each scenario, each way")
    parser.add_argument("--results", type=Path, help="keep the runs here, to use real ones again")
    parser.add_argument("--reuse-skipping", action="store_true", help="use skipping ones again too")
    parser.add_argument("--only", choices=["real", "skip"], help="make only these runs")
    parser.add_argument("--match", default="", help="fidelity, verdicts: only these scenarios")
    parser.add_argument("--jobs", help="fidelity, verdicts: most labs at once in real time")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    with scratch() as temporary:
        bench = Bench(
            folder=(args.results or temporary).resolve(),
            seeds=args.seeds,
            match=args.match,
            times=[args.only] if args.only else ["real", "skip"],
            reuse=["real", "skip"] if args.reuse_skipping else ["real"],
            real_options=["--jobs", args.jobs] if args.jobs else [],
        )
        failed = [part for part in args.parts or ["speed", "matrix"] if not PARTS[part](bench)]
    if failed:
        raise SystemExit(f"wrong, inconclusive or unlike real time: {', '.join(failed)}")


if __name__ == "__main__":
    main()
