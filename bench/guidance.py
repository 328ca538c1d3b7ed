"""What guidance gains `pglab explore`: the time until a run shows each planted defect.

Each seed has three searches: unguided, guided from an empty corpus, and guided from the corpus of a
search without the defect. With ten seeds it takes about 45 minutes, on a quiet machine."""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from harness import PGLAB, ROOT, scratch, table

Run = dict[str, Any]

SUBJECT = ["--stack", "planted", "--cluster", "sync-q-3", "--workload-set", "light=true"]
# Nothing is shrunk: that takes as long with guidance as without.
SYMPTOMS = [
    *["durability", "single_acker", "unexpected_row", "recovery", "convergence"],
    *["no_failover", "needless_demotion", "refused_operation", "agent_crash"],
]
LEARNING_RUNS = 20
LEARNING_SEEDS = 1000  # added to the seed, so that the corpus is not made of the very same draws
MOST_RUNS = 15
# No symptom of explore tells these from the manager without them.
UNSEEN = {"fails-most-writes", "needless-failover"}
ARMS = ["unguided", "empty", "kept"]


@dataclass
class Search:
    runs: list[Run]
    seconds: float


def signs(run: Run) -> set[str]:
    """What the run shows, by cause where it has one."""
    causes = {f"{it['kind']}: {it['cause']}" for it in run["incidents"] if not it["design"]}
    explained = {"convergence"} if any(it.startswith("never_rejoined") for it in causes) else set()
    return causes | (set(run["violations"]) - explained)


def search(folder: Path, options: Sequence[str], enough: Callable[[list[Run]], bool]) -> Search:
    """One lab at a time. A search that the folder already has is not made again."""
    saved = folder / "search.json"
    if saved.exists():
        return Search(**json.loads(saved.read_text()))
    results = folder / "results"
    folder.mkdir(parents=True, exist_ok=True)
    shutil.rmtree(results, ignore_errors=True)
    argv = [PGLAB, "explore", *SUBJECT, "--jobs", "1", "--results", str(results), *options]
    argv += [f"--corpus={folder}/corpus.json", *(f"--accept={name}" for name in SYMPTOMS)]
    runs: list[Run] = []
    start = time.perf_counter()
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as explore:
        while not runs or not enough(runs):
            if explore.poll() is not None:
                raise SystemExit(f"{' '.join(argv)} exited with {explore.returncode}")
            time.sleep(0.1)
            for record in results.glob("*/explore.json"):
                runs = json.loads(record.read_text())["runs"]
        done = Search(runs, time.perf_counter() - start)
        explore.terminate()
    shutil.rmtree(results)
    saved.write_text(json.dumps(asdict(done)))
    return done


@dataclass
class Bench:
    folder: Path
    harmless: set[str]  # the signs that the manager has with no defect

    def learn(self, seed: int) -> Search:
        return search(
            self.folder / f"none-{seed}",
            [f"--seed={LEARNING_SEEDS + seed}"],
            lambda runs: len(runs) >= LEARNING_RUNS,
        )

    def found(self, runs: list[Run]) -> bool:
        return bool(signs(runs[-1]) - self.harmless)

    def hunt(self, defect: str, seed: int, arm: str) -> Search:
        if arm == "unguided":
            guided = self.hunt(defect, seed, "empty")
            # Until it varies a schedule, a guided search is the unguided one.
            if all(run["origin"] == "drawn" for run in guided.runs):
                return guided
        folder = self.folder / f"{defect}-{seed}-{arm}"
        if arm == "kept":
            folder.mkdir(exist_ok=True)
            shutil.copy(self.folder / f"none-{seed}" / "corpus.json", folder)
        return search(
            folder,
            [f"--seed={seed}", f"--set=defect={defect}", *["--unguided"] * (arm == "unguided")],
            lambda runs: self.found(runs) or len(runs) >= MOST_RUNS,
        )

    def hunt_each_way(self, defect: str, seed: int) -> dict[str, Search]:
        return {arm: self.hunt(defect, seed, arm) for arm in ARMS}

    def row(self, name: str, arms: dict[str, list[Search]]) -> list[str]:
        cells = [name]
        seconds = {arm: statistics.mean(it.seconds for it in arms[arm]) for arm in arms}
        for arm, searches in arms.items():
            runs = statistics.mean(len(it.runs) for it in searches)
            missed = sum(not self.found(it.runs) for it in searches)
            cells.append(
                f"{runs:.1f} runs, {seconds[arm]:.1f} s"
                + f", {missed} not found" * bool(missed)
                + f": {seconds['unguided'] / seconds[arm]:.2f}x" * (arm != "unguided")
            )
        return cells


def planted_defects() -> list[str]:
    texts = (path.read_text() for path in (ROOT / "scenarios" / "planted").glob("*.yaml"))
    names = {name for text in texts for name in re.findall(r"defect: ([\w-]+)", text)}
    return sorted(names - UNSEEN)


def compare(folder: Path, defects: Sequence[str], seeds: Sequence[int]) -> None:
    bench = Bench(folder, set())
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for learnt in pool.map(bench.learn, seeds):
            bench.harmless.update(*map(signs, learnt.runs))
        print("Shown with no defect, and so passed over:", sorted(bench.harmless), flush=True)
        hunts = {
            (defect, seed): pool.submit(bench.hunt_each_way, defect, seed)
            for seed in seeds
            for defect in defects
        }

    def row(name: str, chosen: Sequence[str]) -> list[str]:
        results = [hunts[defect, seed].result() for defect in chosen for seed in seeds]
        return bench.row(name, {arm: [it[arm] for it in results] for arm in ARMS})

    table(
        f"Until a run shows the defect: means of {len(seeds)} seeds, of at most {MOST_RUNS} runs",
        ["Defect", "Unguided", "Guided, empty corpus", "Guided, kept corpus"],
        [*(row(defect, [defect]) for defect in defects), row("all", defects)],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("defects", nargs="*", default=planted_defects())
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--results", type=Path, help="keeps each search, and goes on from them")
    args = parser.parse_args()
    with scratch() as folder:
        compare((args.results or folder).absolute(), args.defects, range(1, args.seeds + 1))


if __name__ == "__main__":
    main()
