"""What a fitted learner expected on each trial, and how wrong it was: predictions.csv."""

import re

import numpy as np
import pandas as pd
import scipy

from modelling.needs import is_plain
from modelling.trials import Trials
from study.arrays import Floats
from study.results import Results

_LEAST_CHANCE = 0.001  # so that what a learner had ruled out is very surprising, and not infinitely


def predictions_of(fits: Results) -> pd.DataFrame:
    """Under today's names, whichever release made the fits."""
    table = fits.table("predictions.csv")
    return table.rename(columns=lambda name: re.sub("^p_option", "p_choice", name))


def regressors(trials: Trials, value: Floats, chances: Floats) -> dict[str, Floats]:
    """From the learner's values, (trials,) or (trials, options), and its chance of each choice.

    Values are in the units of the feedback. Of two options, the second's chance says nothing new.
    """
    (low, high), two = trials.reward_range or (0, 1), trials.options == 2
    each = value if value.ndim == 2 else np.full(chances.shape, np.nan)
    if value.ndim == 1 and two:
        each = np.column_stack([value, 1 - value])
    each = np.where(trials.offered, each, np.nan)
    expected = low + (high - low) * each
    found = {"value": expected[:, 0]} if two else {}
    if value.ndim == 2:
        found |= {f"value{n + 1}": own for n, own in enumerate(expected.T)}
    found |= {f"p_choice{n + 1}": chances[:, n] for n in range(1 if two else trials.options)}
    error = _of_choice(trials.feedback - expected, trials)
    found |= {
        "chosen_value": _of_choice(expected, trials),
        "reward_prediction_error": error,
        "unsigned_prediction_error": abs(error),
        "surprise": _surprise(trials, each, error),
        "entropy": scipy.special.entr(chances).sum(axis=1),
        "choice_surprise": -np.log(_of_choice(chances, trials)),
    }
    if is_plain(trials):
        found["option1_error"] = trials.outcome - each[:, 0]
    return found


def _of_choice(by_option: Floats, trials: Trials) -> Floats:
    return np.where(trials.answered, by_option[np.arange(len(trials)), trials.response], np.nan)


def _surprise(trials: Trials, values: Floats, error: Floats) -> Floats:
    """−ln of the chance that the learner gave to the feedback."""
    paid = trials.payoff
    if not np.isin(paid[~np.isnan(paid)], (0, 1)).all():
        # A learner gives only the mean of a reward of any size. Its errors give the spread.
        known = error[~np.isnan(error)]
        variance = float(np.mean(known**2)) if known.any() else np.nan
        return (np.log(2 * np.pi * variance) + error**2 / variance) / 2
    chance = np.clip(values, _LEAST_CHANCE, 1 - _LEAST_CHANCE)
    of_chosen = _of_choice(np.where(paid == 1, chance, 1 - chance + 0 * paid), trials)
    if trials.reward_range:
        return -np.log(of_chosen)
    chance, paid = (np.where(trials.offered, each, 0) for each in (chance, paid))
    of_answer = (chance * paid).sum(axis=1) / chance.sum(axis=1)  # NaN unless it was shown
    return -np.log(np.where(of_answer > 0, of_answer, of_chosen))
