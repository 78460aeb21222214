"""One participant's page: their learning and their choices in each task."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from analysis.category.attention import inferred_attention, own_attention
from analysis.category.choice_maps import binned, commonest, is_grid
from analysis.category.designed_sample import DesignedSample
from analysis.category.options import answers_are_known, by_option, offers, one_hot
from analysis.category.preferences import is_bandit
from analysis.category.sample import MOST_LEVELS, Sample
from analysis.category.strategy_plots import Strategies
from analysis.page.blocks import Bands, Curves, Grid, Plots, Section
from analysis.sections.fits import own_fits
from analysis.stats.simple import group_means
from analysis.stats.statistic import counted, listed, number
from modelling.regressors import predictions_of
from study.best_options import right_options
from study.reading.dataset import Participant
from study.results import Results

_Columns = dict[str, np.ndarray]  # With 800 pages to make, a pandas call for each costs too much.
_STEPS = 20  # of a task, in a plot of which options were chosen
_COLOURS = ("blue", "red", "green", "pink", "orange", "pale blue", "yellow", "black", "dark grey")


class Pages:
    def __init__(self, sample: Sample, fits: Results | None) -> None:
        self._sample, trials = sample, sample.everyones_trials
        names = (
            "task",
            "part",
            "block",
            "row",
            "correct",
            "in_time",
            "chance",
            "watched",
            "reward",
        )
        self._columns = {name: trials[name].to_numpy() for name in names if name in trials}
        self._columns["chosen"] = one_hot(trials["choice"], sample.places)
        if answers_are_known(trials):
            right = right_options(trials, sample.places)
            self._columns["right"] = np.where(trials[["outcome"]].isna(), np.nan, right)
        if is_bandit(sample):
            self._items, self._columns["items"] = offers(trials, sample.places)
        self._places = trials.groupby("participant").indices
        if len(sample.features) == 2:
            (xs, x), (ys, y) = (binned(each, trials[each.column]) for each in sample.features)
            if len(xs) == len(ys):
                self._levels, self._columns["stimulus"] = len(ys), x * len(ys) + y
        self._fits = own_fits(fits.table("fits.csv")) if fits else {}
        if fits:
            predictions = predictions_of(fits)
            self._chances = by_option(predictions, "p_choice", sample.places)
            self._predicted = predictions.groupby(["participant", "model"]).indices
        self._bounds = Strategies(sample, fits) if fits and fits.has("bounds.csv") else None
        self._attention = inferred_attention(fits).groupby("participant")

    def of(self, person: Participant) -> list[Section]:
        trials = {name: x[self._places.get(person.id, [])] for name, x in self._columns.items()}
        model, of_models = "", list[Section]()
        if person.id in self._fits:
            model, *of_models = self._fits[person.id]
            trials["model"] = self._chances[self._predicted[person.id, model]][trials["row"]]
        if person.id in self._attention.indices:
            names = {each.column: each.name for each in self._sample.features}
            names = {"u1": "left", "u2": "right"} if is_grid(self._sample) else names
            of_models.insert(0, own_attention(self._attention.get_group(person.id), names))
        met = [*dict.fromkeys(trials["task"].tolist())]
        if len(met) > MOST_LEVELS and not isinstance(self._sample, DesignedSample):
            tasks = [self._many_tasks(trials, met, model)]
        else:
            each = ({n: x[trials["task"] == task] for n, x in trials.items()} for task in met)
            tasks = [
                self._task(person, task, own, model) for task, own in zip(met, each, strict=True)
            ]
        if 0 < len(met) <= MOST_LEVELS and "stimulus" in trials:
            across, up = (each.name for each in self._sample.features)
            key = "Yellow is option 1, and dark blue option 2."
            if (places := self._sample.places) > 2:
                key = f"The commonest option, in order, is {listed(_COLOURS[:places], 'or')}."
            tasks[-1].say(f"In each grid {across} runs to the right and {up} upwards. {key}")
        return [*tasks, *(self._bounds.page(person.id) if self._bounds else ()), *of_models]

    def _many_tasks(self, trials: _Columns, met: list[Any], model: str) -> Section:
        section, scored = Section(f"All {len(met):,} tasks"), ~np.isnan(trials["correct"])
        if scored.any():
            place = {task: n for n, task in enumerate(met, 1)}
            in_turn = trials | {
                "block": np.array([place[task] for task in trials["task"].tolist()])
            }
            steps = ("block", trials), ("task, as they were met", in_turn)
            section.add(Plots([_curves(step, own, scored, model) for step, own in steps]))
        _tell_of_trials(section, trials)
        return section

    def _bands(self, trials: _Columns) -> list[Bands]:
        """Which options someone chose, as the task went on."""
        answered = trials["in_time"]
        item = trials["items"][answered][trials["chosen"][answered] == 1]
        if len(item) < 2 or len(taken := np.unique(item)) > len(_COLOURS):
            return []
        steps = min(_STEPS, max(2, len(item) // 5))
        step = np.arange(len(item)) * steps // len(item)
        shares = {self._items[n][:16]: group_means(step, item == n, steps).tolist() for n in taken}
        return [Bands("The share of choices that went to each option", shares, len(answered))]

    def _grids(self, trials: _Columns, name: str) -> list[Grid]:
        sample, levels, own = self._sample, self._levels, trials["in_time"]
        titles = {"right": "Right answers", "chosen": "Their choices", "model": "The best model"}
        many, stimulus, grids = sample.places > 2, trials["stimulus"][own], {}
        for key in (key for key in titles if key in trials):
            columns = trials[key][own].T[: None if many else 1]
            shares = np.column_stack([group_means(stimulus, x, levels**2) for x in columns])
            grids[titles[key]] = commonest(shares) if many else shares[:, 0]
        if isinstance(sample, DesignedSample) and is_grid(sample) and sample.study.is_two_way:
            grids.pop("Right answers", None)
            grids = {"The map": sample.study.maps[name].probabilities(levels)} | grids
        return [Grid(title, levels, grid.tolist(), many) for title, grid in grids.items()]

    def _task(self, person: Participant, task: Any, trials: _Columns, model: str) -> Section:
        sample = self._sample
        name = person.maps[task] if isinstance(sample, DesignedSample) else ""
        section = Section(f"Task {task}: {name}" if name else f"Task {task}")
        scored = ~np.isnan(trials["correct"])
        plots: list[Bands | Curves | Grid] = [
            _curves(
                f"block, {part}".removesuffix(", "),
                trials,
                scored & (trials["part"] == part),
                model,
            )
            for part in dict.fromkeys(trials["part"][scored].tolist())
        ]
        if "stimulus" in trials:
            plots += self._grids(trials, name)
        if "items" in trials:
            plots += self._bands(trials)
        _tell_of_trials(section, trials)
        section.add(Plots(plots))
        for cells in person.answers.to_numpy(object).tolist():
            row = SimpleNamespace(**dict(zip(person.answers, cells, strict=True)))
            if row.task == task and (text := _answer_text(row)):
                section.say(text if row.valid else f"{text} The question was put wrongly.")
        return section


def _tell_of_trials(section: Section, trials: _Columns) -> None:
    if missed := int((np.isnan(trials["chosen"][:, 0]) & ~trials["watched"]).sum()):
        section.say(f"There was no answer on {counted(missed, 'trial')}.")
    if watched := int(trials["watched"].sum()):
        section.say(f"They only watched {counted(watched, 'trial')}.")
    if "reward" in trials:
        section.say(f"They earned {number(np.nansum(trials['reward']))} in all.")


def _curves(step: str, trials: _Columns, own: np.ndarray, model: str) -> Curves:
    blocks, place = np.unique(trials["block"][own], return_inverse=True)
    series = [trials["correct"][own]]
    notes = f"{number(series[0].mean(), 3)} over {counted(len(place), 'trial')}"
    if model and "right" in trials:
        series.append((trials["model"] * trials["right"]).sum(axis=1)[own])
        notes += f"; dashed: {model}"
    lines = [group_means(place, each, len(blocks)).tolist() for each in series]
    return Curves(
        f"Accuracy by {step} ({notes})", blocks.tolist(), lines, trials["chance"][own].mean()
    )


def _answer_text(row: Any) -> str:
    """The archive says whether an answer was right, and not what it was."""
    judged, right = not np.isnan(row.correct), row.correct == 1
    if row.question == "declared":
        verb = "gave" if right else "did not give"
        return f"Their description {verb} the rule." if judged else ""
    if row.question == "strategy" and judged:
        which = "the right strategy" if right else "a wrong strategy"
        return f"They ticked {which}: {row.answer}." if row.answer else f"They ticked {which}."
    if row.question == "timeline" and not np.isnan(row.mark):
        return f"They began to use their strategy {row.mark:.0f}% of the way through."
    return f"{row.question.capitalize()}: {row.answer}" if row.answer else ""
