"""Each person's best bounds, in words and as drawings."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from analysis.category.sample import Factor, Sample
from analysis.page.blocks import Plots, Scatter, Section, picture
from analysis.page.style import SERIES, Figure, grid_of_panels
from modelling.bounds import equations
from modelling.bounds.equations import COLUMNS, CONJUNCTION, GUESSING, LINEAR, QUADRATIC, SINGLE
from modelling.category.shown import trials_shown
from study.arrays import Floats, Integers
from study.design.base import MOST_OPTIONS
from study.reading.labels import in_natural_order
from study.results import Results

NAMES = {SINGLE: "One feature", CONJUNCTION: "Conjunction", LINEAR: "Linear"}
NAMES |= {QUADRATIC: "Quadratic", GUESSING: (GUESS := "Guessing")}
_MOST_PANELS, _MOST_BOUNDS, _MOST_POINTS = 20, 40, 500
_GRID = 161


class Strategies:
    """The best model of each stretch, with the trials that it was fitted to."""

    def __init__(self, sample: Sample, stored: Results) -> None:
        table, trials = stored.table("bounds.csv"), sample.everyones_trials
        self.kinds = [kind for kind in equations.KINDS if (table["model"] == kind).any()]
        self.features, self.task_name = sample.features, sample.factor("task").name
        self._parameters = [name for name in table if name not in COLUMNS]
        self._space = trials_shown(sample.data.participants[0].trials, sample.data.study).space
        self._x = self._space.shares(trials[[f.column for f in self.features]].to_numpy(float))
        self._choice = trials["choice"].to_numpy(float)
        best = table[(table["best"] == 1) & table["participant"].isin(trials["participant"])]
        by_phase = stored.settings["fitting"]["bounds_by"] == "phase"
        self._rows = [
            *_rows_of(best, trials, ["task", "condition", *(["phase"] if by_phase else [])])
        ]
        self.stale = [*map(len, self._rows)] != (best["n_trials"] + best["n_slips"]).tolist()
        self.best = best = best.reset_index(drop=True)
        singles = [f"{NAMES[SINGLE]}: {f.name}" for f in self.features]
        self._singles = singles if 1 < len(singles) <= 4 else [NAMES[SINGLE]] * len(singles)
        by_kind = ({SINGLE: self._singles}.get(k, [NAMES[k]]) for k in (*self.kinds, GUESSING))
        self.names = list(dict.fromkeys(name for names in by_kind for name in names))
        if self.stale or best.empty:
            self.best = best[:0]
            return
        # The report may number tasks as each person met them.
        ends = trials.iloc[[rows[-1] for rows in self._rows]].reset_index(drop=True)
        for name in ("task", *(f.column for f in (sample.group_factor, *sample.factors))):
            best[name] = ends[name]
        stretches = best.groupby(["participant", "task", "condition"], dropna=False)["stretch"]
        best["last"] = (best["stretch"] == stretches.transform("max")).astype(int)
        best["strategy"] = [self._name(fit) for fit in best.to_dict("records")]

    def _name(self, fit: Mapping[str, Any]) -> str:
        one = fit["model"] == SINGLE
        return self._singles[round(fit["feature"]) - 1] if one else NAMES[fit["model"]]

    def named(self, fit: Mapping[str, Any]) -> dict[str, float]:
        return {name: fit[name] for name in self._parameters if not np.isnan(fit[name])}

    def cells(self, best: pd.DataFrame, factor: Factor | None) -> Iterator[tuple]:
        """A title, the task, the factor's level and the rows, for each that has any."""
        tasks = best["task"].astype(str)
        levels = best[factor.column] if factor else pd.Series("", best.index)
        for task, level in product(*(in_natural_order(x.unique()) for x in (tasks, levels))):
            if len(own := best[(tasks == task) & (levels == level)]):
                words = [level[:20], f"{self.task_name} {task}"[:20] if tasks.nunique() > 1 else ""]
                yield ", ".join(filter(None, words)), task, level, own

    def for_file(self) -> pd.DataFrame:
        first = ["participant", "task", "condition", "stretch", "last", "first_row", "last_row"]
        rules = [self.in_words(fit) for fit in self.best.to_dict("records")]
        columns = [*first, "n_trials", "strategy", "model", "weight", "rule", *self._parameters]
        return self.best.assign(rule=rules)[columns].dropna(axis=1, how="all")

    def in_words(self, fit: Mapping[str, Any]) -> str:
        """In the features' own units, for the bounds that words can tell."""
        named, low = self.named(fit), np.array(self._space.low)
        spans = np.array(self._space.high) - low

        def criterion(feature: str, name: str) -> str:
            n = round(named[feature]) - 1
            return f"{self.features[n].name} at {low[n] + spans[n] * named[name]:.3g}"

        if fit["model"] == SINGLE:
            cuts = [name for name in named if name.startswith("criterion")]
            return ", ".join(criterion("feature", name) for name in cuts)
        if fit["model"] == CONJUNCTION:
            return " and ".join(criterion(f"feature{n}", f"criterion{n}") for n in (1, 2))
        endings = [name.removeprefix("offset") for name in named if name.startswith("offset")]
        if fit["model"] != LINEAR or len(endings) > 2:
            return ""
        weights = np.array([named[f"weight{n + 1}{endings[0]}"] for n in range(len(low))])
        weights = weights / np.where(spans > 0, spans, 1)
        level, size = named[f"offset{endings[0]}"] + weights @ (low + spans / 2), max(abs(weights))
        parts = (f"{w / size:+.3g} {f.name}" for w, f in zip(weights, self.features, strict=True))
        return f"{' '.join(parts).lstrip('+')} at {level / size:.3g}"

    def sides(self, fit: Mapping[str, Any]) -> list[int]:
        """The two features that are drawn: those that the bound uses most."""
        count = len(self.features)
        used = equations.features_by_weight(fit["model"], count, self.named(fit))
        return sorted([*dict.fromkeys([*used, *range(count)])][:2])

    def likeliest(self, fit: Mapping[str, Any], sides: list[int]) -> Integers:
        """The option for each place of a grid, as (across, up), with other features halfway."""
        named, steps = self.named(fit), np.linspace(0, 1, _GRID)
        x = np.full((_GRID, _GRID, len(self.features)), 0.5)
        for side, values in zip(sides, (steps[:, None], steps), strict=False):
            x[..., side] = values
        options = 2 if "offset" in named else MOST_OPTIONS
        places, sharp = x.reshape(_GRID**2, -1), named | {"noise": 1e-6}
        chances = equations.chances(fit["model"], places, options, sharp)
        return chances.argmax(axis=1).reshape(_GRID, -1)

    def edge(self, fit: Mapping[str, Any], sides: list[int]) -> Floats:
        """(points, 2): close together along the bound."""
        if fit["model"] == GUESSING:
            return np.empty((0, 2))
        option = self.likeliest(fit, sides)
        places = [np.argwhere(np.diff(option, axis=n)) + np.eye(2)[n] / 2 for n in (0, 1)]
        return np.vstack(places) / (_GRID - 1)

    def axis(self, side: int) -> tuple[str, float, float]:
        return self.features[side].name, self._space.low[side], self._space.high[side]

    def stimuli(self, best: pd.DataFrame) -> Floats:
        return self._x[np.concatenate([self._rows[n] for n in best.index])]

    def page(self, participant: str) -> list[Section]:
        if (own := self.best[self.best["participant"] == participant]).empty:
            return []
        section = Section("Decision bounds")
        section.say(
            "Their choices in each stretch, with the best bound in black. Its BIC weight says how "
            "clearly it beat the others."
            + (" Features that are not drawn are held halfway." if len(self.features) > 2 else "")
        )
        for task, stretches in own.groupby("task", sort=False):
            fits = stretches.tail(_MOST_PANELS).to_dict("index").items()
            section.add(Plots([self._scatter(task, fit, self._rows[n]) for n, fit in fits]))
        return [section]

    def _scatter(self, task: object, fit: Mapping[str, Any], rows: Integers) -> Scatter:
        sides, rows = self.sides(fit), rows[:: -(-len(rows) // _MOST_POINTS)]
        points, axes = self._x[rows][:, sides], [self.axis(side) for side in sides]
        if len(sides) == 1:
            points = np.column_stack([points, np.linspace(0, 1, len(rows))])
            axes.append(("trial", fit["first_row"], fit["last_row"]))
        if len(np.unique(points, axis=0)) < len(points):  # Repeats would hide each other.
            points = points + np.random.default_rng(0).uniform(-0.02, 0.02, points.shape)
        caption = (
            f"{self.task_name.capitalize()} {task}, trials {fit['first_row']} to {fit['last_row']}."
            f" {fit['strategy']} (weight {fit['weight']:.2f}); {self.in_words(fit)}"
        )
        choices = self._choice[rows].astype(int)
        dots = {int(option): points[choices == option] for option in np.unique(choices)}
        return Scatter(caption.strip("; "), dots, self.edge(fit, sides), axes)


def _rows_of(best: pd.DataFrame, trials: pd.DataFrame, same: list[str]) -> Iterator[Integers]:
    """Each stretch's choices that count, as places in `trials`."""
    places, kind = trials.groupby("participant").indices, trials.groupby(same).ngroup().to_numpy()
    row, in_time = trials["row"].to_numpy() + 1, trials["in_time"].to_numpy()
    for id, first, last in best[["participant", "first_row", "last_row"]].to_numpy():
        own = places[id][(row[places[id]] >= first) & (row[places[id]] <= last)]
        yield own[(kind[own] == kind[own[:1]]) & in_time[own]]


def _colours(found: Strategies) -> dict[str, str]:
    colours = [style["color"] for style in SERIES] + ["#000000"]
    return dict(zip(found.names[:-1], colours, strict=False)) | {GUESS: "#bbbbbb"}


def _panels(count: int, ylabel: str) -> tuple[Figure, Any]:
    across = next((n for n in (4, 3, 5) if count % n == 0), 4)
    return grid_of_panels(count, 1.9 if count > 4 else 2.8, across, ylabel=ylabel, sharey=True)


def _legend(figure: Figure, colours: Mapping[str, str]) -> None:
    from matplotlib.patches import Patch

    handles = [Patch(color=colour, label=name) for name, colour in colours.items()]
    figure.legend(handles=handles, loc="outside upper center", ncols=3, frameon=False)


@picture(
    "decision-bounds",
    f"Each person's best bound in their last stretch, over the stimuli, for up to {_MOST_BOUNDS} "
    "people a panel. Those who guessed have none.",
)
def overview(found: Strategies, last: pd.DataFrame, factor: Factor | None) -> Figure:
    cells, colours = [*found.cells(last, factor)][:_MOST_PANELS], _colours(found)
    (across, *xs), (up, *ys) = found.axis(0), found.axis(1)
    figure, axes = _panels(len(cells), up)
    low, spans = np.array([xs[0], ys[0]]), np.array([xs[1] - xs[0], ys[1] - ys[0]])
    steps = low + spans * np.linspace(0, 1, _GRID)[:, None]
    for panel, (title, _, _, own) in zip(axes, cells, strict=True):
        stimuli = low + spans * np.unique(found.stimuli(own), axis=0)
        panel.plot(*stimuli[:: -(-len(stimuli) // 300)].T, ".", color="#dddddd", ms=3, zorder=0)
        for fit in own[own["model"] != GUESSING].head(_MOST_BOUNDS).to_dict("records"):
            option = found.likeliest(fit, [0, 1]).T
            for each in np.unique(option)[1:]:
                style = {"colors": colours[fit["strategy"]], "linewidths": 0.9, "alpha": 0.8}
                panel.contour(*steps.T, option == each, [0.5], **style)
        panel.set(title=title, xlabel=across, xlim=xs, ylim=ys)
    _legend(figure, {name: colour for name, colour in colours.items() if name != GUESS})
    return figure


@picture("strategies", "The share of people with each strategy, stretch by stretch.")
def courses(found: Strategies, best: pd.DataFrame, factor: Factor | None) -> Figure:
    cells, colours = [*found.cells(best, factor)][:_MOST_PANELS], _colours(found)
    figure, axes = _panels(len(cells), "Share of people")
    for panel, (title, _, _, own) in zip(axes, cells, strict=True):
        shares = pd.crosstab(own["stretch"], own["strategy"], normalize="index")
        shares = shares.reindex(columns=found.names, fill_value=0)
        below = shares.cumsum(axis=1) - shares
        for name, colour in colours.items():
            panel.bar(shares.index, shares[name], 0.9, below[name], color=colour)
        panel.set(title=title, xlabel="Stretch", ylim=(0, 1))
        panel.locator_params("x", integer=True)
    _legend(figure, colours)
    return figure
