"""Power against sample size, the effect that it assumes, and the false-positive rate."""

import numpy as np
import pandas as pd

from analysis.page.blocks import Section, Table, picture
from analysis.page.style import GUIDE, SERIES, Figure, banded, panels
from analysis.stats.power import PUBLISHED, SMALLEST, THESE_DATA, UNKNOWN, WANTED, Plan
from analysis.stats.statistic import ALPHA, interval, number

_AT_ENDS = ["power_at_human_ci_low", "power_at_human_ci_high"]


def power_tables(table: pd.DataFrame) -> list[Table]:
    """One for each source of effects: the lab's own first, and then in the order of the tests."""
    peoples = _for_people(table[table["human_text"] != ""], table.attrs["whose"])
    found = {}
    for source in sorted(table["effect_source"].unique(), key=lambda source: source != SMALLEST):
        own = table[table["effect_source"] == source]
        if source == UNKNOWN:
            caption = (
                "No effect is known in people. The smallest that each size finds with 80% power"
            )
            found[caption] = _detectable(own)
        elif _is_peoples(own):
            found |= peoples
        else:
            whose = "your smallest effect of interest"
            if source != SMALLEST:
                whose = f"the effects in {source}, which are not people's"
            found[f"Participants for 80% power, with {whose}"] = _for_assumed(own)
    return [Table(caption, shown) for caption, shown in (found | peoples).items() if len(shown)]


def _is_peoples(own: pd.DataFrame) -> bool:
    return own["effect_source"].iloc[0] in (PUBLISHED, THESE_DATA)


def _tests(table: pd.DataFrame) -> list[tuple[dict[str, str], pd.DataFrame]]:
    return [
        ({"Test": f"{own['title'].iloc[0]} ({name})"}, own)
        for name, own in table.groupby("test", sort=False)
    ]


def _needed(own: pd.DataFrame, power: str) -> str:
    enough = own["participants"][own[power] >= WANTED]
    return str(enough.min()) if len(enough) else f"over {own['participants'].max()}"


def _for_assumed(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        row | {"Effect": own["effect_text"].iloc[0], "Participants": _needed(own, "power")}
        for row, own in _tests(table)
    )


def _for_people(table: pd.DataFrame, whose: str) -> dict[str, pd.DataFrame]:
    rows = []
    for row, own in _tests(table):
        text, low, high = own.iloc[0][["human_text", "human_ci_low", "human_ci_high"]]
        weak, strong = own[_AT_ENDS].sum().sort_values().index
        fewest, most = _needed(own, strong), _needed(own, weak)
        span = fewest if fewest == most else f"{fewest} to {most}"
        if low <= 0 <= high:
            span = f"{fewest} or more; the effect may be 0"
        row["Effect"] = text
        row["Its 95% CI"] = interval(low, high, 3) + (" in z" if text.startswith("r ") else "")
        row["Participants"] = _needed(own, "power_at_human_effect")
        rows.append(row | {"Across that CI": "–" if np.isnan(low) else span})
    return {f"Participants for 80% power, with the effects in {whose}": pd.DataFrame(rows)}


def _detectable(table: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for row, own in _tests(table):
        name, sizes = own["standardised_as"].iloc[0], own.set_index("participants")
        least = np.tanh(sizes["detectable_effect"]) if name == "z" else sizes["detectable_effect"]
        row["As"] = "r" if name == "z" else name
        rows.append(row | {str(n): number(x, 2, name == "z") for n, x in least.items()})
    return pd.DataFrame(rows)


def cautions(table: pd.DataFrame) -> list[str]:
    """By Bradley's (1978) criterion, beyond what the replications' own error explains."""
    return [
        f"With no effect, “{own['title'].iloc[0]}” is significant in up to "
        f"{own['false_positive_rate'].max():.0%} of studies, so its power flatters it."
        for _, own in _tests(table)
        if (own["false_positive_ci_low"] > 1.5 * own["alpha"]).any()
    ]


def basis_of(plan: Plan, table: pd.DataFrame) -> str:
    text, smallest = [plan.basis], table[table["effect_source"] == SMALLEST]
    if smallest["human_text"].any():
        text.append(f"A smallest effect is set against the spread of {plan.whose}.")
    if (smallest["test"].isin(plan.spreads) & smallest["human_effect"].isna()).any():
        text.append(
            "For a score that the paper lacks, the spread is that of its nearest score, or that "
            "of simulated people if they differ more."
        )
    text.append(f"Tests are the report's, two-sided at α = {table['alpha'].iloc[0]:g}.")
    if (count := len({*plan.primary} & {*table["test"]})) > 1:
        text.append(
            f"Power is for each plain p, without Holm's correction. To be sure of it with that "
            f"correction of your {count} primary tests, give --alpha {ALPHA / count:.3g}."
        )
    else:
        text.append("Power is for each plain p, without Holm's correction.")
    text.append("Sizes count everyone who is analysed, and are the smallest of those tried.")
    if (table["effect_source"] == UNKNOWN).any():
        text.append("To plan for one effect, give --smallest-effect, or --data from a pilot.")
    return " ".join(text)


def power_section(table: pd.DataFrame) -> Section:
    section = Section("Power", [*power_tables(table)], {"power.csv": table})
    section.say(table.attrs["basis"])
    for caution in cautions(table):
        section.warn(caution)
    section.add(_curves(table))
    section.say(
        f"Each point is {table['replications'].iloc[0]:,} studies. Power is the share that are "
        "significant in the predicted direction, or else in that of the assumed effect. For the "
        "false-positive rate the scores are shifted to have no effect, and either direction "
        "counts. A difference is in standard deviations: d between people, and dz within them. "
        "q is a difference between two correlations, in Fisher's z."
    )
    if table["test"].nunique() > len(SERIES):
        section.say(f"The figure shows the first {len(SERIES)} tests. power.csv has them all.")
    return section


@picture(
    "power",
    "Each test against the number of participants. Where the effect is people's, the first test's "
    "band shows its power across that effect's 95% CI.",
)
def _curves(table: pd.DataFrame) -> Figure:
    from analysis.page.saving import shared_legend  # Only a figure waits for matplotlib.

    tests = [own for _, own in _tests(table)][: len(SERIES)]
    columns = {
        "power": "Power",
        "detectable_effect": "Standardised effect with 80% power",
        "false_positive_rate": "False-positive rate",
    }
    shown = [name for name in columns if any(own[name].notna().any() for own in tests)]
    figure, (axes,) = panels(1, len(shown), 3.4)
    for panel, name in zip(axes, shown, strict=True):
        for own, style in zip(tests, SERIES, strict=False):
            label, ends = own["title"].iloc[0], own[_AT_ENDS]
            if name == "power" and own is tests[0] and _is_peoples(own):
                band = ends.min(axis=1), ends.max(axis=1)
                banded(panel, own["participants"], own[name], *band, **style, label=label)
            else:
                panel.plot(own["participants"], own[name], **style, label=label)
        panel.set(xlabel="Participants in all", ylabel=columns[name], ylim=(0, None))
        if name == "power":
            sources = dict.fromkeys(own["effect_source"].iloc[0] for own in tests)
            title = ",\n".join(source for source in sources if source != UNKNOWN)
            panel.set(title=f"Effects: {title}", ylim=(0, 1.02))
            panel.axhline(WANTED, **GUIDE)
    alpha = table["alpha"].iloc[0]
    axes[-1].axhline(alpha, **GUIDE)
    top = max(3 * alpha, 1.05 * table["false_positive_rate"].max())
    axes[-1].set(title="With no effect", ylim=(0, top))
    shared_legend(figure, columns=2)
    return figure
