"""Seeded filler text, all of it fiction."""

import random

SENTENCE = (
    "the party shall pay notice within days of any breach and may end this licence supplier goods price late fee "
    "court law written consent term renewal audit records insurance damages refund delivery warranty"
)
WORDS = SENTENCE.split()


def prose(seed, clauses):
    """Numbered clauses of three lines each."""
    dice = random.Random(seed)
    lines = (" ".join(dice.choices(WORDS, k=12)) for _ in iter(int, 1))
    return "".join(f"Clause {n}. {next(lines)}\n{next(lines)}\n{next(lines)}.\n\n" for n in range(clauses))


def log(seed, lines):
    """Lines that differ only in a few digits."""
    dice = random.Random(seed)
    return "".join(
        f"2024-03-{seed:02} {n // 3600:02}:{n // 60 % 60:02}:{n % 60:02} {dice.choice(['INFO', 'INFO', 'WARN'])} "
        f"worker-{dice.randrange(3)} request handled in {dice.randrange(9)} ms\n"
        for n in range(lines)
    )
