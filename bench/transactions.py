"""Times `pglab check` on transaction histories, beside Python merely parsing the same file.

Elle needs a JVM and minutes, so it is not run here. On a million transactions it took 15 times as
long as this yardstick, which makes half the yardstick 30 times Elle's speed.
"""

import json
import random
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from harness import PGLAB, measure, scratch, table

PARSE = "import json, sys\nfor line in open(sys.argv[1]): json.loads(line)"
ROUND = "@"  # Stands for the round's number, which makes each round's keys new.


@dataclass
class Shape:
    name: str
    transactions: int
    round_size: int = 10_000
    processes: int = 10
    keys: int = 50
    writes_per_key: int = 32
    most_operations: int = 4
    registers: bool = False
    write_skew: bool = False  # Snapshot isolation: reads are not validated.
    blind: bool = False  # One key for ever, which every read finds empty.


@dataclass(eq=False)
class Key:
    number: int
    issued: int = 0
    values: list[int] = field(default_factory=list)


Operation = tuple[Key, int | None]  # A write of that value, or a read.


def draw(shape: Shape, keys: list[Key], rng: random.Random) -> list[Operation]:
    operations: list[Operation] = []
    for _ in range(rng.randint(1, shape.most_operations)):
        key = rng.choice(keys)
        if rng.random() < 0.5:
            operations.append((key, None))
            continue
        key.issued += 1
        operations.append((key, key.issued))
        if key.issued == shape.writes_per_key:
            keys[keys.index(key)] = Key(key.number + len(keys))
    return operations


def execute(operations: list[Operation], snapshot: dict[Key, int]) -> list[list[int]]:
    """Applies the writes, and gives what each operation saw."""
    views = {key: key.values[:length] for key, length in snapshot.items()}
    seen = []
    for key, value in operations:
        if value is not None:
            views[key].append(value)
            key.values.append(value)
        seen.append(list(views[key]))
    return seen


def show(shape: Shape, operation: Operation, seen: list[int]) -> str:
    key, value = operation
    if shape.blind:
        return '["r",0,null]' if value is None else f'["append",0,{ROUND}{value:05}]'
    if value is not None:
        return f'["{"w" if shape.registers else "append"}",{ROUND}{key.number:04},{value}]'
    answer = "null" if not seen else str(seen[-1] if shape.registers else seen).replace(" ", "")
    return f'["r",{ROUND}{key.number:04},{answer}]'


def one_round(shape: Shape) -> Iterator[str]:
    """Clients of a database that is serializable, or gives snapshot isolation."""
    rng = random.Random(1)
    keys = [Key(number) for number in range(shape.keys)]
    running: dict[int, tuple[list[Operation], dict[Key, int]]] = {}
    begun = index = 0
    while running or begun < shape.round_size:
        process = rng.randrange(shape.processes)
        if process in running:
            operations, snapshot = running.pop(process)
            if not shape.write_skew:
                snapshot = {key: len(key.values) for key in snapshot}
            clash = any(value and snapshot[key] < len(key.values) for key, value in operations)
            kind = "fail" if clash else "ok"
        elif begun < shape.round_size:
            begun += 1
            operations, kind = draw(shape, keys, rng), "invoke"
            running[process] = operations, {key: len(key.values) for key, _ in operations}
        else:
            continue
        seen = execute(operations, snapshot) if kind == "ok" else [[] for _ in operations]
        value = ",".join(show(shape, *pair) for pair in zip(operations, seen))
        yield (
            f'{{"index":{ROUND}{index:05},"time":{ROUND}{index * 49_999:09},"type":"{kind}",'
            f'"process":{process},"f":"txn","value":[{value}]}}\n'
        )
        index += 1


SHAPES = [
    Shape("valid", 1_000_000),
    Shape("invalid: write skew throughout", 1_000_000, write_skew=True),
    Shape("hot keys: 2, with lists of up to 1,000", 100_000, 2500, keys=2, writes_per_key=1000),
    Shape("long transactions: up to 200 operations", 10_000, 250, most_operations=200),
    Shape("1,000 processes", 400_000, processes=1000),
    Shape("rw-register", 400_000, registers=True),
    Shape("invalid: one key, every append lost", 400_000, 2500, 10, 1, 10**9, blind=True),
]


def row(shape: Shape, path: Path) -> list[str]:
    text = "".join(one_round(shape))
    rounds = shape.transactions // shape.round_size
    check = [PGLAB, "check", str(path), "--model", "strict-serializable", "--json"]
    status = [1 if shape.write_skew or shape.blind else 0]
    timings = []
    for count in (rounds // 4, rounds):
        with path.open("w") as out:
            out.writelines(text.replace(ROUND, str(n + 1)) for n in range(count))
        timings.append(measure(check, 3, status))
    quarter, whole = timings
    python = measure([sys.executable, "-c", PARSE, path], 1)
    return [
        shape.name,
        f"{sum(json.loads(whole.output)['transactions'].values()):,}",
        f"{path.stat().st_size / 1e6:.0f} MB",
        f"{whole.wall_s:.2f} s, {whole.peak_mib:.0f} MiB",
        f"{quarter.wall_s:.2f} s, {quarter.peak_mib:.0f} MiB",
        f"{python.wall_s:.1f} s",
        f"{whole.wall_s / python.wall_s:.2f}",
    ]


def main() -> None:
    with scratch() as folder:
        rows = [row(shape, folder / "history.jsonl") for shape in SHAPES]
    header = ["History", "Transactions", "File", "pglab", "On a quarter of it", "Python", "Ratio"]
    table("Transaction histories, as strict-serializable", header, rows)


if __name__ == "__main__":
    main()
