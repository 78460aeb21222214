"""One run of the measurement: learn an instance, then part of another, and be asked the rest."""

from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple

import numpy as np

from modelling.klein.learner import KleinLearner
from modelling.klein.learners import new_learner
from modelling.klein.settings import KleinSettings
from modelling.klein.symmetry import labelled_items, members
from modelling.workers import stream
from study.deduction import Asked, Item
from study.group import Group
from study.maps import Floats, Integers

QUESTIONS: tuple[Asked, ...] = ("end", "operator", "start")


class Probes(NamedTuple):
    """Totals over runs."""

    right: Floats  # (subsets, questions, items), and 0 for the items that were trained
    never_fitted: Integers  # (subsets,)
    first_never_fitted: int


def probe_runs(
    name: str,
    group: Group,
    subsets: Sequence[int],
    runs: range,
    seed: int,
    settings: KleinSettings,
) -> Probes:
    right = np.zeros((len(subsets), len(QUESTIONS), len(group.states) * len(group.operators)))
    never_fitted, first_never_fitted = np.zeros(len(subsets), dtype=np.int64), 0
    for run in runs:
        # Every learner meets the same labels, whatever chance it uses up itself.
        labels, own = stream(seed, "klein labels", run), stream(seed, "klein", name, run)
        trials = stream(seed, "klein trials", name, run)
        experienced = new_learner(name, group, own, settings)
        earlier = begin_instance(experienced, group, "earlier", labels)
        first_never_fitted += not train(experienced, earlier, trials, settings.max_blocks)
        for row, subset in enumerate(subsets):
            learner = deepcopy(experienced, {id(own): own, id(group): group})
            items = begin_instance(learner, group, "new", labels)
            shown = [items[number] for number in members(subset)]
            never_fitted[row] += not train(learner, shown, trials, settings.max_blocks)
            for number, item in enumerate(items):
                if item not in shown:
                    right[row, :, number] += [score(learner, item, asked) for asked in QUESTIONS]
    return Probes(right, never_fitted, first_never_fitted)


def begin_instance(
    learner: KleinLearner, group: Group, name: str, chance: np.random.Generator
) -> list[Item]:
    """Neither a token's spelling nor its place in the list says which state it stands for."""
    strings = [f"{name} string {n}" for n in range(len(group.states))]
    shapes = [f"{name} shape {n}" for n in range(len(group.operators))]
    learner.begin(strings, shapes)
    return labelled_items(
        group,
        [strings[n] for n in chance.permutation(len(strings))],
        [shapes[n] for n in chance.permutation(len(shapes))],
    )


def train(
    learner: KleinLearner, items: Sequence[Item], chance: np.random.Generator, max_blocks: int
) -> bool:
    """Shuffled blocks until the learner gives every item's end. Says whether it came to."""
    for _ in range(max_blocks):
        for number in chance.permutation(len(items)):
            learner.learn(items[number])
        if all(score(learner, item, "end") == 1 for item in items):
            return True
    return False


def score(learner: KleinLearner, item: Item, asked: Asked) -> float:
    """The chance of the right answer, which is blanked so that no learner can read it."""
    question = Item(
        "" if asked == "start" else item.start,
        "" if asked == "operator" else item.operator,
        "" if asked == "end" else item.end,
    )
    return learner.chances(question, asked)[getattr(item, asked)]
