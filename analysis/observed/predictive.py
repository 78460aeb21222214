"""Do the fitted models, left to themselves, learn as people did?"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from analysis.observed.learning import curve_panels
from analysis.observed.sample import MOST_LEVELS, Sample
from analysis.page.blocks import Heading, Picture, Section, Table
from analysis.stats.statistic import number
from study.reading.labels import in_natural_order
from study.results import Results

_MOST_DRAWN = 3  # models
_KEYS = ["part", "condition"]


def predictive_checks(sample: Sample, section: Section, stored: Results, models: list[str]) -> None:
    predictions = stored.table("predictions.csv")
    row = predictions.groupby(["participant", "model"]).cumcount()
    chosen = predictions.assign(row=row).pivot(
        index=["participant", "row"], columns="model", values="simulated_option1"
    )
    trials = sample.trials[sample.trials["in_time"] & sample.trials["correct"].notna()]
    p = chosen.reindex(pd.MultiIndex.from_frame(trials[["participant", "row"]]))[models].to_numpy()
    right = np.where((trials["outcome"] == 1).to_numpy()[:, None], p, 1 - p)
    names = ["People", *models]
    played = pd.DataFrame(np.column_stack([trials["correct"], right]), trials.index, names).dropna()
    if played.empty:
        return
    keys = trials.loc[played.index]

    def people_by(*by: str) -> Any:
        each = played.groupby([keys[name] for name in (*by, "participant")]).mean()
        return each.groupby(list(by))

    section.add(Heading("Predictive checks"))
    section.say(
        "Each fitted model played its participant's own trials, with no sight of their choices: "
        "one that uses earlier choices had only its own. "
        "Only trials that were answered in time count here, so people's accuracy can differ from "
        "that above."
    )
    overall, by_block = people_by(*_KEYS).mean(), people_by(*_KEYS, "block")
    blocks, errors = by_block.mean().reset_index(), by_block.sem().reset_index()
    cells = [
        (part.name, condition)
        for part in sample.phases
        for condition in in_natural_order(keys["condition"])
        if (part.name, condition) in overall.index
    ]
    lines = {}
    for cell in cells[:MOST_LEVELS]:
        own = blocks[(blocks[_KEYS] == list(cell)).all(axis=1)]
        condition = f"{sample.factors[0].name} {cell[1]}" if cell[1].isdecimal() else cell[1]
        lines[", ".join(filter(None, (cell[0], condition)))] = {
            name: own.assign(accuracy=own[name], accuracy_sem=errors[name])
            for name in names[: 1 + _MOST_DRAWN]
        }
    draw = partial(curve_panels, lines, "accuracy", "Accuracy")
    section.add(
        Picture(
            "predicted-curves",
            "People's learning and the best models', within a standard error.",
            draw,
        )
    )
    table = overall.loc[cells].rename_axis(["phase", "condition"]).reset_index()
    section.files["predicted-accuracy.csv"] = table
    shown = table.loc[:, (table != "").any()].rename(columns={"phase": "Phase"})
    shown = shown.rename(columns={"condition": "Condition"})
    shown[names] = shown[names].map(lambda value: number(value, 3))
    section.add(Table("Accuracy of people and of each model", shown))
