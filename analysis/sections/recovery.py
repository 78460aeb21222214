"""Whether fitting finds the parameters, and the model, that made the data."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from analysis.page.blocks import Heading, Picture, Section, Table, picture
from analysis.page.style import BLUE, GUIDE, Figure, grid_of_panels, label_plainly, panels
from analysis.stats import simple
from analysis.stats.statistic import interval, number, or_gap
from modelling.learner import Learner
from modelling.parameters import Parameter, columns_of

_POOR = 0.7  # the correlation below which people cannot be ranked by a parameter
_CONFUSED = 0.2
_Pair = tuple[str, Parameter, pd.Series, pd.Series]  # a model's parameter, true and fitted


def recovery(table: pd.DataFrame, learners: Sequence[Learner], from_fits: bool) -> Section:
    section = Section("Recovery")
    section.say(
        f"Each model simulated {table['participant'].nunique()} people, with "
        + ("the parameters fitted to participants" if from_fits else "widely spread parameters")
        + ". Every model was then fitted to every one of them."
    )
    pairs = [pair for learner in learners for pair in _pairs(table, learner)]
    found = section.files["recovery.csv"] = pd.DataFrame(map(_parameter_row, pairs))
    section.add(Heading("Parameters"), shown_parameters(found))
    if len(poor := found[found["r"] < _POOR]):
        names = ", ".join(f"{row.model}'s {row.parameter}" for row in poor.itertuples())
        section.warn(f"Poorly recovered (r below {_POOR}), so unfit for comparing people: {names}.")
    for learner in learners:
        draw = partial(_scatter, [pair for pair in pairs if pair[0] == learner.name])
        section.add(Picture(f"recovery-{learner.name}", f"The parameters of {learner.name}.", draw))

    confusion = section.files["confusion.csv"] = _confusion(table, [each.name for each in learners])
    if len(learners) > 1:
        section.add(Heading("Models"), _matrix(confusion))
        mistaken = confusion[
            (confusion["generator"] != confusion["best"]) & (confusion["share"] >= _CONFUSED)
        ]
        for row in mistaken.itertuples():
            section.warn(
                f"{row.generator} was taken for {row.best} in {row.share:.0%} of people, "
                f"95% CI [{row.ci_low:.0%}, {row.ci_high:.0%}]."
            )
    return section


def _pairs(table: pd.DataFrame, learner: Learner) -> Iterator[_Pair]:
    own = table[(table["generator"] == learner.name) & (table["model"] == learner.name)]
    for p in learner.all_parameters:
        for name in columns_of(p.name, learner.varies, own.dropna(axis=1, how="all").columns):
            fitted = own[name].dropna()  # Not everyone has every task.
            yield learner.name, p._replace(name=name), own.loc[fitted.index, f"true_{name}"], fitted


def _parameter_row(pair: _Pair) -> dict[str, object]:
    model, parameter, true, fitted = pair
    r = or_gap(simple.correlation, *(np.log(x) if parameter.log else x for x in (true, fitted)))
    return {"model": model, "parameter": parameter.name, "n": len(true)} | {
        **dict(zip(("r", "ci_low", "ci_high"), r.with_ci, strict=True)),
        "log_scale": int(parameter.log),
        "median_true": true.median(),
        "median_error": (fitted - true).median(),
        "median_absolute_error": (fitted - true).abs().median(),
    }


def shown_parameters(found: pd.DataFrame) -> Table:
    columns = {
        "Model": found["model"],
        "Parameter": found["parameter"] + np.where(found["log_scale"], " (log)", ""),
        "r": [number(r, 2, True) for r in found["r"]],
        "95% CI": [interval(row.ci_low, row.ci_high, 2, True) for row in found.itertuples()],
        "Median": [number(x, 3) for x in found["median_true"]],
        "Median error": [number(x, 3) for x in found["median_error"]],
    }
    return Table(
        "True against fitted values. Errors are on the natural scale.", pd.DataFrame(columns)
    )


def _scatter(pairs: list[_Pair]) -> Figure:
    width = 0.3 + 1.67 * min(len(pairs), 4)
    figure, axes = grid_of_panels(len(pairs), 1.9, 4, width=width, ylabel="Fitted")
    for panel, (_, parameter, true, fitted) in zip(axes, pairs, strict=True):
        panel.plot(true, fitted, "o", color=BLUE, alpha=0.6, mew=0, markersize=3)
        ends = [min(true.min(), fitted.min()), max(true.max(), fitted.max())]
        panel.plot(ends, ends, **GUIDE)
        panel.set(title=parameter.name, xlabel="True")
        if parameter.log:
            panel.set(xscale="log", yscale="log")
            for axis in (panel.xaxis, panel.yaxis):
                label_plainly(axis, numticks=5)
    return figure


def _confusion(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """The best model is the one that `subspace fit` would rank first for that person.

    If every model is of RTs, it is the one that best predicts held-out choices and RTs together.
    """
    joint = table.get("cv_joint_log_likelihood", pd.Series([np.nan]))
    score = joint if joint.notna().all() else table["cv_log_likelihood"].fillna(-table["bic"] / 2)
    best = table.loc[score.groupby([table["generator"], table["participant"]]).idxmax()]
    rows = []
    for generator, name in product(names, names):
        won = simple.share(best["model"][best["generator"] == generator] == name)
        rows.append((generator, name, won.n, *won.with_ci))
    return pd.DataFrame(rows, columns=["generator", "best", "n", "share", "ci_low", "ci_high"])


@picture("confusion", "Which model wins for one person. Intervals are in confusion.csv.")
def _matrix(confusion: pd.DataFrame) -> Figure:
    names = list(confusion["generator"].unique())
    shares = confusion["share"].to_numpy().reshape(len(names), -1)
    height, width = 1.7 + 0.38 * len(names), min(7, 2.2 + 0.5 * len(names))
    figure, ((panel,),) = panels(1, 1, height, width)
    panel.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(shares):
        colour = "white" if share > 0.6 else "black"
        panel.text(column + 0.5, row + 0.5, f"{share:.0%}", ha="center", va="center", color=colour)
    panel.set_xticks(np.arange(len(names)) + 0.5, names, rotation=35, ha="right")
    panel.set_yticks(np.arange(len(names)) + 0.5, names)
    panel.set(xlabel="Best on held-out trials", ylabel="Made the data")
    panel.invert_yaxis()
    return figure
