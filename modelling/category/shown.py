"""A category study's trials as a learner is shown them, from people's rows or a schedule."""

import re
from collections.abc import Sequence, Sized
from functools import lru_cache
from itertools import chain, groupby
from typing import Any

import numpy as np
import pandas as pd

from modelling.category.unseen import stand_ins
from modelling.features import FeatureSpace
from modelling.trials import NO_RESPONSE, Trials, responses_of
from study.arrays import Floats, Integers, Mask
from study.category.design import CategoryStudy
from study.category.designed_trials import features_shown
from study.category.observed_design import ObservedStudy
from study.category.options import numbered_columns, options_of
from study.category.schedule import PlannedTrial
from study.category.scoring import flagged
from study.design.timing import ends_of
from study.reading.ordering import group_numbers
from study.records.schema import id_key


def trials_shown(rows: pd.DataFrame, study: CategoryStudy | ObservedStudy) -> Trials:
    """From a participant's rows, already in the order of the session."""
    phases = rows["phase"].tolist()
    if isinstance(study, CategoryStudy):
        features, space = features_shown(rows, study), _space(study)
        task, names = rows["cued_task"].to_numpy(), None
        condition = rows["condition"].iloc[0]
        met = {name: study.in_phase(condition, name) for name in {*phases}}
        deadline = _as_drawn(rows, phases, {name: own.timing.response for name, own in met.items()})
        shown = {name: own.feedback_shows == "answer" for name, own in met.items()}
        shows_answer = np.array([shown[name] for name in phases], bool)[:, None]
        reward_range = _range(study)
    else:
        study.check_feedback()
        features, space, names = _observed(rows, study)
        task = pd.Index(study.tasks).get_indexer(rows["task"].astype(str)) + 1
        deadline = np.full(len(rows), study.rt_ceiling or np.inf)
        shows_answer = np.full((len(rows), 1), study.feedback_shows == "answer")
        reward_range = study.reward_range
    if "deadline" in rows:
        deadline = np.where(rows["deadline"].isna(), deadline, rows["deadline"].to_numpy(float))
    items, response = _items(rows), responses_of(rows["choice"])
    acted = np.maximum(response, responses_of(rows.get("choice_watched", np.nan)))
    if reward_range:
        stimulus = group_numbers(*features.T) if names is None else names
        feedback, after = _rewards(rows, items, acted, task, stimulus)
    else:
        feedback, after = _verdicts(rows, items >= 0, acted, shows_answer)
    return Trials(
        features,
        response,
        feedback,
        task=task,
        phase=np.array(phases),
        rt=rows["rt"].to_numpy(float),
        space=space,
        feedback_after=after,
        session=rows.get("session"),
        items=items,
        names=names,
        reward_range=reward_range,
        watched=flagged(rows, "watched"),
        deadline=deadline,
    )


def trials_planned(
    study: CategoryStudy, schedule: Sequence[PlannedTrial], missed: Any = False, condition: str = ""
) -> Trials:
    """A deadline that is drawn from a range is taken at its longest."""
    column = dict(zip(PlannedTrial._fields, zip(*schedule, strict=True), strict=True))

    def flags(name: str) -> Mask:
        return np.frombuffer(bytes(column[name]), bool)  # Power converts millions of trials.

    def whole_numbers(name: str) -> Integers:
        return np.fromiter(column[name], int, len(schedule))

    features = np.fromiter(chain(*column["features"]), float).reshape(len(schedule), -1)
    places, watched = np.arange(study.most_places), flags("watched")
    items = _planned_items(study, schedule, column["offered"])
    pays = places == whole_numbers("outcome")[:, None] - 1
    led = np.array(column["choice_watched"], float) if watched.any() else np.full(1, np.nan)
    if study.rewards:
        pays = np.array([np.resize(own, len(places)) for own in column["rewards"]])
    given = (flags("feedback") & (watched | ~np.asarray(missed)))[:, None] & (items >= 0)
    whole = flags("tells_all")[:, None]
    phases, lengths = zip(*((n, len([*own])) for n, own in groupby(column["phase"])), strict=True)
    longest = {name: ends_of(study.timing_in(condition, name).response)[1] for name in {*phases}}

    def seen(acted: Any) -> Floats:
        return np.where(given & (whole | (places == acted)), pays, np.nan)

    return Trials(
        features,
        np.full(len(schedule), NO_RESPONSE),
        seen(responses_of(led)[:, None]),
        task=whole_numbers("cued_task"),
        phase=np.repeat(phases, lengths),
        space=_space(study),
        feedback_after=None if whole.all() else np.array([*map(seen, places)]),
        session=whole_numbers("session"),
        items=items,
        reward_range=_range(study),
        watched=watched,
        deadline=np.repeat([longest[name] for name in phases], lengths),
    )


