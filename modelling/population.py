"""Where simulated people's parameters come from: saved fits, or a spread round typical values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from modelling import actor
from modelling.choice import all_parameters
from modelling.fitting.settings import FitSettings
from modelling.learner import Learner
from modelling.workers import stream
from study.design import Cell, Study
from study.errors import InputError
from study.schedule import PlannedTrial, make_schedule


@dataclass(frozen=True)
class Population:
    learner: Learner
    settings: FitSettings
    fitted: Sequence[dict[str, float]] = ()
    spread: float = actor.SPREAD

    def parameters(
        self, chance: np.random.Generator, number: int | None = None
    ) -> dict[str, float]:
        """Numbered people take the fitted sets in turn; others draw one."""
        if not self.fitted:
            return actor.draw_parameters(self.learner, chance, self.spread)
        index = int(chance.integers(len(self.fitted))) if number is None else number
        return self.fitted[index % len(self.fitted)]

    def person(
        self, study: Study, cell: Cell, number: int, seed: int
    ) -> tuple[dict[str, float], list[PlannedTrial], list[int | None]]:
        """A simulated person's parameters, and their choices on a schedule of their own."""
        name = f"{seed}/{self.learner.name}/{cell.name}/{number}"
        chance, schedule = stream(0, name), make_schedule(study, cell, name)
        parameters = self.parameters(chance, number)
        levels = study.stimuli.levels
        return (
            parameters,
            schedule,
            actor.play(self.learner, parameters, schedule, levels, self.settings, chance),
        )


def fitted_sets(fits: pd.DataFrame, learner: Learner, place: object) -> list[dict[str, float]]:
    own, names = fits[fits["model"] == learner.name], [p.name for p in all_parameters(learner)]
    if own.empty or own.reindex(columns=names).isna().any(axis=None):
        raise InputError(
            f"{place} has no fits of {learner.name} as it is now defined. "
            f"Run `subspace fit --models {learner.name}`."
        )
    return own[names].to_dict("records")
