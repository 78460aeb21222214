"""A study before anyone has run it: its cells, phases, maps and screens."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from analysis.page.blocks import Heading, Paragraph, Picture, Section, Table, picture
from analysis.page.style import Figure, map_tiles
from analysis.preview.script import TextScreen, opening_pages
from analysis.preview.sketches import add_script
from analysis.reward_maps.preview.script import ASSUMPTIONS, Moment, minutes, screens_of, trials_in
from analysis.reward_maps.preview.sketches import draw_levels, draw_moments
from study.reward_maps.design import RewardMapStudy
from study.reward_maps.maps import RewardMap
from study.reward_maps.phases import Phase, TrialsPhase

_LOPSIDED = 0.8  # the share of the commoner option
_LEAST_TO_LEARN = 0.05  # best accuracy, over that of always pressing one key


def preview(study: RewardMapStudy) -> Section:
    section = Section(f"Design of {study.name}")
    cells = study.cells
    section.say(
        f"{len(cells)} cells of {study.participants_per_cell} make "
        f"{len(cells) * study.participants_per_cell} participants, each with "
        f"{study.n_trials:,} trials. {ASSUMPTIONS}"
    )
    section.add(*(Paragraph(doubt, warning=True) for doubt in _doubts(study)))
    section.add(_cells(study), *(_phases(study, arm) for arm in study.arms or [""]))
    section.add(Heading("Maps"), _map_table(study), _map_picture(study))
    section.add(Heading("Stimuli"), Picture("stimuli", "Each level.", partial(draw_levels, study)))
    _add_screens(section, study)
    return section


def _used_maps(study: RewardMapStudy) -> dict[str, RewardMap]:
    return {name: study.maps[name] for order in study.map_orders for name in order}


def _doubts(study: RewardMapStudy) -> Iterator[str]:
    levels = study.stimuli.levels
    for name, reward_map in _used_maps(study).items():
        share = float(reward_map.probabilities(levels).mean())
        one_key, best = max(share, 1 - share), reward_map.best_accuracy(levels)
        if one_key > _LOPSIDED or best - one_key < _LEAST_TO_LEARN:
            yield (
                f"{name} is nearly constant on this {levels} × {levels} grid: always choosing "
                f"option {1 if share > 0.5 else 2} scores {one_key:.1%}, and knowing the map "
                f"{best:.1%}. Set its numbers for this grid under [maps.{name}]."
            )
        elif (centre := getattr(reward_map, "centre", (levels + 1) / 2)) != (levels + 1) / 2:
            yield (
                f"{name} is centred on {centre:g}, but the middle of this grid is "
                f"{(levels + 1) / 2:g}. If that is not meant, set centre under [maps.{name}]."
            )


def _cells(study: RewardMapStudy) -> Table:
    rows = [
        {
            "Number": number,
            "Cell": cell.name,
            "Subspaces": " → ".join(study.maps[name].subspace for name in cell.maps),
            "Break (s)": f"{cell.break_seconds:g}",
            "Minutes": math.ceil(minutes(study, cell)),
        }
        for number, cell in enumerate(study.cells, 1)
    ]
    return Table("Cells", pd.DataFrame(rows))


def _phases(study: RewardMapStudy, arm: str) -> Table:
    rows = [
        (phase.name, phase.kind, trials_in(study, phase) or "", _details(study, phase))
        for phase in study.phases_in(arm)
    ]
    caption = f"Phases of the {arm} arm" if arm else "Phases"
    return Table(caption, pd.DataFrame(rows, columns=["Phase", "Kind", "Trials", "Details"]))


def _details(study: RewardMapStudy, phase: Phase) -> str:
    if not isinstance(phase, TrialsPhase):
        return ""
    blocks, length = study.shape(phase)
    parts = [
        " mixed with ".join(f"task {task}" for task in phase.tasks),
        f"{blocks} × {length * len(phase.tasks)} trials",
        f"{phase.probes_per_block * len(phase.tasks)} probes a block"
        * bool(phase.probes_per_block),
        "a retest" * phase.retest,
        f"shown as task {phase.shown_as}" if phase.shown_as else "",
    ]
    return ", ".join(filter(None, parts))


def _map_table(study: RewardMapStudy) -> Table:
    levels = study.stimuli.levels
    rows = [
        {
            "Map": name,
            "Kind": reward_map.kind,
            "Subspace": reward_map.subspace,
            "Best accuracy": f"{reward_map.best_accuracy(levels):.1%}",
            "Share of option 1": f"{np.mean(reward_map.probabilities(levels)):.1%}",
        }
        for name, reward_map in _used_maps(study).items()
    ]
    return Table("Maps", pd.DataFrame(rows))


@picture("maps", "The probability of option 1 for each pair of stimuli.")
def _map_picture(study: RewardMapStudy) -> Figure:
    maps = [
        (name, each.probabilities(study.stimuli.levels)) for name, each in _used_maps(study).items()
    ]
    return map_tiles([maps[start : start + 4] for start in range(0, len(maps), 4)], "P(option 1)")


def _add_screens(section: Section, study: RewardMapStudy) -> None:
    arms = {arm: study.phases_in(arm) for arm in study.arms or [""]}
    script: dict[str, list[TextScreen | Moment]] = {"Keyboard check": [*opening_pages(study)]}
    for phase in study.phases:
        if having := [arm for arm, phases in arms.items() if phase in phases]:
            only = f" ({' and '.join(having)} only)" if len(having) < len(arms) else ""
            script[f"Phase {phase.name}{only}"] = list(screens_of(study, phase))
    add_script(section, script, study, draw_moments)
