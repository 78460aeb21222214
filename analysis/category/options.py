"""Each trial's options: which was chosen, which were right, and what stood in each place."""

import numpy as np
import pandas as pd

from study.arrays import Floats, Integers, Mask
from study.category.options import numbered_columns, options_of
from study.reading.labels import in_natural_order


def places_in(trials: pd.DataFrame) -> int:
    return len(numbered_columns(trials, "item")) or int(options_of(trials).max(initial=2))


def one_hot(option: pd.Series, places: int) -> Floats:
    """(trials, places), with a row of NaN where a trial has no such option."""
    numbers = option.to_numpy(float)[:, None]
    return np.where(np.isnan(numbers), np.nan, numbers == np.arange(1, places + 1))


def answers_are_known(trials: pd.DataFrame) -> bool:
    """Among three options or more, being told "wrong" does not say which was right."""
    scored = trials["correct"].notna() & trials["choice"].notna()
    return bool(scored.any() and trials["outcome"][scored].notna().all())


def offers(trials: pd.DataFrame, places: int) -> tuple[list[str], Integers]:
    """The items' names, and (trials, places) of their numbers, with -1 for an empty place."""
    if not (columns := numbered_columns(trials, "item")):
        own = np.arange(places)
        return [f"option {n + 1}" for n in own], np.where(
            own < options_of(trials)[:, None], own, -1
        )
    cells = trials[columns].to_numpy(object)
    names = in_natural_order(filter(None, pd.unique(cells.ravel())))
    return names, pd.Index(names).get_indexer(cells.ravel()).reshape(cells.shape)


def share_of(item: int, items: Integers, chosen: Floats) -> Floats:
    """From each place's chance of being chosen, that of an item, or NaN if it was not on offer."""
    there: Mask = items == item
    return np.where(there.any(axis=1), (chosen * there).sum(axis=1), np.nan)


def by_option(predictions: pd.DataFrame, stem: str, places: int) -> Floats:
    """(trials, places) of a model's chances. For two options, only the first's is stored."""
    chances = predictions.reindex(columns=[f"{stem}{n + 1}" for n in range(places)]).to_numpy(float)
    second = np.where(np.isnan(chances[:, 1]), 1 - chances[:, 0], chances[:, 1])
    return np.column_stack([chances[:, 0], second, np.nan_to_num(chances[:, 2:])])
