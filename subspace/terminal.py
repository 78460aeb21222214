"""Progress bars, tables and messages. Users' text is never read as markup."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from itertools import zip_longest
from shutil import get_terminal_size
from typing import Any

from rich.cells import cell_len, set_cell_size
from typer import echo, style

import subspace


def say(*lines: str) -> None:
    for line in lines:
        print(line, flush=True)


def warn(*warnings: str) -> None:
    say(*(f"Warning: {warning}" for warning in warnings))


def say_list(title: str, entries: Sequence[object]) -> None:
    if entries:
        say(title, *(f"  {entry}" for entry in entries))


def show_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Laid out here, since Rich takes half a second over 800 rows."""
    table = [[str(cell) for cell in row] for row in (columns, *rows)]
    widths = [
        max(map(cell_len, "\n".join(column).split("\n"))) for column in zip(*table, strict=True)
    ]
    room = (get_terminal_size().columns if sys.stdout.isatty() else 120) - 2 * len(widths)
    widths = [min(width, room) for width in widths]
    while sum(widths) > max(room, 2 * len(widths)):
        widths[widths.index(max(widths))] -= 1

    def lines(row: Sequence[str]) -> Iterator[str]:
        for line in zip_longest(*map(_folded, row, widths), fillvalue=""):
            yield f" {'  '.join(map(set_cell_size, line, widths))} "

    dash = "─" if (sys.stdout.encoding or "utf").lower().startswith("utf") else "-"
    heading, rule = "\n".join(lines(table[0])), dash * (sum(widths) + 2 * len(widths) - 2)
    body = (line for row in table[1:] for line in lines(row))
    echo("\n".join(["", style(heading, bold=True), f" {rule} ", *body, ""]))


def _folded(cell: str, width: int) -> list[str]:
    if cell.isprintable() and cell_len(cell) <= width:
        return [cell]
    from rich.console import Console
    from rich.text import Text

    return [line.plain for line in Text(cell).wrap(Console(), width, overflow="fold")]


def show_frame(shown: Any, *captions: str) -> None:
    say(*captions)
    show_table(list(shown), shown.itertuples(index=False))


@contextmanager
def working(jobs: int | None = None, scheduler: str | None = None) -> Iterator["subspace.Workers"]:
    """A bar on a terminal. In a log, a line as each stage starts and as each quarter is passed."""
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        Progress,
        TaskProgressColumn,
        TextColumn,
        TimeRemainingColumn,
    )

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    live = console.is_terminal
    with Progress(
        *columns, TimeRemainingColumn(), console=console, transient=True, disable=not live
    ) as bar:
        task = bar.add_task("Starting", total=None)

        def update(label: str, done: int, total: int) -> None:
            before = bar.tasks[0].completed
            if done == 0:
                bar.reset(task, total=total)
            bar.update(task, completed=done, description=label)
            passed = total >= 100 and done < total and 4 * done // total > 4 * before // total
            if not live and (done == 0 or passed):
                left = bar.tasks[0].time_remaining
                wait = f", about {timedelta(seconds=left)} left" if left else ""
                console.print(
                    f"{label}: {done} of {total}{wait}" if done else label,
                    markup=False,
                    soft_wrap=True,
                )

        yield subspace.Workers(jobs, update, scheduler)
