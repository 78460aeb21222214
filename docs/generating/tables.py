"""What the pages share: their written parts, and tables."""

import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

MEANINGS = tomllib.loads((Path(__file__).parents[1] / "meanings.toml").read_text(encoding="utf-8"))

Row = tuple[str, ...]


def table(heads: Row, rows: Sequence[Row]) -> str:
    """Without its empty columns."""
    used = [n for n in range(len(heads)) if any(row[n] for row in rows)]
    head, *body = ("| " + " | ".join(cell(row[n]) for n in used) + " |" for row in (heads, *rows))
    return "\n".join([head, "|---" * len(used) + "|", *body]) if rows else ""


def cell(text: str) -> str:
    return " ".join(text.replace("``", "`").replace("|", "\\|").split())


def codes(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def shared_rows(tables: Iterable[Sequence[Row]]) -> list[Row]:
    """The rows that several tables have, to print once: for each name, its commonest."""
    found: dict[str, Row] = {}
    for row, count in Counter(row for rows in tables for row in rows).most_common():
        if count >= 3:
            found.setdefault(row[0], row)
    return sorted(found.values())


def own_table(heads: Row, rows: Sequence[Row], shared: Sequence[Row], link: str) -> Iterator[str]:
    yield table(heads, [row for row in rows if row not in shared])
    if names := [row[0] for row in rows if row in shared]:
        yield f"{link}: {', '.join(names)}."
