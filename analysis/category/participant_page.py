"""One participant's page: their learning and their choices in each task."""

from typing import Any

import numpy as np

from analysis.category.attention import inferred_attention, own_attention
from analysis.category.choice_maps import binned, is_grid
from analysis.category.designed_sample import DesignedSample
from analysis.category.sample import Sample
from analysis.category.strategy_plots import Strategies
from analysis.page.blocks import Curves, Grid, Plots, Section
from analysis.sections.fits import own_fits
from analysis.stats.simple import group_means
from analysis.stats.statistic import counted, number
from modelling.regressors import predictions_of
from study.reading.dataset import Participant
from study.results import Results

_Columns = dict[str, np.ndarray]  # With 800 pages to make, a pandas call for each costs too much.


class Pages:
    def __init__(self, sample: Sample, fits: Results | None) -> None:
        self._sample, trials = sample, sample.everyones_trials
        names = ("task", "part", "block", "row", "choice", "outcome", "correct", "in_time")
        self._columns = {name: trials[name].to_numpy() for name in names}
        self._places = trials.groupby("participant").indices
        if len(sample.features) == 2:
            (xs, x), (ys, y) = (binned(each, trials[each.column]) for each in sample.features)
            if len(xs) == len(ys):
                self._levels, self._columns["stimulus"] = len(ys), x * len(ys) + y
        self._fits = own_fits(fits.table("fits.csv")) if fits else {}
        if fits:
            predictions = predictions_of(fits)
            self._p_option1 = predictions["p_choice1"].to_numpy(float)
            self._predicted = predictions.groupby(["participant", "model"]).indices
        self._bounds = Strategies(sample, fits) if fits and fits.has("bounds.csv") else None
        self._attention = inferred_attention(fits).groupby("participant")

    def of(self, person: Participant) -> list[Section]:
        trials = {name: x[self._places.get(person.id, [])] for name, x in self._columns.items()}
        model, of_models = "", list[Section]()
        if person.id in self._fits:
            model, *of_models = self._fits[person.id]
            trials["model"] = self._p_option1[self._predicted[person.id, model]][trials["row"]]
        if person.id in self._attention.indices:
            names = {each.column: each.name for each in self._sample.features}
            names = {"u1": "left", "u2": "right"} if is_grid(self._sample) else names
            of_models.insert(0, own_attention(self._attention.get_group(person.id), names))
        tasks = []
        for task in dict.fromkeys(trials["task"].tolist()):
            own = trials["task"] == task
            tasks.append(self._task(person, task, {n: x[own] for n, x in trials.items()}, model))
        if tasks and "stimulus" in trials:
            across, up = (each.name for each in self._sample.features)
            tasks[-1].say(
                f"In each grid {across} runs to the right and {up} upwards. Yellow is option 1, "
                "and dark blue option 2."
            )
        return [*tasks, *(self._bounds.page(person.id) if self._bounds else ()), *of_models]

    def _task(self, person: Participant, task: Any, trials: _Columns, model: str) -> Section:
        sample = self._sample
        name = person.maps[task] if isinstance(sample, DesignedSample) else ""
        section = Section(f"Task {task}: {name}" if name else f"Task {task}")
        scored = ~np.isnan(trials["correct"])
        plots: list[Curves | Grid] = [
            _curves(part, trials, scored & (trials["part"] == part), model)
            for part in dict.fromkeys(trials["part"][scored].tolist())
        ]
        if "stimulus" in trials:
            shares = {"Right answers": 2 - trials["outcome"], "Their choices": 2 - trials["choice"]}
            if model:
                shares["The best model"] = trials["model"]
            levels, own = self._levels, trials["in_time"]
            stimulus = trials["stimulus"][own]
            grids = {title: group_means(stimulus, x[own], levels**2) for title, x in shares.items()}
            if isinstance(sample, DesignedSample) and is_grid(sample):
                del grids["Right answers"]
                grids = {"The map": sample.study.maps[name].probabilities(levels)} | grids
            plots += [Grid(title, levels, grid.tolist()) for title, grid in grids.items()]
        if missed := int(np.isnan(trials["choice"]).sum()):
            section.say(f"There was no answer on {counted(missed, 'trial')}.")
        section.add(Plots(plots))
        for row in person.answers.itertuples():
            if row.task == task and (text := _answer_text(row)):
                section.say(text if row.valid else f"{text} The question was put wrongly.")
        return section


def _curves(part: str, trials: _Columns, own: np.ndarray, model: str) -> Curves:
    blocks, place = np.unique(trials["block"][own], return_inverse=True)
    series = [trials["correct"][own]]
    caption = f"Accuracy by block, {part}".removesuffix(", ")
    notes = f"{number(series[0].mean(), 3)} over {counted(len(place), 'trial')}"
    if model:
        series.append(np.where(trials["outcome"] == 1, trials["model"], 1 - trials["model"])[own])
        notes += f"; dashed: {model}"
    lines = [group_means(place, each, len(blocks)).tolist() for each in series]
    return Curves(f"{caption} ({notes})", blocks.tolist(), lines)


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
