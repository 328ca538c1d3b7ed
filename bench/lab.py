"""What a lab costs beyond the stack's own timers, and its clients beside pgbench."""

import json
import os
import re
import shlex
import signal
import statistics
import subprocess
import time
from datetime import datetime
from pathlib import Path
from typing import Any

from harness import PGLAB, scratch, table

BASELINE_WAIT_S = 2
LOAD_S = 5
STATEMENT = (
    "INSERT INTO pglab.writes VALUES ('clean-n1', 12345) RETURNING host(inet_server_addr()), "
    "('x' || substr(pg_walfile_name(pg_current_wal_lsn()), 1, 8))::bit(32)::int;"
)


def own_cpu_s(pid: int) -> float:
    """Of a process and its descendants that are pglab, thread by thread."""
    proc = Path(f"/proc/{pid}")
    try:
        if not (proc / "exe").samefile(PGLAB):
            return 0
        tasks = list((proc / "task").iterdir())
        own = sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9
        children = [int(kid) for task in tasks for kid in (task / "children").read_text().split()]
    except FileNotFoundError:
        return 0
    return own + sum(map(own_cpu_s, children))


def start(*args: str | Path) -> "subprocess.Popen[str]":
    argv = [PGLAB, "run", *map(str, args)]
    return subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def await_line(lab: "subprocess.Popen[str]", part: str) -> str:
    assert lab.stderr
    return next(line for line in lab.stderr if part in line)


def baseline(folder: Path, seed: int) -> list[str]:
    began = time.perf_counter()
    lab = start("async01-baseline", "--seed", str(seed), "--results", folder, "--json")
    await_line(lab, "wait: horizon")
    before = own_cpu_s(lab.pid)
    await_line(lab, "heal: all")
    used = own_cpu_s(lab.pid) - before
    report = json.loads(lab.communicate()[0])
    wall = time.perf_counter() - began
    assert lab.returncode == 0, report
    run = json.loads((folder / "latest" / "run.json").read_text())
    timing = report["timing"]
    waiting = BASELINE_WAIT_S + run["phase_s"] + run["horizon_s"] + timing["recovery_s"]
    return [
        str(seed),
        f"{timing['setup_s']:.1f} s",
        f"{report['takeover_s']:.1f} s",
        f"{wall:.1f} s",
        f"{wall - waiting:.1f} s",
        f"{100 * used / run['horizon_s']:.1f}%",
    ]


def ack_rate(history: Path) -> float:
    records: list[dict[str, Any]] = [json.loads(line) for line in history.open()]
    acks = [r["t"] for r in records if r["op"] == "write" and r["result"] == "ok"]
    span = datetime.fromisoformat(max(acks)) - datetime.fromisoformat(min(acks))
    return len(acks) / span.total_seconds()


def one_race(folder: Path, connections: int) -> tuple[float, float]:
    """Both run on the same node against the same server, through the same route."""
    scenario = folder / "load.yaml"
    scenario.write_text(
        f"cluster: single\nworkload: {{pause: 0s, writers: {connections}}}\n"
        f"steps: [wait: {LOAD_S}s]\n"
    )
    lab = start(scenario, "--stack", "postgres", "--results", folder, "--keep")
    enter = shlex.split(re.sub(r"^\s*n1\s+", "", await_line(lab, "nsenter")))
    pgbench = max(Path("/usr/lib/postgresql").glob("*/bin/pgbench"))
    target = "host=10.77.0.100 user=app dbname=app sslmode=disable"
    argv = [*enter, str(pgbench), "-n", f"-c{connections}", f"-T{LOAD_S}", "-f-", target]
    said = subprocess.run(argv, input=STATEMENT, capture_output=True, text=True, check=True).stdout
    os.kill(lab.pid, signal.SIGINT)
    lab.communicate()
    # Only a history with no record missing can hold.
    assert lab.returncode == 0
    theirs = float(re.findall(r"tps = ([\d.]+)", said)[0])
    return ack_rate(folder / "latest" / "history" / "n1.jsonl"), theirs


def race(folder: Path, connections: int) -> list[str]:
    rounds = [one_race(folder, connections) for _ in range(3)]
    ours, theirs = (statistics.median(rates) for rates in zip(*rounds))
    return [str(connections), f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.2f}"]


def main() -> None:
    with scratch() as folder:
        table(
            "Unthrottled clients",
            ["Connections", "pglab, acks/s", "pgbench, tps", "Ratio"],
            [race(folder, connections) for connections in (1, 8)],
        )
        table(
            "async01-baseline on Patroni",
            ["Seed", "Set-up", "Takeover", "Whole run", "The lab's share", "Its CPU, of one core"],
            [baseline(folder, seed) for seed in (1, 2)],
        )


if __name__ == "__main__":
    main()
