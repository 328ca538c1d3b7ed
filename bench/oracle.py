"""The main verbs of pglab oracle, on a stock server that is its own oracle, beside psql."""

import json
from pathlib import Path

from harness import PGLAB, run_once, scratch, table

from suite import PORT, newest_bindir, stock_server

STATEMENTS = 20_000
ROWS = 500_000
TURNS = 3


def row(title: str, url: str, *arguments: str | Path, script: Path | None = None) -> list[str]:
    """With a script, the peer is psql running it once for each turn, and comparing nothing."""
    given: list[str | Path] = ["--format=text", script] if script else []
    servers = ["--url", url, "--oracle", url]
    timing = run_once([PGLAB, "oracle", "--json", *servers, *arguments, *given])
    items = sum(level["total"] for level in json.loads(timing.output)["levels"].values())
    peer = ""
    if script:
        program = newest_bindir() / "psql"
        psql: list[str | Path] = [program, "-XAq", "-o", "/dev/null", "-f", script, url]
        peer = f"{sum(run_once(psql).wall_s for _ in range(TURNS)):.2f}"
    return [title, f"{items:,}", f"{timing.wall_s:.2f}", f"{timing.peak_mib:.0f}", peer]


def main() -> None:
    with scratch() as folder, stock_server(newest_bindir(), folder):
        url = f"host={folder} port={PORT} user=postgres"
        one, many, large = (folder / name for name in ("one.sql", "many.sql", "large.sql"))
        one.write_text("SELECT 1")
        many.write_text("".join(f"SELECT {i} * 2, md5('{i}');\n" for i in range(STATEMENTS)))
        large.write_text(f"SELECT i, md5(i::text), i / 7.0 FROM generate_series(1, {ROWS}) i")
        rows = [
            row("diff, one statement", url, "diff", script=one),
            row(f"diff, {STATEMENTS:,} statements", url, "diff", script=many),
            row(f"diff, one result of {ROWS:,} rows", url, "diff", script=large),
            *(row(verb, url, verb) for verb in ("diff", "replay", "catalog", "dump", "hermitage")),
            row("gen", url, "gen", "--queries=10000"),
        ]
    table("pglab oracle", ["Verb", "Items", "Seconds", "Peak MiB", "psql, three times"], rows)


if __name__ == "__main__":
    main()
