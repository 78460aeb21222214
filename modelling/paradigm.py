"""What a paradigm declares about its learners."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from modelling.needs import has_features
from modelling.parameters import Parameter
from modelling.population import Population, Simulated
from modelling.trials import Trials
from study.design.base import Study
from study.errors import InputError, pick
from study.paradigm import offered
from study.reading.dataset import Dataset, Participant
from study.records.journal import Record
from study.registry import find_part
from study.results import Results


@dataclass(frozen=True)
class Fitting:
    """How a paradigm's trials meet a `Learner`."""

    trials_shown: Callable[[pd.DataFrame, Any], Trials]  # from a participant's rows and the study
    # From the study, a population, a cell, the person's number and a seed.
    simulate_person: Callable[[Any, Population, Any, int, int], Simulated] | None = None
    # The factors of someone's design, `condition` among them: one value each, or one a trial.
    factors: Callable[[Participant, Any], dict[str, Any]] = lambda person, study: {"condition": ""}

    @property
    def replays(self) -> bool:
        """Whether simulated people meet real people's trials, for want of a schedule."""
        return self.simulate_person is None

    def condition(self, person: Participant, study: Study) -> str:
        """Or all of them in turn, if it changed within the session."""
        conditions = np.asarray(self.factors(person, study)["condition"], object)
        return ", ".join(filter(None, pd.unique(conditions.ravel())))


@dataclass(frozen=True)
class ModelDeclaration:
    default: str  # the learner that stands in for a participant
    # From the study, a learner, any fits to draw from and any fixed parameters.
    player: Callable[[Any, Any, Results | None, Mapping[str, float]], Callable[[Record], Any]]
    fitting: Fitting | None = None


def models_of(kind: str) -> ModelDeclaration:
    return find_part(ModelDeclaration, kind)


def fitting_of(study: Study) -> Fitting:
    return offered(models_of(study.kind).fitting, study, "fit")


def with_choices(people: Sequence[Participant]) -> list[Participant]:
    return [person for person in people if person.trials["choice"].notna().any()]


def lacks_features(data: Dataset) -> bool:
    """If so, the usual learners have nothing to generalise over, and others are the default."""
    shown, people = fitting_of(data.study).trials_shown, with_choices(data.participants)
    return bool(people) and not has_features(shown(people[0].trials, data.study))


def fixed_parameters(given: Mapping[str, float], known: Sequence[Parameter]) -> dict[str, float]:
    by_name = {parameter.name: parameter for parameter in known}
    chosen = {pick(name, by_name, "--parameter"): value for name, value in given.items()}
    for name, value in chosen.items():
        if not by_name[name].low <= value <= by_name[name].high:
            raise InputError(
                f"--parameter {name}: use {by_name[name].low:g} to {by_name[name].high:g}."
            )
    return chosen
