"""Finding reversals: the trials from which the right answer to the same question is another."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.category.options import answers_are_known, by_option, offers, one_hot
from analysis.category.sample import Sample
from study.arrays import Floats, Integers, Mask
from study.best_options import right_options

_SHORTEST_RUN = 3  # presentations: an answer that holds for fewer is a flicker
_FEW_FLICKERS = 0.1  # of runs. Outcomes that are drawn by chance give a half or more.
_LAGS, _LEAST_Z = 8, 5  # for the test that drawn outcomes change over time
_STARTS_KEPT = 100
_MOST_STICKY = 0.2  # by which an odd outcome may make the next one likelier to be odd too
_MOST_STIMULI = 0.75  # With features, a change in fewer of the stimuli is a new rule.
_FEWEST_PEOPLE = 0.1


class Reversals(NamedTuple):
    """`trials` has the sample's own, with these columns besides.

    `question` numbers each person's stimuli, or sets of items, in each task. `right`, `former` and
    `chosen` are sets of options, as bits. `reversal` is the row of the one in force, or -1.
    """

    trials: pd.DataFrame
    estimated: bool  # from outcomes that are probabilistic
    binned: bool  # The stimuli never repeat, so similar ones stood in for the same.


def find_reversals(sample: Sample) -> Reversals | None:
    if not answers_are_known(sample.trials):
        return None
    trials, planned, binned = with_questions(sample)
    previous = trials.groupby("question")["right"].shift()
    if not (changes := previous.notna() & (previous != trials["right"])).any():
        return None
    run = changes.groupby(trials["question"]).cumsum()
    lengths = trials.groupby(["question", run]).size()
    ended = lengths[lengths.index.get_level_values(0).duplicated("last")]
    best = trials["right"]
    if estimated := not planned and (binned or (ended < _SHORTEST_RUN).mean() > _FEW_FLICKERS):
        if (best := _usual_answers(trials, bool(sample.features))) is None:
            return None
        trials = trials.loc[best.index]
    trials = _with_reversals(trials.assign(best=best), bool(sample.features))
    if not binned:
        trials["right"] = trials["best"]
    had = (trials["reversal"] >= 0).groupby(trials["participant"]).any()
    if estimated:  # A condition that had none still shows the odd one by chance.
        group = trials.groupby("participant")[sample.group_factor.column].first()
        had &= had.groupby(group).transform("mean") >= 0.5
    if had.sum() < max(min(2, len(had)), _FEWEST_PEOPLE * len(had), 1):
        return None
    return Reversals(trials[trials["participant"].map(had)], estimated, binned)


def with_questions(sample: Sample) -> tuple[pd.DataFrame, bool, bool]:
    """The trials, whether a design says which answer was the likelier, and whether it is binned."""
    trials = sample.trials
    if planned := "p_option1" in trials and bool(trials["p_option1"].notna().all()):
        chances = by_option(trials, "p_option", sample.places)
        is_clear = (chances == chances.max(axis=1, keepdims=True)).sum(axis=1) == 1
        trials = trials.assign(outcome=np.where(is_clear, chances.argmax(axis=1) + 1, np.nan))
    if answers_are_known(trials):
        trials = trials[trials["outcome"].notna()]
    items = offers(trials, sample.places)[1]
    order = np.argsort(items, axis=1, kind="stable")  # An item is the same on either side.

    def bits(flags: Floats | Mask) -> Integers:
        return np.take_along_axis(flags == 1, order, 1) @ 2 ** np.arange(sample.places)

    task = trials.get("cued_task", trials["task"])
    run = trials.groupby(["participant", task], sort=False).ngroup()
    keys = [trials[each.column] for each in sample.features] or [
        *trials.filter(["stimulus"]).to_numpy().T
    ]
    on_offer = [*np.sort(items, axis=1).T]
    question = trials.groupby([run, *keys, *on_offer], sort=False).ngroup()
    if binned := bool(sample.features) and not planned and question.nunique() > len(trials) / 3:
        steps = 3 if len(keys) < 3 else 2
        keys = [np.ceil(each.groupby(run).rank(pct=True) * steps) for each in keys]
        question = trials.groupby([run, *keys, *on_offer], sort=False).ngroup()
    right, chosen = right_options(trials, sample.places), one_hot(trials["choice"], sample.places)
    found = trials.assign(run=run, question=question, right=bits(right), chosen=bits(chosen))
    return found, planned, binned


def _usual_answers(trials: pd.DataFrame, has_features: bool) -> pd.Series | None:
    """The commonest outcome of each question between changes, on the trials where one is clear."""
    runs = trials.groupby("run").indices.values()
    question, answer = trials["question"].to_numpy(), pd.factorize(trials["right"])[0]
    # People who shared a sequence are one piece of evidence, however far each of them got.
    openings = {
        (pd.factorize(question[own[:30]])[0].tobytes(), answer[own[:30]].tobytes()): own
        for own in runs
    }
    distinct = np.concatenate([*openings.values()])
    if not _changes_over_time(question[distinct], answer[distinct]):
        return None
    marks = trials[["part", "block"]]
    begins = (marks != marks.shift()).any(axis=1).to_numpy()
    costs = [np.log(np.where(begins[own], begins[own].sum() + 1, len(own))) + 1 for own in runs]
    starts = [
        _segments(question[own], answer[own], cost) for own, cost in zip(runs, costs, strict=True)
    ]
    if (shared := _shared_starts(starts)) and len(openings) > 3:
        for own, cost in zip(runs, costs, strict=True):
            cost[[start for start in shared if start < len(own)]] = 0
        starts = [
            _segments(question[own], answer[own], cost)
            for own, cost in zip(runs, costs, strict=True)
        ]
    segment = np.zeros(len(trials), int)
    for own, found in zip(runs, starts, strict=True):
        segment[own] = np.searchsorted(found, np.arange(len(own)), "right")
    counts = (
        pd.get_dummies(trials["right"], dtype=int).groupby([question, segment]).transform("sum")
    )
    ranked = np.sort(counts.to_numpy(), axis=1)
    # Of many stimuli some lie on the boundary, where either answer leads only by chance.
    many = has_features and question.max() >= 2 * len(runs)
    lead = np.maximum(2, 1.5 * np.sqrt(ranked.sum(axis=1))) if many else 2
    best = counts.idxmax(axis=1)[ranked[:, -1] - ranked[:, -2] >= lead]
    odd = (trials["right"][best.index] != best).astype(float)
    each = odd.groupby(trials["question"])
    excess = (odd - each.transform("mean"))[each.shift() == 1]
    # Odd outcomes that come in streaks are a drift, or reversals too close together to place.
    return None if best.empty or excess.mean() > _MOST_STICKY else best


def _changes_over_time(question: Integers, answer: Integers) -> bool:
    """Whether a question's outcomes agree more with their neighbours than with the rest."""
    order = np.argsort(question, kind="stable")
    question, shown = question[order], pd.get_dummies(answer[order], dtype=float)
    centred = (shown - shown.groupby(question).transform("mean")).to_numpy()
    products = np.concatenate(
        [
            (centred[lag:] * centred[:-lag]).sum(axis=1)[question[lag:] == question[:-lag]]
            for lag in range(1, _LAGS + 1)
        ]
    )
    return bool(products.sum() > _LEAST_Z * np.sqrt(products @ products))


