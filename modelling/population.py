"""Where simulated people's parameters come from: saved fits, or a spread round typical values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import scipy

from modelling.bounds.model import Bound
from modelling.fitting.settings import FitSettings, fit_settings
from modelling.learner import Learner
from modelling.parameters import columns_of, estimates_among
from modelling.responding import respond
from modelling.trials import Trials
from modelling.workers import seeded_rng
from study.design.settings import Changes, validate
from study.errors import InputError
from study.results import Results

SPREAD = 0.25  # between simulated people: the SD of the logit of a parameter's share of its range


class Simulated(NamedTuple):
    parameters: dict[str, float]
    trials: Trials  # with their responses
    schedule: Sequence[Any] = ()


@dataclass(frozen=True)
class Population:
    learner: Learner
    settings: FitSettings
    fitted: Sequence[dict[str, float]] = ()
    spread: float = SPREAD

    def parameters(
        self, rng: np.random.Generator, number: int | None = None, trials: Trials | None = None
    ) -> dict[str, float]:
        """Numbered people take the fitted sets in turn; others draw one.

        Given their trials, a parameter that varies has a value for each of their tasks or phases.
        """
        if isinstance(self.learner, Bound) and trials:
            turn = int(rng.integers(2**31)) if number is None else number
            theirs = self.fitted[turn % len(self.fitted)] if self.fitted else {}
            return self.learner.drawn(trials, rng, self.spread, theirs)
        learner = self.learner.on([trials]) if trials else self.learner
        if not self.fitted:
            return {
                p.name: p.from_unit(_moved(p.to_unit(p.typical), rng.normal(0, self.spread)))
                for p in learner.all_parameters
            }
        index = int(rng.integers(len(self.fitted))) if number is None else number
        own = dict(self.fitted[index % len(self.fitted)])
        for each in learner.varies if trials else ():
            # In a task or phase that the fitted person never had, they are their average self.
            theirs = {name: own.pop(name) for name in [*own] if name.startswith(each.prefix)}
            own |= {name: theirs.get(name, fmean(theirs.values())) for name in each.names}
        return own

    def replay(self, trials: Trials, number: int, seed: int) -> Simulated:
        """A numbered person on a real person's trials, who misses those that it cannot explain."""
        rng = seeded_rng(seed, "replay", self.learner.name, number)
        parameters = self.parameters(rng, number, trials)
        missed = ~self.learner.rule.scored(trials)
        played = respond(self.learner, parameters, trials, self.settings, rng, missed)
        return Simulated(parameters, played)


def rival_populations(learners: Sequence[Learner], fits: Results | None) -> list[Population]:
    """One that was not fitted takes the people of one that differs only in what it holds fixed."""

    def form(learner: Learner) -> object:
        return learner.values, [p.name for p in learner.all_parameters]

    fitted = [each for each in learners if not fits or each.name in fits.settings["models"]]
    found = []
    for own in learners:
        alike = [each for each in fitted if form(each) == form(own)]
        source = alike[0] if alike and own not in fitted else own
        found.append(replace(population_of(source, fits), learner=own))
    return found


def _moved(share: float, logits: float) -> float:
    return scipy.special.expit(scipy.special.logit(share) + logits)


def population_of(learner: Learner, fits: Results | None, changes: Changes = ()) -> Population:
    if not fits:
        return Population(learner, fit_settings(changes))
    # The fits' own files may be intact, while the name now finds a learner in another folder.
    source = fits.settings["models"].get(learner.name, learner.source)
    then = {f["checksum"] for f in fits.settings.get("files", ()) if f["learner"] == learner.name}
    if source != learner.source or then - {*learner.checksums}:
        raise InputError(
            f"{learner.name} has changed since it was fitted. Run `subspace fit` again."
        )
    table, names = fits.table("fits.csv"), [p.name for p in learner.all_parameters]
    included = table[~table["participant"].isin(fits.settings["left_out"])]
    table = included if len(included) else table
    own = table.loc[table["model"] == learner.name, estimates_among(table)]
    own = own.dropna(axis=1, how="all")
    columns = [columns_of(name, learner.varies, own.columns) for name in names]
    if isinstance(learner, Bound):  # Which parameters it has depends on the data.
        columns = [list(own.columns)]
    if learner.adapt:  # Some data have no use for one of its parameters.
        columns = [each for each in columns if each]
    if own.empty or not all(own[each].notna().any(axis=1).all() for each in columns):
        raise InputError(
            f"{fits.place} has no fits of {learner.name} as it is now defined. "
            f"Run `subspace fit --models {learner.name}`."
        )
    settings = validate(FitSettings, fits.settings["fitting"], fits.place, changes)
    rows = own[[column for each in columns for column in each]].iterrows()
    return Population(learner, settings, [row.dropna().to_dict() for _, row in rows])
