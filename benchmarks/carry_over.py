"""The search that found the study `carry-over`, and its test on fresh seeds.

uv run python -m benchmarks.carry_over FITS screen
uv run python -m benchmarks.carry_over FITS confirm carry-over    # or menghi2021
uv run python -m benchmarks.carry_over FITS controls
uv run python -m benchmarks.carry_over FITS accuracy

FITS is the folder of `subspace fit --models attention` on Menghi, Kacar and Penny's 80.
"""

import sys
import time
from dataclasses import replace
from itertools import product
from random import Random
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import subspace
from analysis.category.series import series_effects
from analysis.stats.telling_apart import telling_apart
from modelling.fitting.likelihood import Likelihood
from modelling.fitting.saved_fits import find_fits
from modelling.learners import find_learner, find_learners
from modelling.population import Population, population_of
from modelling.recovery import held_out_pool, makers
from modelling.workers import seeded_rng
from study.design.base import Study

WITHOUT, WITH, WEAK = "attention", "attention+carry_over=0.5", "attention+carry_over=0.25"
SCREENING, FRESH = 1, 2  # seeds
POOL, BETA = 480, "inverse_temperature"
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


def picks(study: Study, source: Population, pool: int, rivals: list[str], label: str) -> None:
    """How often each rival, and `attention` against it, is picked. All are really fitted."""
    people, learners = makers(study, source, pool, FRESH, {}), find_learners([WITHOUT, *rivals])
    nats = held_out_pool(people, learners, source.settings, FRESH, ONE_CORE)
    for rival in rivals:
        sign = 1 if "carry_over" in source.learner.name else -1
        gains = sign * (nats[WITHOUT] - nats[rival]).to_numpy()
        curve = telling_apart(gains, 2000, 2000, seeded_rng(FRESH, label, rival), 0.05)
        at_80 = curve.set_index("participants").loc[80]
        print(f"{study.name}, {label}, against {rival}:", at_80.round(4).to_dict(), flush=True)


def confirm(real: Population, name: str) -> None:
    for true, rivals in ((WITHOUT, [WITH, WEAK]), (WITH, [WITH]), (WEAK, [WITH, WEAK])):
        source = replace(real, learner=find_learner(true))
        picks(subspace.load_study(name), source, POOL, rivals, f"made by {true}")


def faster_later(real: Population, tasks: int) -> Population:
    growth = dict(enumerate(np.geomspace(2**-0.5, 2, tasks), 1))
    fitted = [
        own
        | {f"learning_rate_task{n}": min(own["learning_rate"] * x, 1) for n, x in growth.items()}
        | {f"{BETA}_task{n}": own[BETA] * x for n, x in growth.items()}
        for own in real.fitted
    ]
    by_task = find_learner(f"{WITHOUT}+learning_rate~task+{BETA}~task")
    return replace(real, learner=by_task, fitted=fitted)


def gain_in_accuracy(real: Population) -> None:
    """The false alarms of the report's `series_gain`, in separate studies of 8 who learn faster."""
    study, gains = subspace.load_study("carry-over"), []
    for make in makers(study, faster_later(real, len(study.tasks)), 2 * POOL, FRESH, {}):
        _, trials, schedule = make()
        rows = pd.DataFrame(schedule)
        rows["accuracy"] = rows["outcome"] == trials.response + 1
        tasks = rows[trials.answered].groupby(["task", "map"], as_index=False)["accuracy"].mean()
        names = tasks["map"].map(lambda name: study.maps[name].subspace)
        tasks = tasks.assign(subspace=names, same=names == names.shift())
        gains.append(series_effects(tasks[1:])["same"])
    alarms = stats.ttest_1samp(np.reshape(gains, (-1, 8)), 0, axis=1).pvalue < 0.05
    print(f"{alarms.sum()} of {len(alarms)}; mean {np.mean(gains):.4f}, SE {stats.sem(gains):.4f}")


def controls(real: Population) -> None:
    """Nobody here carries anything over, so `wrong` is the rate of false alarms."""
    study, pool = subspace.load_study("carry-over"), POOL // 3
    picks(study, faster_later(real, len(study.tasks)), pool, [WITH], "faster later")

    # These leave a projection soon after errors, and so find the right one in each task.
    seeking = find_learner(f"{WITHOUT}+after_error=20+hazard=0.02")
    for design in (study, candidate(75, "2 steps", "in runs")):
        picks(design, replace(real, learner=seeking), pool, [WITH], "seekers")

    # These attend to the whole stimulus in every task.
    picks(study, Population(find_learner("habit"), real.settings), pool, [WITH], "one way always")


def main() -> None:
    folder, step, *study = sys.argv[1:]
    real = population_of(find_learner(WITHOUT), find_fits(folder))
    steps: dict[str, Any] = {"screen": screen, "confirm": confirm, "controls": controls}
    steps["accuracy"] = gain_in_accuracy
    steps[step](real, *study)
    print(f"{time.process_time():.0f} processor seconds")


if __name__ == "__main__":
    main()
