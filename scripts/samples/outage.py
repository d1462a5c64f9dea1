"""The outage in numbers, minute by minute, so that the review's tables and the logs agree."""

import random
from dataclasses import dataclass

# From each time until the next: share of checkouts failing (%), connections in use, workers, backlog change a minute.
PHASES = {
    "08:00": (0, 9, 4, 0),
    "09:30": (0, 19, 4, 0),
    "09:41": (0, 33, 4, 22),
    "09:47": (45, 40, 4, 68),
    "10:18": (96, 40, 12, 4),
    "10:41": (100, 0, 12, 0),
    "10:58": (8, 31, 12, 60),
    "11:00": (96, 40, 12, 4),
    "11:05": (45, 40, 4, 62),
    "11:28": (24, 40, 4, -660),
    "11:34": (0, 20, 4, -660),
    "12:15": (0, 12, 4, 0),
}


@dataclass(frozen=True)
class Minute:
    time: str
    checkouts: int
    failed: int
    connections: int
    workers: int
    backlog: int
    database_cpu: int
    processor_ms: int
    timeouts: int
    charged_again: int


def minutes() -> list[Minute]:
    rng = random.Random(311)
    table, backlog, phase = [], 0, PHASES["08:00"]
    for minute in range(8 * 60, 13 * 60):
        time = f"{minute // 60:02d}:{minute % 60:02d}"
        phase = PHASES.get(time, phase)
        failing, connections, workers, growth = phase
        sale = "09:30" <= time < "12:15"
        checkouts = rng.randint(280, 330) if sale else rng.randint(70, 110)
        failed = checkouts if failing == 100 else checkouts * failing * rng.randint(96, 103) // 10_000
        timing_out = "09:41" <= time < "11:28" and connections > 0
        backlog = max(0, backlog + growth)
        table.append(
            Minute(
                time=time,
                checkouts=checkouts,
                failed=failed,
                connections=connections if connections in (0, 40) else connections + rng.randint(-2, 2),
                workers=workers,
                backlog=backlog,
                database_cpu=rng.randint(9, 19) if connections else 2,
                processor_ms=rng.randint(2150, 2550) if "09:41" <= time < "12:15" else rng.randint(700, 1100),
                timeouts=rng.randint(640, 860) if timing_out else 0,
                charged_again=(checkouts - failed) * rng.randint(55, 65) // 100 if timing_out else 0,
            )
        )
    return table
