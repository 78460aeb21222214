"""How well each session kept time, and what interrupted it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.page.blocks import DATA, Section, Table
from analysis.sections.online import SLOWEST_HZ, in_the_browser
from analysis.stats.statistic import counted, number
from study.arrays import Floats
from study.design.base import Study
from study.design.timing import Durations
from study.reading.dataset import Dataset, Participant

# A session is flagged when more than this share of its trials is off by a frame or more.
_BAD_SHARE = 0.05
_ASSUMED_HZ = 60  # where the refresh rate was not recorded
_SCREENS = ("fixation", "confirmation", "feedback")


class _Durations(NamedTuple):
    """Each is (trials, screens), in seconds."""

    planned: Floats
    overrun: Floats


def timing(data: Dataset, block_columns: Sequence[str]) -> Section:
    section, study = Section("Timing and interruptions", part=DATA), data.study
    people = [person for person in data.participants if person.origin != "simulated"]
    own = {person.id: _durations(person, study, block_columns) for person in people}
    timed = [person for person in people if not np.isnan(own[person.id].overrun).all()]
    if timed:
        table = pd.DataFrame([_session_row(person, own[person.id].overrun) for person in timed])
        section.files["timing.csv"] = table
        _summarise(section, table, _Durations(*np.hstack([own[each.id] for each in timed])))
    else:
        section.say("There are no measured onsets here: the data are simulated, or have none.")
    rows = [
        (person.id, "unknown" if stop.after_trial is None else stop.after_trial, stop.reason)
        for person in data.participants
        if person.session
        for stop in person.session.interruptions
    ]
    if rows:
        shown = pd.DataFrame(rows, columns=["Participant", "After trial", "What happened"])
        section.add(Table("Interruptions", shown, folded=len(rows) > 20))
    notes = [(p.id, note) for p in people if p.session for note in p.session.warnings]
    if notes:
        shown = pd.DataFrame(notes, columns=["Participant", "Warning"])
        section.add(Table("Warnings recorded with the sessions", shown, folded=len(notes) > 6))
    return section


def _durations(person: Participant, study: Study, block_columns: Sequence[str]) -> _Durations:
    names = [name for name in person.trials if name.endswith("_onset")]
    trials = {n: person.trials[n].to_numpy() for n in (*names, *block_columns, "order", "feedback")}
    order, feedback_onset = trials["order"], trials["feedback_onset"]
    design = person.session.study if person.session else study
    planned = design.planned_durations(person.id, person.trials).to_numpy()
    planned = planned[:, [Durations._fields.index(name) for name in _SCREENS]]
    rated = trials.get("confidence_onset", np.nan)
    # Other software may leave a gap after its feedback, as the original study's did.
    runs_on = (np.roll(order, -1) == order + 1) & bool(person.session and person.session.rig)
    for stop in person.session.interruptions if person.session else ():
        runs_on &= order != stop.after_trial
    for name in block_columns:
        runs_on &= np.roll(trials[name], -1) == trials[name]
    if "confirmation_onset" not in trials:  # It then comes only in place of feedback.
        runs_on &= trials["feedback"] == 1
    lengths = {
        "fixation": trials["stimulus_onset"] - trials["fixation_onset"],
        "confirmation": np.fmin(rated, feedback_onset) - trials.get("confirmation_onset", np.nan),
        "feedback": np.where(
            runs_on, np.roll(trials["fixation_onset"], -1) - feedback_onset, np.nan
        ),
    }
    if not person.session:  # Only a session of ours says what each trial's jitter was.
        planned = np.where((planned == planned[:1]).all(axis=0), planned, np.nan)
    return _Durations(planned, np.column_stack([lengths[name] for name in _SCREENS]) - planned)


def _session_row(person: Participant, overrun: Floats) -> dict[str, object]:
    rig = person.session.rig if person.session else {}
    rigs = [rig, *rig.get("resumed_on", [])]
    frame = 1 / (rig.get("refresh_hz") or _ASSUMED_HZ)
    dropped = person.trials["dropped_frames"]
    # Rounding to whole frames costs up to half of one, and time stamps waver a little.
    tolerance = 0.75 * frame if rig else 1.5 * frame
    off = (abs(overrun) > tolerance).any(axis=1) | (dropped.to_numpy() > 0)
    flags = [f"{off.mean():.0%} of trials were off time"] if off.mean() > _BAD_SHARE else []
    if any(each.get("timed_by") == "clock" for each in rigs):
        flags.append("timed by the clock, with no steady refresh")
    flags += [f"rig test overridden: {each['override']}" for each in rigs if each.get("override")]
    browser: dict[str, object] = {}
    if person.session and person.session.in_a_browser:
        browser, its_flags = in_the_browser(person.session, rigs)
        flags += its_flags
    errors = zip(_SCREENS, pd.DataFrame(overrun).mean() * 1000, strict=True)
    return {
        "participant": person.id,
        **browser,
        "refresh_hz": rig.get("refresh_hz") or np.nan,
        "dropped_frames": dropped.sum(min_count=1),
        "trials_off_time": int(off.sum()),
        **{f"{name}_error_ms": ms for name, ms in errors},
        "flags": "; ".join(dict.fromkeys(flags)),
    }


def _summarise(section: Section, table: pd.DataFrame, durations: _Durations) -> None:
    flagged = table[table["flags"] != ""]
    verdict = f"Flagged for timing: {len(flagged)} of {counted(len(table), 'session')}."
    in_a_browser = (
        " One in a browser is also flagged if the tab was hidden or left during a block, or if it "
        f"ran at under {SLOWEST_HZ} Hz, not in full screen, or unsized."
    )
    (section.warn if len(flagged) else section.say)(
        f"{verdict} A session is flagged if over {_BAD_SHARE:.0%} of its trials had a dropped "
        "frame or a screen off by about a frame, or if its rig failed a test."
        + (in_a_browser if "browser" in table else "")
        + " A flag excludes nobody."
    )
    if len(flagged):
        shown = flagged[["participant", "flags"]].set_axis(["Participant", "Why"], axis=1)
        section.add(Table("Flagged sessions", shown, folded=len(flagged) > 12))
    planned, overrun = (pd.DataFrame(each * 1000, columns=_SCREENS) for each in durations)
    rows = []
    for name in _SCREENS:
        if len(ms := overrun[name].dropna()):
            span = "–".join(dict.fromkeys(number(x, 0) for x in planned[name].agg(["min", "max"])))
            quantiles = (number(x, 1) for x in ms.quantile([0.5, 0.01, 0.99]))
            rows.append((name, span, f"{len(ms):,}", *quantiles))
    columns = ["Screen", "Planned (ms)", "Screens timed (count)", "Median overrun (ms)"]
    columns += ["Percentile 1 (ms)", "Percentile 99 (ms)"]
    caption = "Screen durations, by the computer's own time stamps (by session in timing.csv)"
    section.add(Table(caption, pd.DataFrame(rows, columns=columns)))
    if "browser" in table:
        counts = Counter(name.split()[0] for name in table["browser"].dropna()).most_common()
        shown = pd.DataFrame(counts, columns=["Browser", "Sessions"])
        section.add(Table("Browsers (each one's version is in timing.csv)", shown))
