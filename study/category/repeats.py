"""Shorthands that keep a study of many tasks short. They are written out as it is loaded."""

from itertools import groupby
from typing import Any

from study.design.settings import Table

EACH, MOST_TIMES = "each", 100


def written_out(table: Any) -> Any:
    """Whatever has the wrong shape is left as it is, for validation to name."""
    if not isinstance(table, dict):
        return table
    table = dict(table)
    if isinstance(orders := table.get("map_orders"), dict):
        table |= {"map_orders": [*orders.values()], "order_names": [*orders]}
    if all(map(_is_list_of_tables, (table.get("tasks"), table.get("phases")))):
        table["tasks"] = [each for task in table["tasks"] for each in _copies(task)]
        table["phases"] = _for_each_task(table["phases"], len(table["tasks"]))
    return table


def _is_list_of_tables(given: object) -> bool:
    return isinstance(given, list) and all(isinstance(each, dict) for each in given)


def _copies(task: Table) -> list[Table]:
    """A task with `times` stands for so many, with numbers after their names."""
    if "times" not in task or "name" not in task:
        return [task]
    times = (task := dict(task)).pop("times")
    if type(times) is not int or not 1 <= times <= MOST_TIMES:
        raise ValueError(f"task {task['name']}: give times as a number from 1 to {MOST_TIMES}.")
    return [task | {"name": f"{task['name']} {n}"} for n in range(1, times + 1)]


def _for_each_task(phases: list[Table], tasks: int) -> list[Table]:
    """Neighbours that have `task = "each"` come round together, once for every task."""
    found: list[Table] = []
    for repeated, run in groupby(phases, lambda p: p.get("task") == EACH and "name" in p):
        own = [*run]
        turns = [(n, phase) for n in range(1, tasks + 1) for phase in own]
        found += (
            [p | {"task": n, "name": f"{p['name']}-{n}"} for n, p in turns] if repeated else own
        )
    return found
