"""What a learner may need of the data. Each check gives the reason that it is not met, or ""."""

from collections.abc import Callable, Sequence

from modelling.trials import Trials

Check = Callable[[Sequence[Trials]], str]


def is_paired(trials: Trials) -> bool:
    """Whether every trial offers just two options, so that one number says which is preferred."""
    return trials.options_kind.paired


def has_items(trials: Trials) -> bool:
    """Whether anything is ever on offer in a place other than its own."""
    return trials.options_kind.moving


def is_plain(trials: Trials) -> bool:
    """Whether `trials.outcome` says all there is to learn: which of two fixed options was right."""
    return trials.options_kind.plain


def has_features(trials: Trials) -> bool:
    return max(trials.space.levels) > 1 or 0 in trials.space.levels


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
