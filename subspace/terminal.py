"""Progress bars, tables and messages. Users' text is never read as markup."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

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
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for name in columns:
        table.add_column(Text(name), overflow="fold")
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    console = Console()
    (console if console.is_terminal else Console(width=120)).print(table)


def show_frame(shown: Any, *captions: str) -> None:
    say(*captions)
    show_table(list(shown), shown.itertuples(index=False))


@contextmanager
def working(jobs: int | None = None, scheduler: str | None = None) -> Iterator["subspace.Workers"]:
    """A bar on a terminal. In a log, a line as each stage starts and as each quarter is passed."""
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
