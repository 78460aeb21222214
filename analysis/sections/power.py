"""Power against sample size, the effect that it assumes, and the false-positive rate."""

import pandas as pd

from analysis.page.blocks import Section, Table, picture
from analysis.page.style import GUIDE, SERIES, Figure, banded, panels, shared_legend
from analysis.stats.power import Plan
from analysis.stats.statistic import interval, number

WANTED = 0.8
_ALIKE = 1.25  # Effects within this factor need numbers of people within about 1.5 of each other.


def effects(table: pd.DataFrame) -> pd.DataFrame:
    rows = table.drop_duplicates("test")
    columns = {
        "Test": rows["title"],
        "Effect assumed": rows["effect_text"],
        "From": rows["effect_source"],
        "In people": [text or "not known" for text in rows["human_text"]],
        "Its 95% CI": [
            interval(r.human_ci_low, r.human_ci_high, 3) + " in z" * r.human_text.startswith("r ")
            for r in rows.itertuples()
        ],
    }
    return pd.DataFrame(columns).iloc[:, : 4 + rows["human_ci_low"].notna().any()]


def _needed(own: pd.DataFrame, power: str) -> str:
    if own[power].isna().all():
        return "–"
    if len(enough := own["participants"][own[power] >= WANTED]):
        return str(enough.min())
    return f"over {own['participants'].iloc[-1]} (power {own[power].iloc[-1]:.0%} there)"


def _is_liberal(own: pd.DataFrame) -> bool:
    """By Bradley's (1978) criterion, beyond what the replications' own error explains."""
    return bool((own["false_positive_ci_low"] > 1.5 * own["alpha"]).any())


def _has_other_effect(table: pd.DataFrame) -> bool:
    return bool((table["power_at_human_effect"].fillna(table["power"]) != table["power"]).any())


def verdicts(table: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for name, own in table.groupby("test", sort=False):
        rates = f"{own['false_positive_rate'].min():.1%} to {own['false_positive_rate'].max():.1%}"
        rows.append(
            {"Test": own["title"].iloc[0], "Statistic": name}
            | {"Smallest size tried with 80% power": _needed(own, "power")}
            | {"With people's effect": _needed(own, "power_at_human_effect")}
            | {"False positives": rates + ": too many" * _is_liberal(own)}
        )
    return pd.DataFrame(rows).drop(
        columns=["With people's effect"] * (not _has_other_effect(table))
    )


def cautions(table: pd.DataFrame) -> list[str]:
    rows, found = table.drop_duplicates("test"), []
    modelled = rows[rows["effect_source"].str.startswith("model")]
    ratios = (modelled["standardised_effect"] / modelled["human_standardised_effect"]).dropna()
    if len(unlike := ratios[~ratios.between(1 / _ALIKE, _ALIKE)]):
        each = [
            f"{rows['test'][row]} {f'{number(x, 1)} times as large' if x > 0 else 'reversed'}"
            for row, x in unlike.items()
        ]
        found.append(
            f"The model's standardised effects are not people's ({'; '.join(each)}). Plan on the "
            "sizes under “With people's effect”, or give --smallest-effect."
        )
    guessed = rows["human_effect"].isna() & (rows["effect_source"] != "these data")
    if table.attrs.get("modelled", len(modelled) > 0) and guessed.any():
        found.append(
            f"No human effect is known for {', '.join(rows['test'][guessed])}. Simulated people "
            "are more alike than real ones, so a real study will probably need more. Give --data "
            "from a pilot."
        )
    return found + [
        f"“{own['title'].iloc[0]}” is significant too often with no effect, so its power flatters "
        "it."
        for _, own in table.groupby("test", sort=False)
        if _is_liberal(own)
    ]


def basis_of(plan: Plan, table: pd.DataFrame) -> str:
    text = plan.basis + f" People's effects are those of {plan.whose}." * table["human_text"].any()
    smallest = table[table["effect_source"] == "smallest of interest"]
    if smallest["human_text"].any():
        text += " A smallest effect is set against the spread of those people, where it is known."
    return f"{text} Tests are two-sided at α = {table['alpha'].iloc[0]:g}."


def power_section(table: pd.DataFrame) -> Section:
    section, summary = Section("Power", files={"power.csv": table}), verdicts(table)
    section.say(table.attrs["basis"])
    for caution in cautions(table):
        section.warn(caution)
    section.add(Table("The effects", effects(table)), Table("What each test needs", summary))
    section.add(_curves(table))
    section.say(
        f"Each point is {table['replications'].iloc[0]:,} studies. Sizes count included "
        "participants. Power is the share that are significant in the predicted direction, or else "
        "in that of the assumed effect. For the false-positive rate the scores are shifted to have "
        "no effect, and either direction counts."
    )
    if len(summary) > len(SERIES):
        section.say(f"The figure shows the first {len(SERIES)} tests. power.csv has them all.")
    return section


@picture(
    "power",
    "Power, and the false-positive rate with no effect present. Bands show the error of the "
    "replications, and not the uncertainty of the effect itself.",
)
def _curves(table: pd.DataFrame) -> Figure:
    shown = [("With the assumed effect", "power", "ci")]
    shown += [("With people's effect", "power_at_human_effect", "")] * _has_other_effect(table)
    shown += [("With no effect", "false_positive_rate", "false_positive_ci")]
    figure, (axes,) = panels(1, len(shown), 3.4)
    for panel, (title, rate, ci) in zip(axes, shown, strict=True):
        for (_, own), style in zip(table.groupby("test", sort=False), SERIES, strict=False):
            margin = 1.96 * (own[rate] * (1 - own[rate]) / own["replications"]) ** 0.5
            ends = (
                (own[f"{ci}_low"], own[f"{ci}_high"])
                if ci
                else (own[rate] - margin, own[rate] + margin)
            )
            banded(
                panel, own["participants"], own[rate], *ends, **style, label=own["title"].iloc[0]
            )
        panel.set(title=title, xlabel="Participants in all", ylabel="Power", ylim=(0, 1.02))
        panel.axhline(WANTED if panel is not axes[-1] else table["alpha"].iloc[0], **GUIDE)
    top = max(3 * table["alpha"].iloc[0], 1.05 * table["false_positive_ci_high"].max())
    axes[-1].set(ylabel="False-positive rate", ylim=(0, top))
    shared_legend(figure, columns=2)
    return figure
