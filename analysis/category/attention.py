"""What people probably attended to, as learners infer it, and whether they said the same."""

import math
import re
from collections.abc import Collection, Mapping
from functools import partial

import numpy as np
import pandas as pd

from analysis.category.designed_sample import DesignedSample
from analysis.category.self_reports import answers, knew_rule
from analysis.page.blocks import Bands, Heading, Plots, Section
from analysis.stats import simple
from study.arrays import Floats, stimulus_grid
from study.results import Results

KEYS = ["participant", "model", "task", "trial"]
_MOST_BANDS, _MOST_POINTS = 6, 250
_ENOUGH = 0.8  # of a map's variance, for one projection to count as the one that matters
_AGAINST_KNOWING = {  # a label, the score, and any score that is partialled out
    "attention_declared": ("attention", "attention"),
    "late_accuracy_declared": ("accuracy", "accuracy"),
    "attention_declared_given_accuracy": ("attention, at equal accuracy", "attention", "accuracy"),
}


def inferred_attention(
    fits: Results | None, without: str = "", having: Collection[str] = ()
) -> pd.DataFrame:
    """The keys and states of the best fitted learner whose states are shares that add up to 1.

    Learners that were given the parameter `without`, or lack a state of `having`, are passed over.
    """
    if fits and fits.has("states.csv"):
        states = fits.table("states.csv")
        # The comparison goes when someone is erased.
        ranked = fits.table("comparison.csv") if fits.has("comparison.csv") else states
        for model in (m for m in ranked["model"].unique() if not (without and without in m)):
            own = states[states["model"] == model].dropna(axis=1, how="all")
            totals = own.drop(columns=KEYS, errors="ignore").sum(axis=1)
            if len(own) and {*having} <= {*own} and np.isclose(totals, 1).mean() > 0.5:
                return own
    return pd.DataFrame(columns=KEYS)


def own_attention(states: pd.DataFrame, features: Mapping[str, str]) -> Section:
    """For one person's page. `features` has the names that stand in for u1, u2 and so on."""
    section, shares = Section("Attention"), states.drop(columns=KEYS)
    section.say(
        f"What this person was probably attending to, as the learner {states['model'].iloc[0]} "
        "infers it from their choices. It is an estimate, and not an observation."
    )
    if shares.shape[1] > _MOST_BANDS:
        most = shares.sum().nlargest(_MOST_BANDS - 1).index
        shares = shares[most].assign(others=shares.drop(columns=most).sum(axis=1))
    shares.columns = [
        re.sub(r"\bu\d+\b", lambda u: features.get(u[0], u[0])[:10], s) for s in shares
    ]
    for task, rows in shares.groupby(states["task"], sort=False):
        shown = rows.iloc[:: math.ceil(len(rows) / _MOST_POINTS)]
        bands = {name: each.tolist() for name, each in shown.items()}
        section.add(Plots([Bands(f"Task {task}", bands, len(rows))]))
    return section


def relevant_projection(probabilities: Floats, levels: int) -> str:
    """The projection on which a map's answer depends, or the whole stimulus if there is none."""
    u1, u2 = stimulus_grid(levels)
    p = pd.Series(probabilities)
    views = {"u1 + u2": u1 + u2, "u1 - u2": u1 - u2, "u1": u1, "u2": u2}
    explained = {name: p.groupby(view).transform("mean").var() for name, view in views.items()}
    best = max(explained, key=lambda name: explained[name])
    return best if explained[best] > _ENOUGH * p.var() else "whole"


def onset(level: Floats) -> float:
    """Where a series is best described as stepping up, from 0 at its start to 100 at its end."""
    count = len(level)
    before = np.arange(1, count)
    rise = (before * level.mean() - level.cumsum()[:-1]) / np.sqrt(before * (count - before))
    return 100 * float(before[rise.argmax()]) / count if count > 1 and rise.max() > 1e-9 else 0.0


def by_person_and_task(sample: DesignedSample, states: pd.DataFrame) -> pd.DataFrame:
    """Over each task's second half: attention to its map's projection, and accuracy."""
    study, rows = sample.study, []
    relevant = {
        name: relevant_projection(each.probabilities(study.stimuli.levels), study.stimuli.levels)
        for name, each in study.maps.items()
    }
    trials = sample.learning_trials[["participant", "task", "trial", "map", "correct"]]
    names = [name for name in states if name not in (*KEYS, "nothing")]
    for (person, task, name), own in trials.merge(states).groupby(["participant", "task", "map"]):
        late = own.iloc[len(own) // 2 :]
        final = late[names].mean().idxmax()
        starts = (onset(own[column].to_numpy(float)) for column in (final, "correct"))
        rows.append((person, task, late[relevant[name]].mean(), late["correct"].mean(), *starts))
    columns = ["participant", "task", "attention", "accuracy", "attention_onset", "accuracy_onset"]
    return pd.DataFrame(rows, columns=columns)


def against_self_reports(section: Section, sample: DesignedSample, stored: Results) -> None:
    states, given = inferred_attention(stored), answers(sample)
    if "whole" not in states or given.empty or (table := by_person_and_task(sample, states)).empty:
        return
    keys, (knew, verb) = ["participant", "task"], knew_rule(sample)
    marks = given[given["valid"]].groupby(keys)["mark"].mean()
    table = table.join(knew.groupby(keys)["correct"].mean().rename("knew_rule"), keys)
    section.files["attention.csv"] = table = table.join(marks, keys)
    section.add(Heading("Inferred attention, and what people said"))
    section.say(
        f"Attention is what {states['model'].iloc[0]} infers for the projection that the map "
        "depends on, over the second half of the task. Its onset is where attention to the "
        "person's final projection steps up. No fit has seen the questionnaires. Accuracy, over "
        "the same trials, is the simple rival to each."
    )
    test = partial(simple.correlation, classical=sample.rules.classical)
    for task, own in table.groupby("task"):
        for key, (label, *columns) in _AGAINST_KNOWING.items():
            section.find(
                f"r_{key}_task{task}",
                f"Task {task}: {label}",
                partial(test, own["knew_rule"], *(own[name] for name in columns)),
                f"It was [higher|lower|not clearly different] in those who {verb}",
            )
        for name in ("attention", "accuracy"):
            section.find(
                f"r_{name}_onset_task{task}",
                f"Task {task}: onset of {name}",
                partial(test, own["mark"], own[f"{name}_onset"]),
                "It [rose with|fell with|was not clearly related to] the timeline mark",
            )