def _range(study: CategoryStudy) -> tuple[float, float] | None:
    return (float(own.least), float(own.most)) if (own := study.rewards) else None


def _planned_items(
    study: CategoryStudy, schedule: Sequence[PlannedTrial], offers: Sequence[Sized]
) -> Integers:
    """As they will be read from the trial file."""
    places = np.arange(study.most_places)
    if not study.has_items:
        counts = np.frombuffer(bytes(map(len, offers)), np.uint8)
        return np.where(places < counts[:, None], places, -1)
    items, numbers = np.full((len(schedule), len(places)), -1), dict[str, int]()
    for row, trial in zip(items, schedule, strict=True):
        names = [study.tasks[trial.cued_task - 1].options[option - 1] for option in trial.offered]
        row[: len(names)] = [numbers.setdefault(name, len(numbers)) for name in names]
    return items


def _as_drawn(rows: pd.DataFrame, phases: list[str], allowed: dict[str, Any]) -> Floats:
    """Where a deadline is drawn from a range, a miss shows how long the wait really was."""
    ends = {name: ends_of(each)[1] for name, each in allowed.items()}
    longest = np.array([ends[name] for name in phases])
    ranged = [name for name, each in allowed.items() if isinstance(each, tuple)]
    if not (ranged and {"stimulus_onset", "feedback_onset"} <= {*rows}):
        return longest
    waited = (rows["feedback_onset"] - rows["stimulus_onset"]).to_numpy(float)
    return np.where(
        rows["choice"].isna() & rows["phase"].isin(ranged) & (waited > 0), waited, longest
    )


def _items(rows: pd.DataFrame) -> Integers:
    """Numbered as they appear, so that a number says nothing of the trials to come."""
    if "item1" in rows:
        names = rows[numbered_columns(rows, "item")].to_numpy(object)
        names = names[:, : max(2, np.flatnonzero((names != "").any(axis=0))[-1] + 1)]
        return pd.factorize(pd.Series(names.ravel()).replace("", None))[0].reshape(names.shape)
    count = options_of(rows)
    places = np.arange(count.max())
    return np.where(places < count[:, None], places, -1)


def _verdicts(
    rows: pd.DataFrame, offered: Mask, acted: Integers, shows_answer: Mask
) -> tuple[Floats, Floats | None]:
    """What was seen where answers are right or wrong, and what each response would have brought.

    False feedback would have been as false after any other response.
    """
    places, two = np.arange(offered.shape[1]), (offered.sum(axis=1) == 2)[:, None]
    chosen, outcome = places == acted[:, None], responses_of(rows["outcome"])[:, None]
    pays = np.where(outcome >= 0, places == outcome, np.nan)
    pays[chosen & (rows["correct"] == 0).to_numpy()[:, None]] = 0
    whole = two | shows_answer | (acted < 0)[:, None]
    if "feedback_shown" in rows:
        told = rows["feedback_shown"].to_numpy(float)[:, None]
        false = (chosen & (pays == 1 - told)).any(axis=1)[:, None]
        has_verdict = ~np.isnan(told) & (acted >= 0)[:, None]
        pays = np.where(false, 1 - pays, pays)
        pays = np.where(has_verdict & chosen, told, np.where(has_verdict & two, 1 - told, pays))
        whole = two | (whole & ~false)
    given = (rows["feedback"] == 1).to_numpy()
    feedback = np.where(given[:, None] & offered & (whole | chosen), pays, np.nan)
    if two.all() or (whole.all() and not np.isnan(pays[given]).any()):
        return feedback, None
    would = _would_be_shown(rows, acted)[:, None] & offered
    if (unknown := would & np.isnan(pays)).any():
        # Where only `correct` was kept, an error does not say which option was right.
        task = pd.factorize(rows["task"])[0][:, None]
        shown = [name for name in rows if re.fullmatch(r"stimulus|u\d+", name)]
        stimulus = group_numbers(task[:, 0], *(rows[name].to_numpy() for name in shown))[:, None]
        kinds = [[stimulus, places], [task, places]]
        pays = stand_ins(pays, unknown, kinds, None, _generator(rows))
    # A miss would have been told only about the response that it lacks.
    whole = np.where((acted < 0)[:, None], two | shows_answer, whole)
    after = [np.where(would & (whole | (places == each)), pays, np.nan) for each in places]
    return feedback, np.array(after)


