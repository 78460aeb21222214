"""The reward maps as designed, and as the outcomes that people really saw."""

from functools import partial

import numpy as np
import pandas as pd
import scipy

from analysis.category.designed_sample import DesignedSample
from analysis.category.map_plots import bound_caption, samples
from analysis.category.options import by_option, one_hot
from analysis.page.blocks import DATA, Picture, Section, Table
from analysis.page.style import map_tiles
from analysis.stats.simple import group_means
from analysis.stats.statistic import interval, number
from study.arrays import Floats
from study.category.design import CategoryStudy
from study.category.designed_trials import features_shown, stimulus_numbers
from study.category.maps import GaussianMap, LinearMap

_STEEPEST = 50.0


def maps(sample: DesignedSample) -> Section:
    section, study = Section("Reward maps", part=DATA), sample.study
    section.opening = "We checked the outcomes that were shown against the design."
    if not study.is_two_way:
        return _as_recorded(section, sample)
    stimuli, skips = study.stimuli, sample.rules.map_check_skips
    trials = sample.trials.filter(
        regex=r"^(u\d+|participant|task|map|trial|phase|stimulus|choice|outcome)$"
    )
    trials = trials[(trials["trial"] > skips) & trials["outcome"].notna()]
    used = {name for order in study.map_orders for name in order} | {*trials["map"].unique()}
    names = [name for name in study.maps if name in used]

    # Outcomes that a trial list settles are no draws from the map.
    settled = [p.name for p in study.every_trial_phase if any(each.outcome for each in p.listed)]
    rows, designed, seen = [], [], []
    for name in names:
        own, design = trials[trials["map"] == name], study.maps[name]
        points, shown, option1 = _counts(own, study)
        designed.append((f"{name}, designed", design.probabilities(points)))
        seen.append((f"{name}, shown", option1 / np.where(shown, shown, np.nan)))
        log_odds = design.log_odds(points)
        distinct, sequences = _distinct(own[~own["phase"].isin(settled)])
        if isinstance(design, GaussianMap):  # Samples matched to their moments look 5% too steep.
            distinct = distinct[:0]
        met, times, firsts = _counts(distinct, study)
        slope, low, high = relative_slope(design.log_odds(met), times, firsts)
        followed = np.where(log_odds > 0, option1, shown - option1).sum()
        rows.append(
            {"map": name, "trials": len(own), "sequences": sequences}
            | {"best_designed": design.best_accuracy(stimuli.points, stimuli.frequencies)}
            | {"best_shown": followed / len(own) if len(own) else np.nan}
            | {"slope": slope, "ci_low": low, "ci_high": high, "slope_trials": len(distinct)}
        )
        # Several maps are checked, and only a departure well past chance is worth a warning.
        strict = relative_slope(design.log_odds(met), times, firsts, confidence=0.999)
        if strict[1] > 1 or strict[2] < 1:
            gain = design.gain if isinstance(design, LinearMap) else None
            section.warn(
                f"{name} was {'noisier' if slope < 1 else 'less noisy'} than designed: its "
                f"log-odds were {number(slope)} times the stated ones, 95% CI {interval(low, high)}"
                + (f", a gain of {slope * gain:.1f} and not {gain:g}" if gain else "")
                + ". Comparisons with other maps are affected.",
                for_paper=True,
            )
    left_out = f" The first {skips} trials of each task are left out." if skips else ""
    caption = f"The maps as designed, and the share of outcomes that were option 1.{left_out}"
    table = section.files["maps.csv"] = pd.DataFrame(rows)
    if study.stimuli.is_grid:
        tiles = [row[n : n + 4] for n in range(0, len(designed), 4) for row in (designed, seen)]
        draw = partial(map_tiles, tiles, "P(option 1)")
        section.add(Picture("reward-maps", f"{caption} After Fig 2 of the paper.", draw))
    elif stimuli.is_drawn:
        by_map = trials.groupby("map", sort=False)
        met_in = {
            str(n): (features_shown(own, study), own["outcome"].to_numpy(int)) for n, own in by_map
        }
        caption = f"The first stimuli that were shown, by their right answer.{bound_caption(study)}"
        if met_in:
            section.add(
                Picture(
                    "reward-maps", caption, partial(samples, study, dict(sorted(met_in.items())))
                )
            )
    else:
        _by_stimulus(section, study, trials)
    section.add(_shown(table))
    return section


