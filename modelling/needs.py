"""What a learner may need of the data. Each check gives the reason that it is not met, or ""."""

from collections.abc import Callable, Sequence

import numpy as np

from modelling.trials import Trials

Check = Callable[[Sequence[Trials]], str]


def is_paired(trials: Trials) -> bool:
    """Whether every trial offers just two options, so that one number says which is preferred."""
    return trials.derived(_is_paired)


def has_items(trials: Trials) -> bool:
    """Whether anything is ever on offer in a place other than its own."""
    return trials.derived(_has_items)


def is_plain(trials: Trials) -> bool:
    """Whether `trials.outcome` says all there is to learn: which of two fixed options was right."""
    return trials.derived(_is_plain)


def has_features(trials: Trials) -> bool:
    return max(trials.space.levels) > 1 or 0 in trials.space.levels


def _is_paired(trials: Trials) -> bool:
    return trials.options == 2 and bool(trials.offered.all())


def _has_items(trials: Trials) -> bool:
    return bool((trials.offered & (trials.items != np.arange(trials.options))).any())


def _is_plain(trials: Trials) -> bool:
    return is_paired(trials) and not trials.reward_range and not has_items(trials)


def two_options(everyone: Sequence[Trials]) -> str:
    if all(map(is_paired, everyone)):
        return ""
    most = max(trials.options for trials in everyone)
    found = f"there are {most}" if most > 2 else "some trials offer only one"
    return f"it chooses between two options, and {found}"


def right_answers(everyone: Sequence[Trials]) -> str:
    if any(trials.reward_range for trials in everyone):
        return "it learns which answer is right, and the feedback is a reward"
    return ""


def features(everyone: Sequence[Trials]) -> str:
    if all(map(has_features, everyone)):
        return ""
    return "it learns from the features of the stimuli, and these have none that vary"


def fixed_options(everyone: Sequence[Trials]) -> str:
    if any(map(has_items, everyone)):
        return "it learns which key to press, and the items change places"
    return ""


NEEDS: dict[str, Check] = {
    "two options": two_options,
    "right answers": right_answers,
    "features": features,
    "fixed options": fixed_options,
}
