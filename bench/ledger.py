"""`pglab check` and `pglab report` on ledger histories, beside a plain Python checker."""

import json
import random
import sys
from pathlib import Path

from harness import PGLAB, ROOT, Timing, measure, scratch, table

NODES = ("n1", "n2", "n3")
MODES = (
    "clean",
    "clean-fresh",
    "cancel",
    "cancel-fresh",
    "disconnect",
    "disconnect-fresh",
    "probe",
)
SECONDS = 600
CUT, TAKEOVER, HEAL = 200, 230, 300

# The least that answers "were acknowledged writes lost?": json.loads, a dict and a set.
PLAIN_CHECKER = """
import glob, json, sys
results = {}
for path in glob.glob(sys.argv[1] + "/history/*.jsonl"):
    for line in open(path):
        record = json.loads(line)
        if record["op"] == "write":
            results[f"{record['client']}-{record['seq']}"] = record["result"]
final = set(open(sys.argv[1] + "/final_ids.txt").read().split())
print(sum(result == "ok" and row not in final for row, result in results.items()))
"""


def stamp(seconds: float) -> str:
    return f"2026-01-01T00:{int(seconds // 60):02}:{seconds % 60:09.6f}Z"


def write_history(folder: Path, records: int, read_every: int) -> tuple[list[str], list[str], int]:
    """Writes pglab's own format. Gives the clients, the rows that last, and the lost acks."""
    draw = random.Random(1)
    latencies = [f"{draw.lognormvariate(0, 0.8):.3f}" for _ in range(1009)]
    writers = [(f"{mode}-{node}", node, mode.split("-")[0]) for node in NODES for mode in MODES]
    readers = [(f"read-{node}", node, "read") for node in NODES]
    rounds = int(records / (len(writers) + len(readers) / read_every))
    files = {node: (folder / "history" / f"{node}.jsonl").open("w") for node in NODES}
    heads = {
        name: f'"client":"{name}","node":"{node}","mode":"{mode}","n":'
        for name, node, mode in writers + readers
    }
    rows: list[str] = []
    lost = kept_rounds = reads = 0
    for name, node, _ in writers + readers:
        files[node].write(f'{{"t":"{stamp(0)}",{heads[name]}0,"op":"start","result":"ok"}}\n')
    for seq in range(1, rounds + 1):
        time = 0.1 + SECONDS * seq / rounds
        now = stamp(time)
        timeline = 1 if time < TAKEOVER else 2
        server = f'"server":"10.77.0.{timeline}","timeline":{timeline}'
        for i, (name, node, _) in enumerate(writers):
            files[node].write(
                f'{{"t":"{now}",{heads[name]}{seq},"op":"write","seq":{seq},"result":"ok",'
                f'{server},"ms":{latencies[(seq * 21 + i) % 1009]}}}\n'
            )
        if CUT <= time < TAKEOVER:
            lost += len(writers)
        else:
            kept_rounds += 1
            rows.append("".join(f"{name}-{seq}\n" for name, _, _ in writers))
        if seq % read_every == 0:
            reads += 1
            seen = ",".join(f'"{name}":{seq}' for name, _, _ in writers)
            count = seq if timeline == 1 else kept_rounds
            counts = ",".join(f'"{name}":{count}' for name, _, _ in writers)
            for name, node, _ in readers:
                files[node].write(
                    f'{{"t":"{now}",{heads[name]}{reads},"op":"read","result":"ok",{server},'
                    f'"ms":0.01,"in_recovery":false,"observed":{{{seen}}},"counts":{{{counts}}}}}\n'
                )
    for name, node, mode in writers + readers:
        last = (reads if mode == "read" else rounds) + 1
        files[node].write(f'{{"t":"{stamp(SECONDS + 1)}",{heads[name]}{last},"op":"stop"}}\n')
    for file in files.values():
        file.close()
    return list(heads), rows, lost


def write_run(folder: Path, records: int, read_every: int) -> int:
    """A failover that loses 30 s of writes. Gives their number."""
    (folder / "history").mkdir(parents=True)
    (folder / "final").mkdir()
    clients, rows, lost = write_history(folder, records, read_every)
    for name in ["final_ids.txt", *(f"final/{node}.txt" for node in NODES)]:
        with (folder / name).open("w") as dump:
            dump.writelines(rows)
    nodes = [
        {"name": node, "address": f"10.77.0.{i + 1}", "database": True}
        for i, node in enumerate(NODES)
    ]
    (folder / "run.json").write_text(json.dumps({"format": 1, "nodes": nodes}))
    cut = {"fault": 1, "kind": "partition", "cuts": [["n1", "n2"], ["n1", "n3"]]}
    size = len(rows) * len(NODES) * len(MODES)
    events: list[tuple[str, int, dict[str, object]]] = [
        ("clients_started", 0, {"clients": clients}),
        ("partition_apply", CUT, dict(cut)),
        ("fault_probe", CUT, {"fault": 1, "phase": "apply", "ok": True}),
        ("partition_heal", HEAL, dict(cut)),
        ("recovery_wait", SECONDS + 2, {"converged": True}),
        ("dump", SECONDS + 3, {"node": "n1", "role": "standby", "rows": size}),
        ("dump", SECONDS + 3, {"node": "n2", "role": "primary", "rows": size, "final": True}),
        ("dump", SECONDS + 3, {"node": "n3", "role": "standby", "rows": size}),
        ("scenario_end", SECONDS + 4, {}),
    ]
    (folder / "events.jsonl").write_text(
        "".join(
            json.dumps({"event": name, "t": stamp(time), **fields}) + "\n"
            for name, time, fields in events
        )
    )
    return lost


def row(what: str, timing: Timing, note: str = "") -> list[str]:
    return [what, f"{timing.wall_s:.3f}", f"{timing.cpu_s:.2f}", f"{timing.peak_mib:.0f}", note]


def check(folder: Path, lost: int, runs: int) -> Timing:
    timing = measure([PGLAB, "check", folder, "--json"], runs, statuses=(1,))
    report = json.loads(timing.output)
    if report["lost_clean_acks"] != lost or report["reasons"]:
        raise SystemExit(f"pglab should find {lost} lost acks and no doubt:\n{timing.output}")
    return timing


def compare(what: str, read_every: int) -> list[list[str]]:
    with scratch() as folder:
        lost = write_run(folder, 1_000_000, read_every)
        ours = check(folder, lost, 7)
        plain = measure([sys.executable, "-c", PLAIN_CHECKER, folder], 3)
        if int(plain.output) != lost:
            raise SystemExit(f"the Python checker found {plain.output} lost acks, not {lost}")
        page = measure([PGLAB, "report", folder], 3)
        size = (folder / "report.html").stat().st_size
    return [
        row(f"`check`, {what}", ours, f"{plain.wall_s / ours.wall_s:.1f} times Python"),
        row("Python, the same", plain, "lost acks only"),
        row("`report`, the same", page, f"a page of {size / 1024:.0f} KiB"),
    ]


def main() -> None:
    rows = compare("1,000,000 records, 1% reads", 14) + compare("1,000,000 records, 12% reads", 1)
    with scratch() as folder:
        lost = write_run(folder, 10_000_000, 14)
        rows.append(row("`check`, 10,000,000 records, 1% reads", check(folder, lost, 3)))
    small = ROOT / "tests" / "checker" / "format-1"
    rows.append(row("`check`, a small real run", measure([PGLAB, "check", small], 21, (1,))))
    table("The ledger's checker", ["Job", "Wall s", "CPU s", "Peak MiB", ""], rows)


if __name__ == "__main__":
    main()
