"""How learners meet a category study. With no design, they replay people's own trials."""

from typing import Any

from modelling.category.playing import player, simulate_person
from modelling.category.shown import trials_shown
from modelling.paradigm import Fitting, ModelDeclaration
from study.category.design import CategoryStudy
from study.category.observed_design import ObservedStudy
from study.category.options import REWARDS
from study.category.scoring import condition_of
from study.reading.dataset import Participant


def factors(person: Participant, study: CategoryStudy) -> dict[str, Any]:
    """`subspace` says whether all of someone's maps share one, and `first_map` is as met."""
    condition, maps = condition_of(person), list(person.maps.values())
    cell = next((c for c in study.cells if c.name.casefold() == condition.casefold()), None)
    return {
        "condition": condition,
        "subspace": study.relation(maps) if len(maps) > 1 else "",
        "first_map": maps[0] if maps else "",
        "arm": cell.arm if cell else "",
        "keys": "swapped" if cell and cell.swapped_keys else "usual",
        "first_task": f"task {cell.first_task}" if cell else "",
        "breaks": f"{cell.break_seconds:g} s" if cell else "",
    } | {name: person.trials[name] for name in ("task", "map", "phase", "block")}


def own_columns(person: Participant, study: ObservedStudy) -> dict[str, Any]:
    """Any column that is not of the single trial itself."""
    of_trial = ["participant", "choice", "outcome", "correct", "rt", "trial", "order", "origin"]
    of_trial += ["watched", "choice_watched", "reward", *REWARDS, "feedback_shown"]
    of_trial += study.feature_columns
    return dict(person.trials.drop(columns=of_trial, errors="ignore").items())


MODELS = ModelDeclaration("sbl", player, Fitting(trials_shown, simulate_person, factors))
OBSERVED = ModelDeclaration("similarity", player, Fitting(trials_shown, factors=own_columns))
