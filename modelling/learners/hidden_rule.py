"""Hold one rule at a time, and drop it more readily after it fails. The choices show which is held.

The rules are `bayesian-rule`'s, and each task starts with one drawn from their prior. With s = 1 if
the held rule names option 1, and −1 if not, and with `similarity`'s value v:

    P(option 1 | rule) = σ(rule_weight s + inverse_temperature (2v − 1) + bias), before lapses

After feedback a new rule is drawn with probability `hazard`, or `hazard_after_error` if the held
one was wrong. The rule is hidden from us, so the forward algorithm sums over it exactly.
"""

from typing import Any

import numpy as np

from modelling.compiling import PerTrial, at, kernel
from modelling.learner import Learner
from modelling.learners import similarity
from modelling.learners.bayesian_rule import Rules, rules_of
from modelling.learners.likeness import too_many_pairs_or_stimuli
from modelling.learners.switching import LikelihoodOf
from modelling.parameters import Parameter
from modelling.responses.logistic import towards_option1, with_lapses
from modelling.trials import Trials
from study.arrays import Floats, Integers


@kernel
def _forward(
    task: Integers,
    level: Integers,
    choice: Floats,
    outcome: Floats,
    if_for: Floats,
    if_against: Floats,
    hazard: PerTrial,
    after_error: PerTrial,
    rules: Rules,
    likelihood: Floats | None,
) -> Floats:
    """A trial's likelihood and hazard depend only on which option a rule names, not on the rule.

    With a `likelihood` of each response, for and against, it gives the chance that the rule is for.
    """
    says, prior, first = rules
    belief, predicted = np.outer(np.ones(task.max() + 1), prior), np.empty(len(task))
    for t in range(len(task)):
        own = np.uint64(task[t])  # Unsigned indices need no check for being negative.
        # No share is found as 1 less the rest: the rounding of that would grow from trial to trial.
        share = against = 0.0
        for k in range(level.shape[1]):
            s = np.uint64(level[t, k])
            for rule in range(np.uint64(first[k]), np.uint64(first[k + 1])):
                share += belief[own, rule] * says[s, rule]
                against += belief[own, rule] * (1 - says[s, rule])
        predicted[t] = (share * if_for[t] + against * if_against[t]) / (share + against)
        kept_for = kept_against = 1.0
        if likelihood is not None:
            predicted[t] = share / (share + against)
            kept_for, kept_against = likelihood[0, t], likelihood[1, t]
        elif np.isnan(choice[t]) and np.isnan(outcome[t]):
            continue
        elif choice[t] == 1:
            kept_for, kept_against = if_for[t], if_against[t]
        elif choice[t] == 0:
            kept_for, kept_against = 1 - if_for[t], 1 - if_against[t]
        drop_for = drop_against = 0.0
        if not np.isnan(outcome[t]):
            drop_for = at(hazard, t) if outcome[t] else at(after_error, t)
            drop_against = at(after_error, t) if outcome[t] else at(hazard, t)
        total = share * kept_for + against * kept_against
        anew = (share * kept_for * drop_for + against * kept_against * drop_against) / total
        kept_for *= (1 - drop_for) / total
        kept_against *= (1 - drop_against) / total
        for k in range(level.shape[1]):
            s = np.uint64(level[t, k])
            for rule in range(np.uint64(first[k]), np.uint64(first[k + 1])):
                kept = kept_for if says[s, rule] else kept_against
                belief[own, rule] = kept * belief[own, rule] + anew * prior[rule]
    return predicted


def values(
    trials: Trials,
    learning_rate: PerTrial,
    width: float,
    rule_weight: PerTrial,
    hazard: PerTrial,
    hazard_after_error: PerTrial,
    inverse_temperature: PerTrial,
    bias: PerTrial,
    lapse: float,
    habit: Floats | None = None,
    likelihood_of: LikelihoodOf | None = None,
) -> Any:
    """P(option 1), or with `likelihood_of`, the learner's `hidden_states`."""
    views, rules = rules_of(trials)
    bias = bias if habit is None else bias + towards_option1(habit)
    drive = inverse_temperature * (2 * similarity.values(trials, learning_rate, width) - 1) + bias
    by_rule = (with_lapses(drive + sign * rule_weight, lapse) for sign in (1, -1))
    shown = trials.task_rows[0], views.level, trials.choice, trials.outcome
    if not likelihood_of:
        return _forward(*shown, *by_rule, hazard, hazard_after_error, rules, None)
    chances = np.array([*by_rule])
    share = _forward(*shown, *chances, hazard, hazard_after_error, rules, likelihood_of(chances))
    return np.array([share, 1 - share]), chances


def states(trials: Trials, learning_rate: PerTrial, width: float, **_: Any) -> dict[str, Floats]:
    return {"value": similarity.values(trials, learning_rate, width)}


PARAMETERS = (
    *similarity.PARAMETERS,
    Parameter("rule_weight", 0, 6, 1),
    Parameter("hazard", 0.0001, 0.9, 0.005, log=True),
    Parameter("hazard_after_error", 0.0001, 0.9, 0.03, log=True),
)
LEARNERS = [
    Learner(
        "hidden-rule",
        values,
        PARAMETERS,
        unsuited=too_many_pairs_or_stimuli,
        needs=("two options", "right answers", "fixed options", "features"),
        own_rule=True,
        weak_priors=True,
        by_trial=(
            *(p.name for p in PARAMETERS if p.name != "width"),
            "inverse_temperature",
            "bias",
        ),
        states=states,
        hidden_states=values,
        sees_choices=True,
    )
]
