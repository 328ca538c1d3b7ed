"""Twelve Patroni runs side by side. This takes about four minutes, and needs a quiet machine."""

import json

from harness import PGLAB, run_once, scratch, table

VERDICTS = {"async01-baseline": "violated", "sync01-asym-3": "holds"}
REPEAT = 6
# pg-ha-lab runs one lab at a time, and each sleeps this long, deployment apart.
PEER_SLEEPS_S = 390


def main() -> None:
    with scratch() as folder:
        argv = [PGLAB, "matrix", "--stack=patroni", f"--scenario={','.join(VERDICTS)}"]
        timing = run_once([*argv, f"--repeat={REPEAT}", f"--results={folder}", "--json"], (0, 1, 3))
    runs = json.loads(timing.output)["runs"]
    right = sum(
        run["exit"] == 0 and run["verdict"] == VERDICTS[run["cell"]["scenario"]] for run in runs
    )
    repeated = sum(run["attempts"] - 1 for run in runs)
    table(
        "A matrix of Patroni runs",
        ["Tool", "Right verdicts", "Repeated after a stall", "Wall", "Runs an hour"],
        [
            [
                "pglab matrix",
                f"{right} of {len(runs)}",
                str(repeated),
                f"{timing.wall_s:.0f} s",
                f"{len(runs) * 3600 / timing.wall_s:.0f}",
            ],
            ["pg-ha-lab, from its sleeps alone", "", "", "", f"at most {3600 // PEER_SLEEPS_S}"],
        ],
    )
    if right < len(runs):
        raise SystemExit("some verdicts were wrong or inconclusive")


if __name__ == "__main__":
    main()
