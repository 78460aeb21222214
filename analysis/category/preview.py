"""A study before anyone has run it: its cells, length, phases, maps and stimuli."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from analysis.category.method import phase_notes
from analysis.page.blocks import Heading, Paragraph, Picture, Section, Table, picture
from analysis.page.style import Figure, map_tiles
from analysis.preview.painter import Painter, Tile
from analysis.preview.screens import ANSWER_SECONDS, WORDS_A_MINUTE, reading_seconds
from study.category.design import CategoryStudy
from study.category.geometry import one_side, stimulus_parts
from study.category.maps import RewardMap
from study.category.phases import Phase, PracticePhase, TrialsPhase, deck_of
from study.design.base import Cell
from study.design.gaps import GapPhase
from study.design.timing import in_words, typical
from study.scenes.storyboard import Shown, Storyboard

RESPONSE_SECONDS = 1.0
_UNKNOWN = "not given"
_MOST_DRAWN = 40  # of a table's stimuli
_LOPSIDED = 0.8  # the share of the commoner option
_LEAST_TO_LEARN = 0.05  # best accuracy, over that of always pressing one key


def preview(study: CategoryStudy, storyboard: Storyboard, painter: Painter) -> Section:
    section = Section(f"Design of {study.name}")
    cells, days = study.cells, f" in {study.n_sessions} sessions" if study.n_sessions > 1 else ""
    section.say(
        f"{len(cells)} cells of {study.participants_per_cell} make "
        f"{len(cells) * study.participants_per_cell} participants, each with "
        f"{'up to ' if study.has_criterion else ''}{study.n_trials:,} trials{days}. The length "
        f"assumes {RESPONSE_SECONDS:g} s a response, the shortest breaks, reading at "
        f"{WORDS_A_MINUTE} words a minute and {ANSWER_SECONDS} s a question."
    )
    section.add(*(Paragraph(doubt, warning=True) for doubt in _doubts(study)))
    section.add(_cells(study, storyboard), *(_phases(study, arm) for arm in study.arms or [""]))
    section.add(Heading("Maps"), _map_table(study))
    if study.stimuli.is_grid:
        section.add(_map_picture(study), Heading("Stimuli"), _levels_picture(study, painter))
    else:
        section.add(Heading("Stimuli"), _stimuli(study), _table_picture(study, painter))
    if study.counterbalance:
        section.say(
            "The screens below are of the first cell. In others the keys or tasks change places."
        )
    if any(phase.kind in ("quiz", "questionnaire") for phase in study.phases):
        section.say("Each person gets a quiz's answers, and the strategies, in their own order.")
    return section


def _used_maps(study: CategoryStudy) -> dict[str, RewardMap]:
    return {name: study.maps[name] for order in study.map_orders for name in order}


def _doubts(study: CategoryStudy) -> Iterator[str]:
    levels, weights, is_grid = study.stimuli.levels, _weights(study), study.stimuli.is_grid
    yield from (f"Nobody can be run yet: {each}" for each in study.untrue_wording())
    yield from _hard_criteria(study)
    for name, reward_map in _used_maps(study).items():
        where, cure = "these stimuli", "Check its column."
        if is_grid:
            where = f"this {levels} × {levels} grid"
            cure = f"Set its numbers for this grid under [maps.{name}]."
        share = float(np.average(reward_map.probabilities(levels), weights=weights))
        one_key, best = max(share, 1 - share), reward_map.best_accuracy(levels, weights)
        if one_key > _LOPSIDED or best - one_key < _LEAST_TO_LEARN:
            yield (
                f"{name} is nearly constant on {where}: always choosing "
                f"option {1 if share > 0.5 else 2} scores {one_key:.1%}, and knowing the map "
                f"{best:.1%}. {cure}"
            )
        elif (centre := getattr(reward_map, "centre", (levels + 1) / 2)) != (levels + 1) / 2:
            yield (
                f"{name} is centred on {centre:g}, but the middle of this grid is "
                f"{(levels + 1) / 2:g}. If that is not meant, set centre under [maps.{name}]."
            )


def _weights(study: CategoryStudy) -> list[int] | None:
    return study.stimuli.frequencies if any(study.stimuli.frequencies) else None


def _hard_criteria(study: CategoryStudy) -> Iterator[str]:
    for phase in study.every_trial_phase:
        if not phase.criterion:
            continue
        for name in dict.fromkeys(o[task - 1] for o in study.map_orders for task in phase.tasks):
            p = study.maps[name].probabilities(study.stimuli.levels)[deck_of(study.stimuli, phase)]
            if (best := np.maximum(p, 1 - p).mean()) < phase.criterion.accuracy - 0.005:
                yield (
                    f"The criterion of {phase.name} is above the {best:.0%} that someone who knew "
                    f"{name} would score, so only luck can meet it. Lower it."
                )


def _stimuli(study: CategoryStudy) -> Table:
    rows = [
        (row.name, ", ".join(f"{x:g}" for x in row.features), row.frequency)
        for row in study.stimuli.rows
    ]
    shown = pd.DataFrame(rows, columns=["Name", "Features", "Frequency"])
    for name, each in study.maps.items():
        shown[f"P(option 1), {name}"] = [f"{p:g}" for p in each.probabilities(0)]
    return Table(f"As read from {study.stimuli.table}", shown, folded=len(rows) > 20)


def _cells(study: CategoryStudy, storyboard: Storyboard) -> Table:
    rows = [
        {
            "Number": number,
            "Cell": cell.name,
            "Subspaces": " → ".join(study.maps[name].subspace or _UNKNOWN for name in cell.maps),
            "Break (s)": in_words(study.breaks[cell.rest]),
            "Minutes": " + ".join(
                str(math.ceil(minutes(study, cell, storyboard[cell.arm], session)))
                for session in range(1, study.n_sessions + 1)
            ),
        }
        for number, cell in enumerate(study.cells, 1)
    ]
    return Table("Cells", pd.DataFrame(rows))


def _phases(study: CategoryStudy, arm: str) -> Table:
    rows = [
        (phase.name, phase.kind, trials_in(study, phase) or "", _details(study, phase, arm))
        for phase in study.phases_in(arm)
    ]
    caption = f"Phases of the {arm} arm" if arm else "Phases"
    shown = pd.DataFrame(rows, columns=["Phase", "Kind", "Trials", "Details"])
    if study.n_sessions > 1:
        shown.insert(0, "Session", shown["Phase"].map(study.session_numbers(Cell("", arm=arm))))
    return Table(caption, shown)


def _details(study: CategoryStudy, phase: Phase, arm: str) -> str:
    if isinstance(phase, GapPhase):
        return f"begins {phase.in_words} after the session before"
    if not isinstance(phase, TrialsPhase):
        return ""
    lengths = [length * len(phase.tasks) for length in study.lengths(phase)]
    size = (
        f"{len(lengths)} × {lengths[0]}" if len({*lengths}) == 1 else " + ".join(map(str, lengths))
    )
    tasks = " mixed with ".join(f"task {task}" for task in phase.tasks)
    return ", ".join([tasks, f"{size} trials", *phase_notes(study, phase, arm)])


def _map_table(study: CategoryStudy) -> Table:
    levels, weights, rows = study.stimuli.levels, _weights(study), []
    for name, each in _used_maps(study).items():
        best = each.best_accuracy(levels, weights)
        share = np.average(each.probabilities(levels), weights=weights)
        rows.append((name, each.kind, each.subspace or _UNKNOWN, f"{best:.1%}", f"{share:.1%}"))
    columns = ["Map", "Kind", "Subspace", "Best accuracy", "Share of option 1"]
    return Table("Maps", pd.DataFrame(rows, columns=columns))


@picture("maps", "The probability of option 1 for each pair of stimuli.")
def _map_picture(study: CategoryStudy) -> Figure:
    maps = [
        (name, each.probabilities(study.stimuli.levels)) for name, each in _used_maps(study).items()
    ]
    return map_tiles([maps[start : start + 4] for start in range(0, len(maps), 4)], "P(option 1)")


@picture("stimuli", "Each level.")
def _levels_picture(study: CategoryStudy, painter: Painter) -> Figure:
    levels = range(1, study.stimuli.levels + 1)
    tiles = [
        Tile(one_side(study.stimuli, study.colours, side, level), f"{name} {level}")
        for side, name in ((-1, "Left"), (1, "Right"))
        for level in levels
    ]
    return painter.stimuli(tiles, min(len(levels), 10))


def _table_picture(study: CategoryStudy, painter: Painter) -> Picture:
    tiles = [*map(Tile, stimulus_parts(study.stimuli, study.colours), study.stimuli.names)]
    caption = "Each stimulus." if len(tiles) <= _MOST_DRAWN else f"The first {_MOST_DRAWN}."
    return Picture("stimuli", caption, partial(painter.stimuli, tiles[:_MOST_DRAWN], 5))


def trials_in(study: CategoryStudy, phase: Phase) -> int:
    """Those that are recorded as trials, so not the practice."""
    return sum(study.lengths(phase)) * len(phase.tasks) if isinstance(phase, TrialsPhase) else 0


def minutes(study: CategoryStudy, cell: Cell, screens: Sequence[Shown], session: int = 1) -> float:
    """About how long a session will take."""
    seconds, numbers = 0.0, study.session_numbers(cell)
    for phase in (each for each in study.phases_in(cell.arm) if numbers[each.name] == session):
        timing = study.during(phase, cell).timing
        a_trial = sum(map(typical, (timing.fixation, timing.confirmation, timing.feedback)))
        a_trial += min(RESPONSE_SECONDS, typical(timing.response))
        if isinstance(phase, TrialsPhase):
            seconds += trials_in(study, phase) * (a_trial + RESPONSE_SECONDS * phase.confidence)
            seconds += (study.shape(phase)[0] - 1) * cell.break_seconds
            continue
        seconds += reading_seconds(each for each in screens if each.phase == phase.name)
        seconds += study.practice.trials * a_trial if isinstance(phase, PracticePhase) else 0
    return seconds / 60
