"""Shipped wording that is untrue of a study which has other stimuli, tasks or maps."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import Any

from study.category.maps import RELATIONS
from study.category.phases import TaskPhase
from study.category.structure import Structure
from study.design.settings import CONFIG, nested, read_toml
from study.design.wording import Passage, passages

_DAY = 86_400  # seconds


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
    met, pays = [own for own, _, _ in study.each_task_as_met()], study.rewards
    gaps = [gap.limits for cell in study.cells for gap in study.gaps_of(cell)]
    are_gratings = all(stimuli.shape == "grating" for stimuli, _ in study.looks)
    return {
        "key2": any(_has_two_keys(own, task) for own, _, task in study.each_task_as_met()),
        "is coming|predict the toss": not pays,
        "from pictures": study.stimuli.shape != "none",
        "just watch": any(phase.watched for phase in study.every_trial_phase),
        "mines": names == ["mining"] and len(options[0]) == 3,
        "0 to 100 points": bool(pays and (pays.least, pays.most) == (0, 100) and pays.noise),
        "changes slowly": bool(pays and pays.drift),
        "points earn a bonus": bool(study.points and study.points.worth),
        "change places from": all(own.responses.shuffle for own in met),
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
        "patch": are_gratings,
        "patches differ": [*study.stimuli.ranges] == ["frequency", "angle"],
        "only the width": are_gratings and {*study.maps_used} == {"Rule", "Integration"},
        "towns?": all(name.startswith("town") for name in names),
        "on their total": {each.subspace for each in maps} == {"add", "sub", "left", "right"},
        "a day apart": study.n_sessions == 2 and all(a <= _DAY <= b < 2 * _DAY for a, b in gaps),
        "more than one session": study.n_sessions > 1,
        "(there is|but with) no feedback": not all(
            phase.feedback for phase in study.every_trial_phase
        ),
        "tested on the": any(phase.retest for phase in study.every_trial_phase),
        "were told that it would": {*study.arms} >= {"warned", "unwarned"},
        "changed round": any(phase.reversals for phase in study.every_trial_phase),
        "Some people saw": {own.feedback_shows for own in met} == {"reward", "all-rewards"},
        "wins 10 points": bool(study.points and study.points.correct == 10),
    }


def _has_two_keys(study: Structure, task: int) -> bool:
    return study.places(task) == 2 and not (study.is_clicked or study.responses.moves_options)


@cache
def _shipped_texts() -> set[str]:
    neutral = [each["text"] for each in read_toml(CONFIG / "neutral-wording.toml")["instead"]]
    return {*nested(str, [read_toml(file) for file in CONFIG.glob("studies/*.toml")]), *neutral}


def untrue_passages(study: Structure, but_for: str = "") -> Iterator[tuple[Passage, str]]:
    """Each with the words that are untrue. A lab's own wording is never judged."""
    claims = _claims(study) | {but_for: True}
    untrue = "|".join(words for words, is_true in claims.items() if not is_true)
    for passage in passages(study.in_use()):
        found = re.search(rf"\b({untrue})\b", passage.text)
        # A task's name is a shipped text too, but it claims nothing.
        if found and passage.wording.room != "label" and passage.text in _shipped_texts():
            yield passage, found[0]


def lacking_options(study: Structure) -> Iterator[str]:
    """A sentence for each placeholder of an option or a key that its task does not have."""
    for (_, name), own in study.versions().items():
        phase = next(each for each in study.phases if each.name == name)
        tables = {"trials": own.text, "practice": own.practice, "questionnaire": own.questionnaire}
        for task in getattr(phase, "tasks", [phase.task]) if isinstance(phase, TaskPhase) else ():
            known = own.placeholders(task)
            for passage in passages([phase, tables.get(phase.kind)]):
                for each in {*re.findall(r"\{((?:key|option)\d)\}", passage.text)} - {*known}:
                    yield (
                        f"Phase {name} has {{{each}}} in its wording, and its task has no such "
                        "one. Remove it, or use {how_to_answer} and {options}, which suit any task."
                    )


def made_true(study: Structure, own: Collection[str]) -> dict[str, str]:
    """New wording for the inherited texts that need it. `own` has the lab's own texts."""
    wording = read_toml(CONFIG / "neutral-wording.toml")
    untrue = {passage.text for passage, _ in untrue_passages(study, but_for="key2")} - {*own}
    new = {
        text: instead["text"]
        for instead in wording["instead"]
        for text in untrue
        if text.startswith(tuple(instead["of"]))
    }
    met, phrases = study.each_task_as_met(), {}
    if study.rewards or not all(_has_two_keys(s, task) and not p.watched for s, p, task in met):
        phrases = wording["phrases"]["answers"]
        phrases |= wording["phrases"]["rewards"] if study.rewards else {}
    if any(task.images for task in study.tasks):
        phrases |= wording["phrases"]["images"]
    for text in {passage.text for passage in passages(study) if phrases} - {*own}:
        for pattern, instead in phrases.items() if text in _shipped_texts() else ():
            if re.search(pattern, so_far := new.get(text, text)):
                new[text] = re.sub(pattern, instead, so_far).strip()
    return new


def reworded(part: Any, new: Mapping[str, str]) -> Any:
    if isinstance(part, dict):
        return {name: reworded(each, new) for name, each in part.items()}
    if isinstance(part, list):
        return [reworded(each, new) for each in part]
    return new.get(part, part) if isinstance(part, str) else part
