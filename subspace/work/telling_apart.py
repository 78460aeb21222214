"""`power` with two learners."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.page.report import write_section
from analysis.sections.telling_apart import apart_basis, apart_section
from analysis.stats.telling_apart import telling_apart
from modelling.fitting.saved_fits import checksums_of
from modelling.learner import Learner, suited
from modelling.learners import find_learner
from modelling.own_files import files_record
from modelling.paradigm import models_of
from modelling.population import Population, rival_populations
from modelling.recovery import held_out_pool, makers
from modelling.replaying import in_order_of_fits, trials_to_replay
from modelling.workers import Workers, seeded_rng
from study.design.base import Study
from study.errors import InputError
from study.paradigm import offered
from study.reading.dataset import Dataset
from study.result_folders import optional_folder
from study.results import Results


class Contest(NamedTuple):
    study: Study
    learners: list[Learner]
    fits: Results | None
    data: Dataset | None
    pool: int
    seed: int
    workers: Workers


def tell_apart(
    out: str | Path | None, contest: Contest, sizes: list[int], replications: int, alpha: float
) -> pd.DataFrame:
    study, learners, fits, data, pool, seed, workers = contest
    names = [learner.name for learner in learners]
    if names[0] == names[1]:
        raise InputError(f"--model: both are {names[0]}. Give two different learners.")
    replays = offered(models_of(study.kind).fitting, study, "power --models").replays
    if data and not (fits or replays):
        raise InputError(
            f"To simulate people like those of {data.path}, their fits are needed. Run `subspace "
            f"fit --data {data.path} --models {','.join(names)}` first."
        )
    populations = rival_populations(learners, fits)
    real = trials_to_replay(study, fits, data) if replays else {}
    # One that borrows the other's people meets the trials that those were fitted to.
    replayed = {name: in_order_of_fits(real, fits, name) for name in names if real}
    replayed = {name: own or max(replayed.values(), key=len) for name, own in replayed.items()}
    people = [makers(study, source, pool, seed, replayed) for source in populations]
    guessing = Population(find_learner("chance"), populations[0].settings)
    if not (examples := [*real.values()]):
        guessed = makers(study, guessing, 1, 0, {})[0]().trials
        examples = [guessed.replacing(rt=np.ones(len(guessed)))]  # A model of RTs makes its own.
    if skipped := suited(learners, examples)[1]:
        raise InputError(f"--model: {skipped[0]}. Choose another learner.")
    sampled = {"pool": pool, "replications": replications, "alpha": alpha}
    settings = sampled | {"sizes": sizes, "models": names, "files": files_record(out, learners)}
    settings |= {"fitting": populations[0].settings.model_dump()}
    settings |= {"study": study.model_dump(mode="json")}
    inputs = checksums_of(fits) | (data.checksums if data else {})
    who = data.identities if data else fits.people if fits else {}
    record = Results("power", settings, seed, inputs, people=who)
    with optional_folder(out, record, ("power.csv", "power.html")) as folder:
        found = []
        for source, made, true, rival in zip(populations, people, names, names[::-1], strict=True):
            label = f"Simulating and fitting people made by {true}"
            nats = held_out_pool(made, learners, source.settings, seed, workers, label)
            gains, rng = (nats[rival] - nats[true]).to_numpy(), seeded_rng(seed, "studies", true)
            curve = telling_apart(gains, max(sizes), replications, rng, alpha)
            found.append(pd.DataFrame({"generator": true, "rival": rival, **curve, **sampled}))
        curves = pd.concat(found, ignore_index=True)
        table = curves[curves["participants"].isin(sizes)].reset_index(drop=True)
        whose = "parameters near the typical ones. Real people differ more: give --results"
        if fits:
            whose = f"the parameters fitted to {min(len(populations[0].fitted), pool)} participants"
        table.attrs["basis"] = apart_basis(table, study.name, whose)
        write_section(apart_section(table, curves), folder, "power.html")
    return table
