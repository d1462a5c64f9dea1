"""An answer as Markdown."""

import re
from typing import Any

from rlm_workbench.jobs.shapes import table_rows
from rlm_workbench.journal.events import Submitted
from rlm_workbench.sandbox import decode

_MOST_ROWS = 200


def answer_text(submitted: Submitted) -> str:
    """A str is the model's own Markdown. Any other value is laid out by field, item or row."""
    value = decode(submitted.answer)
    return value if isinstance(value, str) else _block(value)


def _block(value: Any) -> str:
    if hasattr(value, "columns"):
        return _table(table_rows(value))
    if isinstance(value, dict) and value:
        return "\n\n".join(_capped([_field(str(name), inner) for name, inner in value.items()]))
    if isinstance(value, list | tuple | set) and value:
        items = sorted(value, key=str) if isinstance(value, set) else list(value)
        if all(isinstance(item, dict) and item for item in items):
            return _table(items)
        return "\n".join(_capped([f"- {_literal(item)}" for item in items]))
    return _literal(value)


def _field(name: str, value: Any) -> str:
    text = value if isinstance(value, str) else _block(value)
    apart = "\n" in text or text.startswith(("- ", "|"))
    return f"**{_literal(name)}:**" + ("\n\n" if apart else " ") + text


def _table(rows: list[dict[Any, Any]]) -> str:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    if not columns:
        return "(no rows)"
    lines = [[*map(_literal, columns)], ["---"] * len(columns)]
    lines += [[_literal(row.get(name, "")) for name in columns] for row in rows[:_MOST_ROWS]]
    more = [f"\n… and {len(rows) - _MOST_ROWS:,} more rows"] * (len(rows) > _MOST_ROWS)
    return "\n".join([f"| {' | '.join(line)} |" for line in lines] + more)


def _capped(lines: list[str]) -> list[str]:
    return lines[:_MOST_ROWS] + [f"\n… and {len(lines) - _MOST_ROWS:,} more"] * (len(lines) > _MOST_ROWS)


def _literal(value: Any) -> str:
    """Data on one line, with nothing in it read as Markdown. An underscore inside a word is safe as it is."""
    return re.sub(r"[\\`*|<\[]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(str(value).split()))
