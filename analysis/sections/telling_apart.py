"""The sample at which a design tells two learners apart, whichever of them is true."""

import numpy as np
import pandas as pd

from analysis.page.blocks import Section, Table, picture
from analysis.page.style import GUIDE, SERIES, Figure, banded, panels
from analysis.stats.statistic import estimate
from analysis.stats.telling_apart import WANTED


def apart_tables(table: pd.DataFrame) -> list[Table]:
    most, needs, shares = table["participants"].max(), [], {}

    def size(n: float) -> str:
        return f"over {most}" if np.isnan(n) else f"{n:.0f}"

    for name, own in table.groupby("generator", sort=False):
        first = own.iloc[0]
        lead = estimate(first.dz, first.dz_ci_low, first.dz_ci_high, 2)
        needs.append({"True learner": name, "Its lead, as dz": lead})
        for percent in WANTED:
            n, low, high = map(size, first.filter(like=f"participants_for_{percent}"))
            needs[-1][f"For {percent}%"] = n if low == high else f"{n} [{low}, {high}]"
        shares[name] = [
            f"{r.power:.0%} [{r.ci_low:.0%}, {r.ci_high:.0%}]" for r in own.itertuples()
        ]
    by_size = pd.DataFrame({"Participants": table["participants"].unique()} | shares)
    return [
        Table("Participants for a study to pick the true learner", pd.DataFrame(needs)),
        Table("The share of studies that pick each learner when it is true", by_size),
    ]


def apart_cautions(table: pd.DataFrame) -> list[str]:
    return [
        f"People made by {row.generator} are predicted better by {row.rival}, so a larger study "
        "is only surer to pick the wrong learner. Change the design, or the learners."
        if row.dz_ci_high < 0
        else f"For people made by {row.generator}, its lead over {row.rival} may be 0, so no size "
        "is known to be enough. A larger --pool would narrow that."
        for row in table.drop_duplicates("generator").itertuples()
        if row.dz_ci_low <= 0
    ]


def apart_basis(table: pd.DataFrame, study: str, whose: str) -> str:
    first = table.iloc[0]
    return (
        f"Each learner simulated {first['pool']:,} people in {study}, with {whose}. Both learners "
        f"were fitted to each person alone, and {first['replications']:,} studies of each size "
        "were drawn from them. A study picks a learner if that one predicts held-out choices "
        f"better, paired by person, with a {100 * (1 - first['alpha']):g}% interval that excludes "
        "0. Brackets are 95% intervals for the chance in the pool and in the draws. They take the "
        "parameters as known, and one of the two learners as true."
    )


def apart_section(table: pd.DataFrame, curves: pd.DataFrame) -> Section:
    section = Section("Telling two learners apart", [*apart_tables(table)], {"power.csv": table})
    section.say(table.attrs["basis"])
    for caution in apart_cautions(table):
        section.warn(caution)
    section.add(_curves(curves))
    return section


@picture("power", "Which learner a study picks, by the true one. Bands are 95% intervals.")
def _curves(curves: pd.DataFrame) -> Figure:
    from analysis.page.saving import shared_legend  # Only a figure waits for matplotlib.

    figure, ((right, wrong),) = panels(1, 2, 3.4)
    by_learner = curves.groupby("generator", sort=False)
    for (name, own), style, dash in zip(by_learner, SERIES, ("-", "--"), strict=False):
        line = {"color": style["color"], "linestyle": dash, "label": f"True: {name}"}
        banded(right, *(own[x] for x in ("participants", "power", "ci_low", "ci_high")), **line)
        wrong.plot(own["participants"], own["wrong"], **line)
    for percent in WANTED:
        right.axhline(percent / 100, **GUIDE)
    right.set(ylabel="Share that pick the true learner", ylim=(0, 1.02))
    wrong.set(ylabel="Share that pick the other", ylim=(0, max(0.1, 1.05 * curves["wrong"].max())))
    for panel in (right, wrong):
        panel.set(xlabel="Participants in all", xlim=(0, None))
    shared_legend(figure, columns=2)
    return figure
