"""ALCOVE (Kruschke, 1992): an exemplar network that learns which features to attend to.

Each exemplar j, at h(j), responds to the stimulus x by its city-block likeness, with the features
weighted by attention α. The output for option 1 is o, and that for option 2 is −o.

    a(j) = exp(−specificity Σ α(i) |h(j, i) − x(i)|)
    o = Σ w(j) a(j)
    P(option 1) = σ(inverse_temperature o + bias), before lapses

So the inverse temperature is twice Kruschke's φ. The teacher is humble: t = max(1, o) if the
outcome is option 1, and min(−1, o) if not. Both w and α descend the squared error of both outputs:

    α(i) ← α(i) − attention_rate 2 (t − o) Σ w(j) a(j) specificity |h(j, i) − x(i)|, at least 0
    w(j) ← w(j) + learning_rate (t − o) a(j)

Features run from 0 to 1, and attention starts at 1 / their number. A stimulus becomes an exemplar
when it first has an outcome. Each task has its own exemplars and attention; with `carry_over`, a
new task's attention starts that share of the way to the last task's.

With more options, items or rewards, each item has an output o of its own, and P is the softmax of
φ o. An output is taught only when its payoff r was seen: t = 2r − 1, which is humble at ±1.
"""

from typing import Any

import numpy as np

from modelling.compiling import PerTrial, at, decay, inlined, kernel
from modelling.learner import Learner
from modelling.learners.likeness import exemplars, too_many_stimuli
from modelling.learners.options import Lessons, lessons
from modelling.needs import is_plain
from modelling.parameters import Parameter
from modelling.responses.logistic import with_lapses
from modelling.responses.softmax import softmax
from modelling.trials import Trials
from study.arrays import Floats, Integers

_LARGEST = 50.0  # With many exemplars and a high rate, the output would swing ever more widely.


@inlined
def dot(a: Floats, b: Floats) -> float:
    """Four sums at a time, since each addition must otherwise wait for the last."""
    s0 = s1 = s2 = s3 = 0.0
    for j in range(len(a) // 4):
        s0, s1 = s0 + a[4 * j] * b[4 * j], s1 + a[4 * j + 1] * b[4 * j + 1]
        s2, s3 = s2 + a[4 * j + 2] * b[4 * j + 2], s3 + a[4 * j + 3] * b[4 * j + 3]
    for j in range(len(a) // 4 * 4, len(a)):
        s0 += a[j] * b[j]
    return (s0 + s1) + (s2 + s3)


@kernel
def _run(
    task: Integers,
    slot: Integers,
    shown: Floats,
    taught: Lessons,
    rate: PerTrial,
    attention_rate: PerTrial,
    specificity: PerTrial,
    carry_over: float,
    most: int,
) -> tuple[Floats, Floats]:
    (item, target, _), tasks, features = taught, task.max() + 1, shown.shape[1]
    mirrored = 2 if item.shape[1] == 1 else 1  # A single output stands for −o too.
    points = np.empty((tasks, features, most))
    output, attended = np.zeros(target.shape), np.empty(shown.shape)
    items = item.max() + 1
    weights = np.zeros((tasks * items, most))
    attention, slopes = np.full((tasks, features), 1 / features), np.zeros(features)
    stored, is_stored = np.zeros(tasks, np.int64), np.zeros(slot.max() + 1, np.bool_)
    apart, active, pull = np.empty((features, most)), np.empty(most), np.empty(most)
    met = np.zeros(tasks, np.bool_)
    for t in range(len(task)):
        own, c = task[t], at(specificity, t)
        if t and not met[own]:
            attention[own] += carry_over * (attention[task[t - 1]] - attention[own])
        met[own], count = True, stored[own]
        for j in range(count):
            active[j] = 0.0
        for i in range(features):
            alpha = attended[t, i] = attention[own, i]
            for j in range(count):
                apart[i, j] = abs(points[own, i, j] - shown[t, i])
                active[j] += alpha * apart[i, j]
        for j in range(count):
            active[j] = decay(c * active[j])
        learnt = False
        for column in range(item.shape[1]):
            if item[t, column] < 0:
                continue
            row, goal = np.uint64(own * items + item[t, column]), 2 * target[t, column] - 1
            o = output[t, column] = min(max(dot(weights[row, :count], active), -_LARGEST), _LARGEST)
            if np.isnan(goal):
                continue
            error = (goal * max(goal * o, 1.0) if abs(goal) == 1 else goal) - o
            for j in range(count):
                pull[j] = weights[row, j] * active[j]
                weights[row, j] += at(rate, t) * error * active[j]
            for i in range(features):
                slopes[i] += mirrored * error * c * dot(pull[:count], apart[i])
            if not is_stored[slot[t]]:
                weights[row, count] = at(rate, t) * error
            learnt = True
        if learnt:
            for i in range(features):
                attention[own, i] = max(attention[own, i] - at(attention_rate, t) * slopes[i], 0.0)
                slopes[i] = 0.0
            if not is_stored[slot[t]]:
                is_stored[slot[t]], stored[own], points[own, :, count] = True, count + 1, shown[t]
    return output, attended


def _shares(trials: Trials) -> Floats:
    return trials.space.shares(trials.features)


def _outputs(
    trials: Trials,
    learning_rate: PerTrial,
    attention_rate: PerTrial,
    specificity: PerTrial,
    carry_over: float = 0.0,
) -> tuple[Floats, Floats]:
    """On each trial, o and the attention to each feature."""
    shown = trials.task_rows[0], trials.derived(exemplars).slot, trials.derived(_shares)
    settings = learning_rate, attention_rate, specificity, carry_over
    output, attended = _run(*shown, lessons(trials), *settings, trials.most_stimuli)
    return output[:, 0] if is_plain(trials) else output, attended


def values(
    trials: Trials, inverse_temperature: PerTrial, bias: PerTrial, lapse: float, **own: Any
) -> Floats:
    output = _outputs(trials, **own)[0]
    if output.ndim == 1:
        return with_lapses(inverse_temperature * output + bias, lapse)
    return softmax(output, trials.offered, inverse_temperature / 2, bias, lapse)


def states(
    trials: Trials, inverse_temperature: PerTrial, bias: PerTrial, lapse: float, **own: Any
) -> dict[str, Floats]:
    output, attended = _outputs(trials, **own)
    total = attended.sum(axis=1, keepdims=True)
    shares = np.divide(attended, total, out=np.zeros_like(attended), where=total > 0)
    found = {f"u{i + 1}": share for i, share in enumerate(shares.T)}
    return found | {"value": np.clip((1 + output) / 2, 0, 1)}


PARAMETERS = (
    Parameter("learning_rate", 0.0005, 1, 0.03, log=True),
    Parameter("attention_rate", 0.00001, 1, 0.0033, log=True),
    Parameter("specificity", 0.3, 50, 6.5, log=True),
)
LEARNERS = [
    Learner(
        "alcove",
        values,
        PARAMETERS,
        typical_inverse_temperature=4,
        unsuited=too_many_stimuli,
        needs=("features",),
        own_rule=True,
        optional=(Parameter("carry_over", 0, 1, 0.5),),
        by_trial=(*(p.name for p in PARAMETERS), "inverse_temperature", "bias"),
        states=states,
    )
]