def _rewards(
    rows: pd.DataFrame, items: Integers, acted: Integers, task: Integers, stimulus: Integers
) -> tuple[Floats, Floats | None]:
    """The rewards that were seen, and those that each response would have brought."""
    places, offered = np.arange(items.shape[1]), items >= 0
    chosen, given = places == acted[:, None], (rows["feedback"] == 1).to_numpy()[:, None]

    def table(stem: str) -> Floats:
        return rows.reindex(columns=[f"{stem}{n + 1}" for n in places]).to_numpy(float)

    paid = np.where(chosen, rows["reward"].to_numpy(float)[:, None], table("reward"))
    feedback = np.where(given & offered, paid, np.nan)
    if not (np.isnan(feedback) & offered & given).any():
        return feedback, None
    would = _would_be_shown(rows, acted)[:, None] & offered
    outcome = responses_of(rows["outcome"])[:, None]
    worth = table("worth") if "worth1" in rows else None
    # The best option of a reversal task pays as it does because it is the best.
    best = np.where(outcome >= 0, places == outcome, -1)
    best[chosen & (rows["correct"] == 0).to_numpy()[:, None]] = 0
    state = best if worth is None else np.nan_to_num(worth, nan=np.inf)
    task, stimulus = task[:, None], stimulus[:, None]
    kinds = [[task, stimulus, items, state], [task, np.where(best < 0, -1 - items, best)]]
    kinds += [[task, stimulus, items], [task, items], [task]]
    filled = stand_ins(np.where(offered, paid, np.nan), would, kinds, worth, _generator(rows))
    always = (~np.isnan(feedback) & ~chosen).any(axis=1)[:, None] & ~np.isnan(feedback)
    after = [np.where(would & (always | (places == each)), filled, np.nan) for each in places]
    return feedback, np.array(after)


def _would_be_shown(rows: pd.DataFrame, acted: Integers) -> Mask:
    """Whether an answer would have had feedback. A miss goes by the answers around it."""
    given = rows["feedback"].astype(float).where((acted >= 0) | (rows["feedback"] == 1))
    by_phase = given.groupby(rows["phase"].to_numpy())
    return (by_phase.ffill().fillna(by_phase.bfill()) == 1).to_numpy()


def _generator(rows: pd.DataFrame) -> np.random.Generator:
    """The same for a person in every command, whoever else is there."""
    return np.random.default_rng(list(id_key(str(rows["participant"].iloc[0])).encode()))


def _observed(
    rows: pd.DataFrame, study: ObservedStudy
) -> tuple[Floats, FeatureSpace, Integers | None]:
    """The features and their space, or else the names."""
    if study.features:
        return rows[study.feature_columns].to_numpy(float), _observed_space(study), None
    names = pd.factorize(rows["stimulus"])[0] if "stimulus" in rows else np.zeros(len(rows), int)
    return np.zeros((len(rows), 1)), FeatureSpace.of([0]), names


_space_of = lru_cache(8)(FeatureSpace.of)


def _space(study: CategoryStudy) -> FeatureSpace:
    """Of all the study's stimuli."""
    space = _space_of((*study.stimuli.features,))
    return space._replace(levels=(0,) * len(space.low)) if study.is_continuous else space


def _observed_space(study: ObservedStudy) -> FeatureSpace:
    """Of everyone's stimuli, so that a parameter means the same for each participant."""
    values = [[feature.high, *feature.lowest_values] for feature in study.features]
    longest = max(map(len, values))
    return FeatureSpace.of(np.array([np.resize(own, longest) for own in values]).T, study.ranges)
