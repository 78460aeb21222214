"""Made-up data of the field's usual tasks, as tables with a lab's own names."""

from pathlib import Path

import numpy as np
import pandas as pd

import subspace
from modelling.category.shown import trials_shown


def rows(people=3, trials=60, seed=0):
    """A table to add columns to, and a generator to draw them with."""
    person, trial = np.divmod(np.arange(people * trials), trials)
    table = pd.DataFrame({"participant": person + 1, "trial": trial + 1})
    return table, np.random.default_rng(seed)


def categories(options=4, **size):
    table, rng = rows(**size)
    table["u1"], table["u2"] = rng.uniform(0, 100, (2, len(table))).round(1)
    table["outcome"] = (table["u1"] * options // 100.1).astype(int) + 1
    guess = rng.integers(1, options + 1, len(table))
    return table.assign(choice=np.where(rng.random(len(table)) < 0.6, table["outcome"], guess))


def reversal(**size):
    """The better option pays on 80% of trials, and changes half-way."""
    table, rng = rows(**size)
    table["best"] = np.where(table["trial"] <= table["trial"].max() / 2, 1, 2)
    table["choice"] = np.where(rng.random(len(table)) < 0.7, table["best"], 3 - table["best"])
    chance = np.where(table["choice"] == table["best"], 0.8, 0.2)
    return table.assign(won=(rng.random(len(table)) < chance).astype(int))


def folder(table=None, columns="", analysis="", name="lab"):
    (place := Path(name)).mkdir(exist_ok=True)
    if table is not None:
        table.to_csv(place / "t.csv", index=False)
    for file, text in (("columns.toml", columns), ("analysis.toml", analysis)):
        (place / file).unlink(missing_ok=True)
        if text:
            (place / file).write_text(text, encoding="utf-8")
    return place


def read(*arguments, **settings):
    return subspace.read_data(folder(*arguments, **settings), "observed")


def shown(data, person=0):
    return trials_shown(data.participants[person].trials, data.study)