def _segments(question: Integers, answer: Integers, cost: Floats) -> list[int]:
    """The likeliest starts of new odds, if one costs this many nats (optimal partitioning).

    Within a segment, each question's outcomes have Jeffreys's prior.
    """
    options, before = answer.max() + 1, [0]
    starts, scores = np.zeros(1, int), np.zeros(1)
    asked = {each: np.flatnonzero(question == each) for each in np.unique(question)}
    given = {(q, a): own[answer[own] == a] for q, own in asked.items() for a in range(options)}
    for trial, key in enumerate(zip(question, answer, strict=True)):
        if trial:
            before.append(int(starts[scores.argmax()]))
            starts, scores = np.append(starts, trial), np.append(scores, scores.max() - cost[trial])
        if len(starts) > 2 * _STARTS_KEPT:
            kept = np.sort(np.argsort(scores)[-_STARTS_KEPT:])
            starts, scores = starts[kept], scores[kept]
        alike, every = (own.searchsorted(starts) for own in (given[key], asked[key[0]]))
        scores += np.log((alike[-1] - alike + 0.5) / (every[-1] - every + options / 2))
    found = [int(starts[scores.argmax()])]
    while found[-1]:
        found.append(before[found[-1]])
    return found[-2::-1]


def _shared_starts(starts: list[list[int]]) -> list[int]:
    """The trials around which the changes of a third of the runs or more are placed."""
    counts = np.bincount([start for own in starts for start in own], minlength=7)
    near = np.convolve(counts, np.ones(7), "same")
    return [
        trial
        for trial in np.flatnonzero(near >= len(starts) / 3).tolist()
        if counts[max(trial - 5, 0) : trial + 6].argmax() == min(trial, 5)
    ]


def _with_reversals(trials: pd.DataFrame, has_features: bool) -> pd.DataFrame:
    """Questions reverse together if each was last asked before any of them had changed."""
    by_question = trials.groupby("question")
    former, last_row = by_question["best"].shift(), by_question["row"].shift()
    changed = former.notna() & (former != trials["best"])
    spans = by_question.agg(run=("run", "first"), first=("row", "min"), last=("row", "max"))
    asked, of_run = spans[["first", "last"]].to_numpy(), spans.groupby("run").indices
    places, reversal = np.flatnonzero(changed), np.full(len(trials), np.nan)
    pairs = np.column_stack([trials["row"], last_row])[places].astype(int)
    for run, own in trials[changed].groupby("run").indices.items():
        rows: list[int] = []
        for row, before in pairs[own].tolist():
            rows.append(rows[-1] if rows and before < rows[-1] else row)
        at, counts = np.unique(rows, return_counts=True)
        first, last = asked[of_run[run]].T[..., None]
        most = counts >= _MOST_STIMULI * ((first < at) & (last >= at)).sum(axis=0)
        reversal[places[own]] = np.where(np.isin(rows, at[most]) | (not has_features), rows, -1)
    found = pd.DataFrame({"reversal": reversal, "former": former.where(changed)})
    return trials.assign(**found.groupby(trials["question"]).ffill().fillna(-1).astype(int))
