"""Where simulated people's parameters come from: saved fits, or a spread round typical values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from modelling.choice import all_parameters
from modelling.choosing import SPREAD, choose, draw_parameters
from modelling.fitting.settings import FitSettings, fit_settings
from modelling.learner import Learner, Trials
from study.arrays import Floats
from study.design.settings import Changes, validate
from study.errors import InputError
from study.results import Results


@dataclass(frozen=True)
class Population:
    learner: Learner
    settings: FitSettings
    fitted: Sequence[dict[str, float]] = ()
    spread: float = SPREAD

    def parameters(self, rng: np.random.Generator, number: int | None = None) -> dict[str, float]:
        """Numbered people take the fitted sets in turn; others draw one."""
        if not self.fitted:
            return draw_parameters(self.learner, rng, self.spread)
        index = int(rng.integers(len(self.fitted))) if number is None else number
        return self.fitted[index % len(self.fitted)]

    def replay(
        self, trials: Trials, rng: np.random.Generator, number: int | None = None
    ) -> tuple[dict[str, float], Trials, Floats]:
        """A simulated person on a real person's trials, who misses the same ones.

        Returns their parameters, the trials with their choices, and those choices as 1, 2 or NaN.
        """
        parameters = self.parameters(rng, number)
        made = choose(self.learner, parameters, trials, self.settings, rng)
        made[np.isnan(trials.choice)] = np.nan
        return parameters, trials._replace(choice=2 - made), made


def population_of(learner: Learner, fits: Results | None, changes: Changes = ()) -> Population:
    if not fits:
        return Population(learner, fit_settings(changes))
    if fits.settings["models"].get(learner.name, learner.source) != learner.source:
        raise InputError(
            f"{learner.name} has changed since it was fitted. Run `subspace fit` again."
        )
    table, names = fits.table("fits.csv"), [p.name for p in all_parameters(learner)]
    included = table[~table["participant"].isin(fits.settings["left_out"])]
    table = included if len(included) else table
    own = table[table["model"] == learner.name].reindex(columns=names)
    if own.empty or own.isna().any(axis=None):
        raise InputError(
            f"{fits.place} has no fits of {learner.name} as it is now defined. "
            f"Run `subspace fit --models {learner.name}`."
        )
    settings = validate(FitSettings, fits.settings["fitting"], fits.place, changes)
    return Population(learner, settings, own.to_dict("records"))
