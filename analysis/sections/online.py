"""Sessions in a browser: what they ran on, and how they compare with those in a booth."""

from collections.abc import Sequence

import pandas as pd

from analysis.page.blocks import DATA, Section, Table
from analysis.stats.statistic import number
from study.reading.dataset import Participant
from study.records.schema import IN_A_BROWSER, Session

SLOWEST_HZ = 50
COARSEST_MS = 2.5  # Browsers' clocks usually step by 1 ms or less.
_MEASURES = {
    "accuracy": "Accuracy",
    "missed": "The share of trials missed",
    "rt": "The median RT in ms",
}
_LOST_FOCUS = [IN_A_BROWSER[name] for name in ("hidden", "unfocused", "windowed")]


def in_the_browser(session: Session, rigs: Sequence[dict]) -> tuple[dict[str, object], list[str]]:
    """Its columns of timing.csv, and its flags."""
    stops = session.interruptions
    lost = len({each.after_trial for each in stops if each.reason in _LOST_FOCUS})
    columns = {
        "browser": " and ".join(dict.fromkeys(rig["browser"] for rig in rigs)),
        "focus_lost": lost,
        "reopened": sum(each.reason == IN_A_BROWSER["reopened"] for each in stops),
    }
    slowest = min(rig["refresh_hz"] for rig in rigs)
    coarsest = max(rig.get("clock_ms") or 0 for rig in rigs)
    found = {
        f"the browser rounded its times to {coarsest:.0f} ms": coarsest > COARSEST_MS,
        f"left the task during {lost} of its trials": lost,
        f"the screen refreshed at {slowest:.0f} Hz": slowest < SLOWEST_HZ,
        "not in full screen": not all(rig["full_screen"] for rig in rigs),
        "not sized by a card": not all(rig["sized_by_card"] for rig in rigs),
        "trials came in faster than they can be played, as from a script": (
            "too_quick" in session.rig
        ),
    }
    return columns, [flag for flag, applies in found.items() if applies]


def online_against_lab(people: Sequence[Participant], classical: bool) -> Section:
    section = Section("Online and in the lab", part=DATA)
    origins = pd.Series([person.origin for person in people], dtype=str)
    if not {"online", "real"} <= set(origins):
        return section
    scores = pd.DataFrame(
        (t["correct"].mean(), t["correct"].isna().mean(), 1000 * t["rt"].median())
        for t in (person.trials for person in people)
    )
    section.say(
        "The other statistics pool the two. These compare them over all of each person's trials. "
        "People were not allotted to the two at random, so a difference may come from who took "
        "part, or from the cells that they were in, and not from the browser."
    )
    online, lab = (scores[origins == origin] for origin in ("online", "real"))
    rows = [
        (where, len(own), *map(number, own.mean(), (3, 3, 0)))
        for where, own in (("Online", online), ("In the lab", lab))
    ]
    columns = ["Where", "Participants", "Accuracy", "Missed", "Median RT (ms)"]
    section.add(Table("Means over the included participants", pd.DataFrame(rows, columns=columns)))
    for column, (name, words) in enumerate(_MEASURES.items()):
        section.between(
            f"online_minus_lab_{name}",
            f"{words}, online − lab",
            (online[column], lab[column]),
            f"{words} was [higher online than|lower online than|not clearly different online and] "
            "in the lab",
            classical=classical,
        )
    return section
