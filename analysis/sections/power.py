"""Power against sample size, and the false-positive rate with no effect present."""

import pandas as pd
import scipy

from analysis.page.blocks import Section, Table, picture
from analysis.page.style import GUIDE, SERIES, Figure, panels, shared_legend
from analysis.stats.statistic import ALPHA

WANTED = 0.8


def rate(hits: int, tries: int, name: str, prefix: str) -> dict[str, float]:
    low, high = scipy.stats.binomtest(hits, tries).proportion_ci(method="wilson")
    return {name: hits / tries, f"{prefix}_low": low, f"{prefix}_high": high}


def verdicts(table: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for name, own in table.groupby("test", sort=False):
        enough, largest = own[own["power"] >= WANTED], own.iloc[-1]
        needed = f"over {largest['participants']} (power {largest['power']:.0%} there)"
        # Liberal by Bradley's (1978) criterion, beyond what the replications' own error explains.
        liberal = (own["false_positive_ci_low"] > 1.5 * ALPHA).any()
        rates = f"{own['false_positive_rate'].min():.1%} to {own['false_positive_rate'].max():.1%}"
        rows.append(
            {
                "Test": own["title"].iloc[0],
                "Statistic": name,
                "Smallest size tried with 80% power": str(enough["participants"].min())
                if len(enough)
                else needed,
                "False positives": rates + (": too many" if liberal else ""),
            }
        )
    return pd.DataFrame(rows)


def power_section(table: pd.DataFrame, basis: str) -> Section:
    section = Section("Power", files={"power.csv": table})
    section.say(basis)
    section.say(
        f"Each point is {table['replications'].iloc[0]:,} studies. Sizes count included "
        "participants. Power is the share with p < .05 in the predicted direction. For the "
        "false-positive rate the effect is removed, and either direction counts. Bands show the "
        "error of the replications, and not the uncertainty of the effect itself."
    )
    summary = verdicts(table)
    section.add(_curves(table), Table("What each test needs", summary))
    if len(summary) > len(SERIES):
        section.say(f"The figure shows the first {len(SERIES)} tests. power.csv has them all.")
    for test in summary["Test"][summary["False positives"].str.endswith("too many")]:
        section.warn(f"“{test}” is significant too often with no effect, so its power flatters it.")
    return section


@picture("power", "Power, and the false-positive rate with no effect present.")
def _curves(table: pd.DataFrame) -> Figure:
    figure, axes = panels(1, 2, 3.6)
    left, right = axes[0]
    for (_, own), style in zip(table.groupby("test", sort=False), SERIES, strict=False):
        for panel, rate, ci in (
            (left, "power", "ci"),
            (right, "false_positive_rate", "false_positive_ci"),
        ):
            panel.plot(own["participants"], own[rate], **style, label=own["title"].iloc[0])
            band = own["participants"], own[f"{ci}_low"], own[f"{ci}_high"]
            panel.fill_between(*band, color=style["color"], alpha=0.15, linewidth=0)
    for panel, level, title in ((left, WANTED, "Power"), (right, ALPHA, "False-positive rate")):
        panel.axhline(level, **GUIDE)
        panel.set(xlabel="Participants in all", ylabel=title)
    left.set_ylim(0, 1.02)
    right.set_ylim(0, max(0.15, right.get_ylim()[1]))
    shared_legend(figure, columns=2)
    return figure
