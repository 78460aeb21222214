"""Bounds fitted to each stretch of each task, since people change their strategy as they learn."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from modelling.bounds.equations import COLUMNS, CONJUNCTION, GUESSING, chances, free_parameters
from modelling.bounds.model import categories_of, choices_in
from modelling.bounds.search import Search
from modelling.bounds.shapes import Choices
from modelling.fitting.settings import FitSettings
from modelling.paradigm import fitting_of
from modelling.trials import Trials
from modelling.workers import Workers
from study.arrays import Integers, Mask
from study.paradigm import load_rules, records_of
from study.reading.dataset import Dataset

FEWEST_CHOICES = 10
_SHORTEST_BLOCK = 50  # trials of one task
_USUAL_BLOCK = 100
_LEAST_DECIDED = 0.1  # of the stimuli, by each criterion of a conjunction


def bounds_by_stretch(
    data: Dataset, kinds: Sequence[str], settings: FitSettings, workers: Workers
) -> pd.DataFrame:
    """One row for each person, task, stretch and kind of bound, and one for guessing."""
    by, shown, pieces = settings.bounds_by, fitting_of(data.study).trials_shown, []
    rules = load_rules(data)
    for scored in records_of(data.study.kind).score(data, rules):
        table, every = scored.participant.trials, np.ones(len(scored.participant.trials), bool)
        analysed, in_time = (getattr(scored, name, every) for name in ("analysed", "in_time"))
        trials = shown(table, data.study)
        if length := getattr(rules, "block_trials", None):
            table = table.assign(
                block=table[analysed].groupby(["task", "phase"]).cumcount() // length
            )
        stretches = [
            ({"participant": scored.participant.id} | keys, rows & in_time)
            for keys, rows in _stretches(table, analysed & ~trials.watched, by)
        ]
        pieces.append((trials, stretches, kinds, settings.lapse))
    found = workers.map("Fitting bounds to each stretch", fit_stretches, pieces)
    table = pd.DataFrame([row for rows in found for row in rows])
    return table.reindex(columns=[*COLUMNS, *sorted({*table} - {*COLUMNS})])


def _stretches(table: pd.DataFrame, kept: Mask, by: str | int) -> Iterator[tuple[dict, Mask]]:
    """A task that a person did under two conditions has stretches of its own for each."""
    columns = table.reindex(columns=["task", "condition", "session", "phase", "block"])
    columns = columns.astype(object).fillna("")
    runs = _runs_from_the_end(table["task"].to_numpy(), kept, by) if isinstance(by, int) else None
    for (task, condition), own in columns[kept].groupby(["task", "condition"], sort=False):
        rows = np.flatnonzero(kept)[columns.index[kept].get_indexer(own.index)]
        if runs is not None:
            labels = runs[rows]
        elif by == "block":
            labels = _joined_blocks(own)
        else:
            labels = pd.factorize(own[by])[0]
        for number, label in enumerate(pd.unique(labels), 1):
            mask, part = np.zeros(len(table), bool), rows[labels == label]
            mask[part] = True
            keys = {"task": task, "condition": condition, "stretch": number}
            yield keys | {"first_row": part[0] + 1, "last_row": part[-1] + 1}, mask


def _runs_from_the_end(task: np.ndarray, kept: Mask, length: int) -> Integers:
    """Interleaved tasks are counted together, back from where the last of them ends."""
    codes, place = pd.factorize(task[kept])[0], np.arange(kept.sum())
    last = np.zeros(len(place), int)
    last[codes] = place
    labels = np.zeros(len(task), np.int64)
    ends = np.flatnonzero(np.maximum.accumulate(last[codes]) == place)
    labels[kept] = (ends[np.searchsorted(ends, place)] - place) // length
    return labels


def _joined_blocks(own: pd.DataFrame) -> Integers:
    """Blocks that are too short to tell bounds apart are joined, back from a session's end."""
    labels, label = np.zeros(len(own), np.int64), 0
    for rows in own.groupby("session", sort=False).indices.values():
        part = own.iloc[rows]
        if (part["block"] == "").all():
            from_end = part.groupby("phase").cumcount(ascending=False)
            part = part.assign(block=from_end // _USUAL_BLOCK)
        keys = part[["phase", "block"]].to_numpy()
        starts = np.flatnonzero(np.append(True, (keys[1:] != keys[:-1]).any(axis=1)))
        end = len(rows)
        for start in starts[::-1]:
            if not start or min(end - start, start) >= _SHORTEST_BLOCK:
                labels[rows[start:end]], label, end = label, label + 1, start
    return labels


def fit_stretches(
    trials: Trials, stretches: list[tuple[dict, Mask]], kinds: Sequence[str], lapse: float
) -> list[dict[str, Any]]:
    found = []
    for keys, rows in stretches:
        categories = categories_of(trials, np.isin(trials.task, trials.task[rows]))
        data = choices_in(trials, rows, categories, lapse, trials.response)
        if (count := len(data.chosen)) < FEWEST_CHOICES:
            continue
        search = Search(data)
        fits = [_guessing(data), *(_fit(kind, search.best(kind), data) for kind in kinds)]
        bics = np.array([size * np.log(count) - 2 * score for _, score, size, _ in fits])
        rivals = np.where([_is_an_exception(fit[0], fit[3], data) for fit in fits], np.inf, bics)
        weights = np.exp((rivals.min() - rivals) / 2)
        counts = {"n_trials": count, "n_slips": int((rows & trials.answered).sum()) - count}
        for n, (model, score, size, named) in enumerate(fits):
            scores = {"log_likelihood": score, "n_parameters": size, "bic": bics[n]}
            scores |= {"weight": weights[n] / weights.sum(), "best": int(n == rivals.argmin())}
            found.append(keys | counts | {"model": model} | scores | named)
    return found


def _fit(kind: str, named: dict[str, float], data: Choices) -> tuple[str, float, int, dict]:
    p = chances(kind, data.x, data.options, named)
    chosen = p[np.arange(len(p)), np.array(data.categories)[data.chosen]]
    score = np.log(data.lapse / data.options + (1 - data.lapse) * chosen).sum()
    return kind, score, free_parameters(kind, data.x.shape[1], len(data.categories)), named


def _is_an_exception(kind: str, named: dict[str, float], data: Choices) -> bool:
    """Whether it is a conjunction, one of whose criteria decides hardly any of the stimuli.

    Such a criterion gains more than BIC charges by fencing off one lapse at the edge.
    """
    if kind != CONJUNCTION:
        return False
    ignoring = ({f"criterion{n}": far} for n in (1, 2) for far in (-np.inf, np.inf))
    whole, *without = (
        chances(kind, data.x, data.options, named | {"noise": 1e-6} | change).argmax(axis=1)
        for change in ({}, *ignoring)
    )
    return min((each != whole).mean() for each in without) < _LEAST_DECIDED


def _guessing(data: Choices) -> tuple[str, float, int, dict]:
    """Evenly or with favourite keys, whichever BIC prefers. It lapses as the bounds do."""
    counts = np.bincount(data.chosen, minlength=len(data.categories))
    floor, total = data.lapse / data.options, counts.sum()
    room, fits = 1 - data.lapse + floor * len(counts), []
    for shares, size in ((1 / len(counts), 0), (counts / total, len(counts) - 1)):
        p = np.maximum(np.broadcast_to(shares, counts.shape) * room, floor)
        rare = p == floor
        p = np.where(rare, p, p * (room - p[rare].sum()) / p[~rare].sum())
        fits.append((GUESSING, float(counts @ np.log(p)), size, dict[str, float]()))
    return min(fits, key=lambda fit: fit[2] * np.log(total) - 2 * fit[1])
