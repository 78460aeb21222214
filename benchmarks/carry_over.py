"""The search that found the study `carry-over`, and its test on fresh seeds.

uv run python -m benchmarks.carry_over FITS screen
uv run python -m benchmarks.carry_over FITS confirm carry-over    # or menghi2021
uv run python -m benchmarks.carry_over FITS controls

FITS is the folder of `subspace fit --models attention` on Menghi, Kacar and Penny's 80.
"""

import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import product
from random import Random
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import subspace
from analysis.category.series import attention_carried
from analysis.stats.telling_apart import telling_apart
from modelling.fitting.likelihood import Likelihood
from modelling.fitting.participant import _best_for, jobs_for
from modelling.fitting.saved_fits import find_fits
from modelling.fitting.settings import FitSettings
from modelling.learners import attention, find_learner, find_learners
from modelling.learners.switching import filtered
from modelling.population import Population, Simulated, population_of
from modelling.recovery import held_out_pool, makers
from modelling.trials import Trials
from modelling.workers import seeded_rng
from study.arrays import Floats
from study.design.base import Study

WITHOUT, WITH, WEAK = "attention", "attention+carry_over=0.5", "attention+carry_over=0.25"
SCREENING, FRESH = 1, 2  # seeds
POOL, BETA = 480, "inverse_temperature"
SMALL = 8  # people, in the separate studies into which a pool is cut
ONE_CORE = subspace.Workers(jobs=1)
# Seconds: the paper's trial with a response of 1 s, a page and a rest for each task, and what an
# hour leaves after consent, instructions, practice and the debrief.
A_TRIAL, A_TASK, AVAILABLE = 4.0, 20, 55 * 60

STEPS = {"add": ([1, 1], 6.5), "sub": ([1, -1], 0.5), "left": ([1, 0], 3.5), "right": ([0, 1], 3.5)}
MAPS = {
    f"{name}{sign}": {"kind": "linear", "subspace": name, "weights": weights}
    | {"threshold": threshold, "gain": gain}
    for name, (weights, threshold) in STEPS.items()
    for sign, gain in (("_high", 5.5), ("_low", -5.5))
}
FAMILIES = {  # each subspace's two maps
    "the paper's": [("Add1", "Add2"), ("Sub1", "Sub2")],
    "2 steps": [(f"{name}_high", f"{name}_low") for name in ("add", "sub")],
    "4 steps": [(f"{name}_high", f"{name}_low") for name in STEPS],
}
REPEATS = {"never": 0.0, "at chance": None, "in runs": 0.6}  # how often a subspace comes again


