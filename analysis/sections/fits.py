"""Which learner predicts people's choices best."""

import numpy as np
import pandas as pd

from analysis.blocks import Picture, Section, Table
from analysis.evidence import Evidence
from analysis.stats.statistic import counted, interval, number
from analysis.stored import Stored
from analysis.style import BLUE, panels
from modelling.comparison import compare

_SCORES = ("n_trials", "log_likelihood", "bic", "cv_log_likelihood", "effective_copies")


def fits(evidence: Evidence, stored: Stored | None) -> Section:
    section = Section("Model fits")
    if not stored:
        section.say("No fits are shown. Run `subspace fit` on these data, then the report again.")
        return section
    table = stored.table("fits.csv")
    table = table[table["participant"].isin([p.participant.id for p in evidence.included])]
    if table.empty:
        section.say("None of the fitted participants is included.")
        return section
    ranking = compare(table)
    section.say(_verdict(ranking))
    section.add(_ranking(ranking), _scores(table, list(ranking["model"])), _parameters(table))
    for row in ranking.dropna(subset="effective_copies").itertuples():
        section.say(
            f"{row.model} is stochastic, so its likelihood is a mean over "
            f"{stored.settings['fitting']['copies']} runs. On average "
            f"{number(row.effective_copies, 1)} of "
            "them carried the weight. The nearer that is to 1, the more its fit is underestimated."
        )
    return section


def _verdict(ranking: pd.DataFrame) -> str:
    best, people = ranking.iloc[0], counted(ranking["participants"].iloc[0], "participant")
    if np.isnan(best["cv_nats"]):
        return f"The sessions are too short to cross-validate. By BIC, {best['model']} is first."
    text = (
        f"{best['model']} predicted held-out choices at {number(best['cv_nats'], 3)} nats a choice"
    )
    if len(ranking) == 1:
        return f"For {people}, {text}."
    second = ranking.iloc[1]
    clear = "ahead of" if second["ci_low"] > 0 else "not clearly ahead of"
    span = interval(second["ci_low"], second["ci_high"], 3)
    return (
        f"For {people}, {text}, {clear} {second['model']} (by {number(second['cv_behind_best'], 3)}"
        + (f", 95% CI {span})." if span != "–" else ").")
    )


def _ranking(ranking: pd.DataFrame) -> Table:
    def thousandths(name: str) -> list[str]:
        return [number(value, 3) for value in ranking[name]]

    columns = {
        "Model": ranking["model"],
        "Held out": thousandths("cv_nats"),
        "Behind the best": thousandths("cv_behind_best"),
        "95% CI": [interval(row.ci_low, row.ci_high, 3) for row in ranking.itertuples()],
        "In sample": thousandths("nats"),
        "Summed BIC": [number(value, 0) for value in ranking["bic"]],
        "Best for": ranking["best_for"],
    }
    caption = "Nats a choice, averaged over participants. Lower is better, and guessing is 0.693."
    return Table(caption, pd.DataFrame(columns))


def _scores(table: pd.DataFrame, models: list[str]) -> Picture:
    held_out = table["cv_log_likelihood"].notna().any()
    nats = -table["cv_log_likelihood" if held_out else "log_likelihood"] / table["n_trials"]
    figure, axes = panels(1, 1, 0.9 + 0.3 * len(models), width=6)
    panel = axes[0, 0]
    for row, model in enumerate(models):
        own = nats[table["model"] == model].dropna()
        spread = np.linspace(-0.25, 0.25, len(own) + 2)[1:-1]
        panel.plot(own, row + spread, "o", color=BLUE, alpha=0.5, mew=0, markersize=3)
        panel.plot([own.mean()] * 2, [row - 0.38, row + 0.38], color="black")
    panel.axvline(np.log(2), color="#bbbbbb", linewidth=0.8, zorder=0)
    panel.set_yticks(range(len(models)), models)
    panel.set_xlabel(f"Nats a choice, {'held out' if held_out else 'in sample'} (lower is better)")
    panel.invert_yaxis()
    caption = "How well each model predicts each participant. The black bar is the mean."
    return Picture("fits", caption, figure)


def _parameters(table: pd.DataFrame) -> Table:
    names = [name for name in table.select_dtypes("number") if name not in _SCORES]
    rows = [
        (model, name, number(x.median(), 3), interval(x.quantile(0.25), x.quantile(0.75), 3))
        for model, own in table.groupby("model", sort=False)
        for name in names
        if len(x := own[name].dropna())
    ]
    shown = pd.DataFrame(rows, columns=["Model", "Parameter", "Median", "Quartiles"])
    return Table("Fitted parameters (each participant's are in fits.csv)", shown, folded=True)
