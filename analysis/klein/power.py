"""The contrasts of a Klein study, in a data set's people or in a learner's."""

from functools import partial

import numpy as np
import pandas as pd

from analysis.paradigm import PowerRequest
from analysis.sections.own_power import of_simulated, with_own_contrasts
from analysis.stats.contrasts import Contrast, Difference, against
from analysis.stats.power import NORMAL, Plan
from analysis.stats.variables import Variables
from modelling.klein.learners import KLEIN_LEARNERS
from modelling.klein.paradigm import LAPSE, play
from modelling.workers import seeded_rng
from study.errors import InputError, pick
from study.klein.design import KleinStudy
from study.klein.scoring import Scores, score_klein, score_rows

_FEWEST = 4


def power_plan(request: PowerRequest) -> Plan:
    study, data, theirs = request.study, request.data, Plan([], "", "")
    if data:
        included = [each for each in score_klein(data, request.rules) if not each.exclusion]
        people = [(each.instances, each.transfer, each.questions) for each in included]
        as_read = partial(Variables.as_read, data, [each.participant.id for each in included])
        contrasts = with_own_contrasts(_contrasts(study, people), study, request.rules, as_read)
        theirs = request.resampling(contrasts, len(people))
        if request.model is None:
            return theirs
    if request.model is None:  # A few people show which scores the design gives.
        played = [_simulate(study, "ideal", number, request.seed) for number in range(20)]
        return Plan(_of_played(request, played), NORMAL, "")
    name = str(getattr(request.model, "name", request.model))
    name = pick(name, KLEIN_LEARNERS, "--model")
    pieces = [(study, name, number, request.seed) for number in range(request.pool)]
    played = list(request.workers.map(f"Simulating {name}", _simulate, pieces))
    basis = (
        f"Studies are drawn from {len(played):,} people simulated in {study.name} by {name}, who "
        f"all answer at random on {LAPSE.typical:.0%} of trials."
    )
    return Plan(_of_played(request, played), basis, f"model {name}", theirs.humans, theirs.whose)


def _of_played(request: PowerRequest, played: list[pd.DataFrame]) -> list[Contrast]:
    study = request.study
    usual = _contrasts(study, [score_rows(rows, study) for rows in played])
    trials = partial(pd.concat, played, ignore_index=True)
    return with_own_contrasts(
        usual, study, request.rules, lambda: of_simulated(study, trials(), request.seed)
    )


def _simulate(study: KleinStudy, name: str, number: int, seed: int) -> pd.DataFrame:
    rng = seeded_rng(seed, "power", number)
    played = list(play(name, LAPSE.typical, study, f"{seed}/{number}", [], rng))
    correct = [int(asked.options[place - 1] == asked.answer) for asked, place in played]
    return pd.DataFrame([asked for asked, _ in played]).assign(participant=number, correct=correct)


def _contrasts(study: KleinStudy, people: list[Scores]) -> list[Contrast]:
    first, last = study.learning_instances[0], study.learning_instances[-1]
    rows = [
        {
            "transfer_gain": transfer - instances[first]["deducible"],
            "transfer_over_chance": transfer - 1 / len(study.group.states),
            "errors_saved": instances[first]["errors"] - instances[last]["errors"],
            "trials_saved": instances[first]["trials"] - instances[last]["trials"],
            "end_minus_start": questions["end"] - questions["start"],
        }
        for instances, transfer, questions in people
    ]
    titles = {
        "transfer_gain": ("Deducible items better after instance 1", "accuracy"),
        "transfer_over_chance": ("Deducible items above guessing", "accuracy"),
        "errors_saved": ("Fewer errors in the last instance", "errors"),
        "trials_saved": ("Fewer trials in the last instance", "trials"),
        "end_minus_start": ("End states easier than start states", "accuracy"),
    }
    contrasts: list[Contrast] = [
        Difference(id, titles[id][0], against(own.dropna().to_numpy()), None, True, titles[id][1])
        for id, own in pd.DataFrame(rows, dtype=float).items()
        if own.count() >= _FEWEST and (first != last or np.any(own.dropna()))
    ]
    if not contrasts:
        raise InputError(
            f"Power needs {_FEWEST} included participants or more, and a study with a second "
            "instance."
        )
    return contrasts