def candidate(length: int, family: str, order: str) -> Study:
    """As many tasks of this length as an hour holds, in 8 random orders."""
    count, subspaces = int(AVAILABLE // (length * A_TRIAL + A_TASK)), FAMILIES[family]
    again, rng = REPEATS[order], Random(0)
    orders = []
    for _ in range(8):
        run = [rng.choice(subspaces)]
        while len(run) < count:
            stays = rng.random() < (1 / len(subspaces) if again is None else again)
            run.append(run[-1] if stays else rng.choice([s for s in subspaces if s != run[-1]]))
        orders.append([rng.choice(maps) for maps in run])
    return subspace.load_study(
        {
            "extends": "menghi2021",
            "name": "candidate",
            "breaks": {"short": 12},
            "blocks": {"per_phase": 1, "trials": length},
            "maps": MAPS,
            "map_orders": orders,
            "tasks": [{"name": "town", "options": ["sun", "rain"], "times": count}],
            "phases": [{"kind": "trials", "name": "forecast", "task": "each"}],
        }
    )


def at_true_parameters(study: Study, source: Population, rival: str) -> float:
    """dz of the log likelihood ratio. Its mean is of each trial's expectation, for less noise."""
    expected, ratios = [], []
    for make in makers(study, source, len(source.fitted), SCREENING, {}):
        parameters, trials, _ = make()
        own, other = (
            Likelihood(each, trials, source.settings, "").probabilities(
                np.array([p.to_unit(parameters[p.name]) for p in each.all_parameters])
            )[0, trials.answered]
            for each in (source.learner, find_learner(rival))
        )
        logs = np.log(own / other)
        expected.append((own * logs).sum())
        ratios.append(logs[np.arange(len(logs)), trials.response[trials.answered]].sum())
    return np.mean(expected) / np.std(ratios, ddof=1)


def screen(real: Population) -> None:
    designs = [*product((15, 25, 50, 75), ("the paper's", "4 steps"), ["at chance"])]
    designs += product((10, 35, 100, 150), ["4 steps"], ["at chance"])
    designs += [
        *product([25], ["2 steps"], REPEATS),
        *product([25], ["4 steps"], ("never", "in runs")),
    ]
    print("tasks, trials, maps, repeats: dz without carry-over, and with it")
    for design in [None, *designs]:
        study = candidate(*design) if design else subspace.load_study("menghi2021")
        found = (
            at_true_parameters(study, replace(real, learner=find_learner(true)), rival)
            for true, rival in ((WITHOUT, WITH), (WITH, WITHOUT))
        )
        print(len(study.tasks), design or "the paper's", *(f"{x:.2f}" for x in found), flush=True)


def carried(study: Study, person: Simulated, settings: FitSettings) -> float:
    """One person's score in the report's `series_attention`."""
    (job,) = jobs_for([find_learner(WITHOUT)], [(person.trials, "")], settings)
    likelihood = Likelihood(job.learner, job.trials, settings, "")
    states = pd.DataFrame(likelihood.states(_best_for(job, likelihood, job.trials.answered)))
    maps = {trial.task: study.maps[trial.map].subspace for trial in person.schedule}
    shares = states.drop(columns="value").groupby(job.trials.task).mean()
    return attention_carried(shares, pd.Series(maps))


def picks(study: Study, source: Population, pool: int, rivals: list[str], label: str) -> None:
    """How often each rival, and `attention` against it, is picked. All are really fitted."""
    people = [cache(make) for make in makers(study, source, pool, FRESH, {})]
    learners = find_learners([WITHOUT, *rivals])
    nats = held_out_pool(people, learners, source.settings, FRESH, ONE_CORE)
    scores = {rival: (nats[WITHOUT] - nats[rival]).to_numpy() for rival in rivals}
    is_carried = "carry_over" in source.learner.name
    if len(study.tasks) > 2:
        own = np.array([carried(study, person(), source.settings) for person in people])
        alarms = stats.ttest_1samp(own.reshape(-1, SMALL), 0, axis=1).pvalue < 0.05
        print(f"{label}: series_attention rings in {alarms.sum()} of {len(alarms)} small studies")
        scores["series_attention"] = own
    for test, gains in scores.items():
        sign = 1 if is_carried or test not in rivals else -1
        curve = telling_apart(sign * gains, 2000, 2000, seeded_rng(FRESH, label, test), 0.05)
        at_80 = curve.set_index("participants").loc[80]
        print(f"{study.name}, {label}, {test}:", at_80.round(4).to_dict(), flush=True)


def confirm(real: Population, name: str) -> None:
    for true, rivals in ((WITHOUT, [WITH, WEAK]), (WITH, [WITH]), (WEAK, [WITH, WEAK])):
        source = replace(real, learner=find_learner(true))
        picks(subspace.load_study(name), source, POOL, rivals, f"made by {true}")


def by_task(real: Population, names: list[str], factors: Callable[[int], Floats]) -> Population:
    """With these parameters multiplied, in each task, by each numbered person's factors."""
    fitted = [
        own
        | {
            f"{name}_task{task}": min(own[name] * x, 1 if name == "learning_rate" else np.inf)
            for name, (task, x) in product(names, enumerate(factors(number), 1))
        }
        for number, own in enumerate(real.fitted)
    ]
    learner = find_learner("+".join([WITHOUT, *(f"{name}~task" for name in names)]))
    return replace(real, learner=learner, fitted=fitted)


def with_a_favourite(
    trials: Trials, inverse_temperature: float, bias: float, lapse: float, **own: Any
) -> Floats:
    """Half of all draws go to one state, which the digits of a person's parameters pick."""
    model = attention._model(trials, inverse_temperature, bias, lapse, **own)[0]
    favourite = model.chances[int(1e6 * own["repeat"]) % len(model.chances)]
    states = np.vstack([model.chances, *[favourite] * len(model.chances)])
    return filtered(model._replace(chances=states)).p_option1


def controls(real: Population) -> None:
    """Nobody here carries anything over."""
    study = subspace.load_study("carry-over")
    tasks = np.arange(len(study.tasks))
    growth = np.geomspace(2**-0.5, 2, len(tasks))
    kinds = {
        "faster later": by_task(real, ["learning_rate", BETA], lambda _: growth),
        "switching off": by_task(
            real, [BETA, "habit_weight"], lambda n: 1.0 * (abs(tasks - 1 - n % 8) > 1)
        ),
        # These leave a projection soon after errors, and so find the right one in each task.
        "seekers": replace(real, learner=find_learner(f"{WITHOUT}+after_error=20+hazard=0.02")),
        "favourites": replace(real, learner=replace(real.learner, values=with_a_favourite)),
        # These attend to the whole stimulus in every task.
        "habit": Population(find_learner("habit"), real.settings),
    }
    for label, source in kinds.items():
        picks(study, source, POOL if label == "habit" else POOL // 3, [WITH], label)


def main() -> None:
    folder, step, *study = sys.argv[1:]
    real = population_of(find_learner(WITHOUT), find_fits(folder))
    steps: dict[str, Any] = {"screen": screen, "confirm": confirm, "controls": controls}
    steps[step](real, *study)
    print(f"{time.process_time():.0f} processor seconds")


if __name__ == "__main__":
    main()
