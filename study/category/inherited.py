"""Shipped wording that is untrue of a study which has other stimuli, tasks or maps."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any

from study.category.maps import RELATIONS
from study.category.structure import Structure
from study.design.settings import CONFIG, Table, nested, read_toml
from study.design.wording import Passage, passages


def _claims(study: Structure) -> dict[str, bool]:
    """Words in the shipped studies, and whether they are true of this one."""
    shapes = {stimuli.shape if stimuli.is_grid else "" for stimuli, _ in study.looks}
    marks = {mark.shape for _, mark in study.looks}
    files = [file.name for stimuli, _ in study.looks for file in stimuli.image_files()]
    names, orders = [task.name.casefold() for task in study.tasks], study.map_orders
    options = [task.options for task in study.tasks]
    maps = study.maps_used.values()
    red, green, blue = bytes.fromhex(study.colours.filled[1:])
    crossed = {study.relation(order) for order in orders} == {*RELATIONS}
    return {
        "pies?|slices": shapes == {"pies"},
        "red slices": red > 2 * max(green, blue),
        "bars": shapes == {"bars"},
        "plants": shapes == {"images"} and all("plant" in name for name in files),
        "cards with dots": shapes == {"dots"},
        "four cards|the cards|Which card|the triangles": len(study.stimuli.rows) == 14,
        "the cross": marks == {"cross"},
        "the dot": marks == {"dot"},
        "weather": names[:1] == ["weather"],
        "coin": names[1:2] == ["coin"],
        "sun or heads": options == [("sun", "rain"), ("heads", "tails")],
        "was there sun": "sun" in options[0],
        "the same pies": "task_order" not in study.counterbalance,
        "is different from|a different way": all(len({*order}) == len(order) for order in orders),
        "complete certainty": not any(m.is_deterministic(study.stimuli.points) for m in maps),
        "the sum of": crossed and {each.subspace for each in maps} == {"add", "sub"},
        "wins 10 points": bool(study.points and study.points.correct == 10),
    }


@cache
def _shipped_texts() -> set[str]:
    return set(nested(str, [read_toml(file) for file in CONFIG.glob("studies/*.toml")]))


def untrue_passages(study: Structure) -> Iterator[tuple[Passage, str]]:
    """Each with the words that are untrue. A lab's own wording is never judged."""
    untrue = "|".join(words for words, is_true in _claims(study).items() if not is_true)
    for passage in passages(study.in_use()):
        found = re.search(rf"\b({untrue})\b", passage.text)
        # A task's name is a shipped text too, but it claims nothing.
        if found and passage.wording.room != "label" and passage.text in _shipped_texts():
            yield passage, found[0]


def made_neutral(table: Table, inherited: Collection[str]) -> Table:
    neutral = {
        text: instead["text"]
        for instead in read_toml(CONFIG / "neutral-wording.toml")["instead"]
        for text in inherited
        if text.startswith(tuple(instead["of"]))
    }

    def reworded(part: Any) -> Any:
        if isinstance(part, dict):
            return {name: reworded(each) for name, each in part.items()}
        if isinstance(part, list):
            return [*map(reworded, part)]
        return neutral.get(part, part) if isinstance(part, str) else part

    return reworded(table)