def _as_recorded(section: Section, sample: DesignedSample) -> Section:
    """Where options move, reverse or pay, each trial's own row says what the design gave it."""
    trials, study = sample.trials, sample.study
    if study.rewards:
        worth = by_option(trials, "worth", sample.places) * one_hot(trials["choice"], sample.places)
        designed, shown = worth.sum(axis=1), trials["reward"]
        caption = (
            "The mean reward of the options that were chosen: their worth, and what they paid."
        )
    else:
        chances = by_option(trials, "p_option", sample.places)
        designed, shown = chances.max(axis=1), trials["outcome"] == chances.argmax(axis=1) + 1
        caption = "The accuracy of always choosing the likeliest option, as designed and as shown."
    both = trials[["map"]].assign(designed=designed, shown=shown).dropna().groupby("map")
    table = both.mean().assign(trials=both.size()).reset_index()
    section.files["maps.csv"] = table
    means = {name: [number(x, 3) for x in table[name]] for name in ("designed", "shown")}
    section.add(Table(caption, table.assign(**means).rename(columns=str.capitalize)))
    return section


def _counts(trials: pd.DataFrame, study: CategoryStudy) -> tuple[Floats, Floats, Floats]:
    """For each stimulus: its features, its trials, and those whose outcome was option 1."""
    if study.stimuli.is_drawn:
        points, stimulus = features_shown(trials, study), np.arange(len(trials))
    else:
        points, stimulus = study.stimuli.points, stimulus_numbers(trials, study)
    shown = np.bincount(stimulus, minlength=len(points)).astype(float)
    return points, shown, np.bincount(stimulus, trials["outcome"] == 1, len(points)).astype(float)


def _by_stimulus(section: Section, study: CategoryStudy, trials: pd.DataFrame) -> None:
    names, tables = study.stimuli.names, []
    for name in study.maps if study.stimuli.rows else study.maps_used:
        own = trials[trials["map"] == name]
        stimulus = stimulus_numbers(own, study)
        columns = {
            "trials": np.bincount(stimulus, minlength=len(names)),
            "designed": study.chances(name)[:, 0],
            "shown": group_means(stimulus, 2 - own["outcome"], len(names)),
            "chosen": group_means(stimulus, 2 - own["choice"], len(names)),
        }
        tables.append(pd.DataFrame({"map": name, "stimulus": names} | columns))
    table = section.files["stimuli.csv"] = pd.concat(tables)
    shares = {name: table[name].map(number) for name in ("designed", "shown", "chosen")}
    shown = table.assign(**shares).rename(columns=str.capitalize)
    which = "as designed, in the outcomes, and in choices"
    section.add(Table(f"For each stimulus, the share of option 1: {which}", shown, len(table) > 30))


def _distinct(trials: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """People who shared a sequence of stimuli and outcomes are one observation of the map."""
    cells = trials.filter(regex=r"^(u\d+|outcome)$").to_numpy(float)
    places = trials.groupby(["participant", "task"], sort=False).indices.values()
    unique = {cells[rows].tobytes(): rows for rows in places}
    return trials.iloc[np.concatenate([np.empty(0, int), *unique.values()])], len(unique)


def relative_slope(
    log_odds: Floats, trials: Floats, option1: Floats, confidence: float = 0.95
) -> tuple[float, float, float]:
    """The factor on the designed log-odds that fits the outcomes best, with its profile interval.

    NaN where the outcomes set no limit on it, as when all of them follow the map.
    """

    def cost(slope: float) -> float:
        return float(trials @ np.logaddexp(0, slope * log_odds) - slope * option1 @ log_odds)

    best = scipy.optimize.minimize_scalar(cost, bounds=(-_STEEPEST, _STEEPEST), method="bounded")
    limit = best.fun + scipy.special.chdtri(1, 1 - confidence) / 2
    if min(cost(-_STEEPEST), cost(_STEEPEST)) <= limit:
        return np.nan, np.nan, np.nan
    ends = ((-_STEEPEST, best.x), (best.x, _STEEPEST))
    low, high = (scipy.optimize.brentq(lambda slope: cost(slope) - limit, *end) for end in ends)
    return best.x, low, high


def _shown(table: pd.DataFrame) -> Table:
    columns = {
        "Map": table["map"],
        "Trials": table["trials"].map("{:,}".format),
        "Best accuracy, designed": [number(x, 3) for x in table["best_designed"]],
        "Best accuracy, shown": [number(x, 3) for x in table["best_shown"]],
        "Slope": table["slope"].map(number),
        "95% CI": list(map(interval, table["ci_low"], table["ci_high"])),
        "Trials in the slope": table["slope_trials"].map("{:,}".format),
        "Distinct sequences": table["sequences"],
    }
    caption = (
        "Best accuracy is that of always choosing the designed map's likelier option. The slope "
        "is 1 if outcomes follow the designed log-odds, and counts a shared sequence once. It "
        "leaves out any outcomes that a trial list settled, and Gaussian categories, whose "
        "samples are not independent draws."
    )
    return Table(caption, pd.DataFrame(columns))
