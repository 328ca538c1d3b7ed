"""The isolation specs: pglab's sharded run beside upstream's serial one, on one stock server."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import PGLAB, Argv, run_once, scratch, table

NOBODY = 65534
PORT = "5432"


def newest_bindir() -> Path:
    if chosen := os.environ.get("PGLAB_PG_BINDIR"):
        return Path(chosen)
    servers = Path("/usr/lib/postgresql").glob("*/bin/postgres")
    return max(servers, key=lambda path: int(path.parts[-3])).parent


def as_server(argv: Argv, folder: Path) -> None:
    user = NOBODY if os.geteuid() == 0 else None
    subprocess.run(argv, cwd=folder, user=user, group=user, stdout=subprocess.DEVNULL, check=True)


@contextmanager
def stock_server(bindir: Path, folder: Path) -> Iterator[None]:
    """With default settings, on a socket in the folder."""
    if os.geteuid() == 0:
        shutil.chown(folder, NOBODY, NOBODY)
    as_server([bindir / "initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-N"], folder)
    control: Argv = [bindir / "pg_ctl", "-D", "data", "-l", "log"]
    as_server([*control, "-o", f"-h '' -k '{folder}' -p {PORT}", "start"], folder)
    try:
        yield
    finally:
        as_server([*control, "-m", "immediate", "stop"], folder)


def upstream_command(bindir: Path, version: str, output: Path) -> Argv:
    pgxs = Path(run_once([bindir / "pg_config", "--pgxs"]).output.strip()).parent.parent
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "pglab"
    specs = Path(os.environ.get("PGLAB_CACHE", cache)) / "source" / version / "src/test/isolation"
    return [
        pgxs / "test/isolation/pg_isolation_regress",
        f"--bindir={bindir}",
        f"--inputdir={specs}",
        f"--outputdir={output}",
        f"--schedule={specs / 'isolation_schedule'}",
    ]


def main() -> None:
    bindir = newest_bindir()
    with scratch() as home, scratch() as output, stock_server(bindir, home):
        os.environ.update(PGHOST=str(home), PGPORT=PORT, PGUSER="postgres")
        suite: Argv = [PGLAB, "suite", "--url=dbname=postgres", f"--pg-bindir={bindir}", "--json"]
        suite = [*suite, f"--out={output / 'report.yaml'}"]
        run_once([*suite, "--only=isolation-simple-write-skew"])  # fetches the corpus
        sharded = run_once([*suite, "--only=isolation-*"])
        report = json.loads(sharded.output)
        version = report["corpus"]["version"]
        serial = run_once(upstream_command(bindir, version, output))
        probes = run_once([*suite, "--no-pg-regress", "--no-isolation-regress"])

    shards = report["run"]["isolation_shards"]
    table(
        f"Isolation specs ({report['summary']['core_total']}, PostgreSQL {version})",
        ["Run", "Seconds", "Speed-up"],
        [
            ["pg_isolation_regress, serial", f"{serial.wall_s:.1f}", ""],
            [
                f"pglab suite, {shards} databases",
                f"{sharded.wall_s:.1f}",
                f"{serial.wall_s / sharded.wall_s:.1f}x",
            ],
        ],
    )
    summary = json.loads(probes.output)["summary"]
    count = summary["core_total"] + summary["optional_total"]
    table("Probes", ["Probes", "Seconds"], [[str(count), f"{probes.wall_s:.1f}"]])


if __name__ == "__main__":
    main()
