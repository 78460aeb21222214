"""`power` with two learners, and the two studies that follow up the paper."""

from collections import Counter
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.power import TTestPower

import subspace
from analysis.category.method import design_text
from analysis.category.series import attention_carried, series_effects
from analysis.stats.telling_apart import telling_apart
from modelling import recovery
from modelling.learners import find_learners
from modelling.population import rival_populations
from study.errors import InputError
from study.results import read_results
from subspace.work.remaking import arguments_of

ONE_CORE = subspace.Workers(jobs=1)
PAIR = ["attention", "attention+carry_over=0.5"]


@pytest.mark.slow
def test_power_is_that_of_a_t_test_and_its_interval_covers_the_truth():
    rng, true = np.random.default_rng(0), TTestPower().power(0.3, 60, 0.05)
    scores = stats.norm.ppf((np.arange(2000) + 0.5) / 2000) + 0.3
    curve = telling_apart(scores, 200, 4000, rng, 0.05).set_index("participants")
    assert curve.loc[60, "power"] == pytest.approx(true, abs=0.025)
    wanted = TTestPower().solve_power(0.3, alpha=0.05, power=0.9)
    assert curve.loc[60, "participants_for_90"] == pytest.approx(wanted, rel=0.06)
    null = telling_apart(scores - 0.3, 60, 4000, rng, 0.05).iloc[-1]
    assert null[["power", "wrong"]].tolist() == pytest.approx([0.025, 0.025], abs=0.008)
    assert np.isnan(null["participants_for_80"])

    # A small pool is far less sure than its replications alone would say.
    pools = rng.normal(0.3, 1, (40, 100))
    found = pd.DataFrame(telling_apart(each, 60, 400, rng, 0.05).iloc[-1] for each in pools)
    assert ((found["ci_low"] < true) & (true < found["ci_high"])).mean() >= 0.85
    assert (abs(found["power"] - true) < 0.05).mean() < 0.5


def test_the_pool_has_the_scores_of_whole_fits():
    study, learners = subspace.load_study("quick"), find_learners("configural,similarity")
    sources = rival_populations(learners, None)
    whole = recovery.recover(study, sources, 3, 5, ONE_CORE, None, {})
    whole = whole[whole["generator"] == "configural"]
    people = recovery.makers(study, sources[0], 3, 5, {})
    nats = recovery.held_out_pool(people, learners, sources[0].settings, 5, ONE_CORE)
    assert nats.to_numpy().ravel() == pytest.approx(-whole["cv_log_likelihood"] / whole["n_trials"])


def test_two_learners_from_the_command_line(cli):
    flags = ["--study", "quick", "--pool", 20, "--sizes", "8,40", "--jobs", 1, "--out", "out"]
    cli("power", "--models", "chance,elemental", *flags)
    table = pd.read_csv("out/power.csv").set_index(["generator", "participants"])
    assert table.loc[("elemental", 40), "power"] > 0.9 and (table["gain"] > 0).all()
    assert Path("out/figures/power.png").is_file()
    in_a_bundle = " ".join(arguments_of(read_results(Path("out"), "power"), [], "quick", {}))
    assert in_a_bundle.startswith("power --study quick --models chance,elemental --replications")


@pytest.mark.parametrize(
    ("given", "cure"),
    [
        ({"model": "chance,elemental,configural"}, "one learner, or two"),
        ({"model": ["chance", "chance"]}, "two different learners"),
        ({"model": "chance,elemental", "smallest_effect": 0.05}, "Remove `smallest_effect`"),
    ],
)
def test_what_cannot_be_told_apart_is_refused(given, cure):
    with pytest.raises(InputError, match=cure):
        subspace.power(study="quick", **given)


def test_shorthands_are_written_out():
    study = subspace.load_study("carry-over")
    assert [task.name for task in study.tasks] == [f"town {n}" for n in range(1, 11)]
    assert [(p.name, p.task) for p in study.phases[3:7]] == [
        *(("arrival-1", 1), ("town-1", 1), ("arrival-2", 2), ("town-2", 2))
    ]
    assert [cell.name for cell in study.cells] == [f"{order}-short" for order in "ABCD"]
    assert type(study).model_validate(study.model_dump(mode="json")) == study
    assert not study.untrue_wording()
    with pytest.raises(InputError, match="times as a number from 1 to 100"):
        subspace.load_study("carry-over", {"tasks": [study.tasks[0].model_dump() | {"times": 0}]})
    with pytest.raises(InputError, match="two different learners"):
        subspace.load_study("carry-over", "models=attention")


def test_carry_over_repeats_a_subspace_no_more_than_chance_would():
    study = subspace.load_study("carry-over")
    orders = [[study.maps[name].subspace for name in order] for order in study.map_orders]
    assert all(len({*place}) == 4 for place in zip(*orders, strict=True))
    changes = Counter(pair for order in orders for pair in pairwise(order))
    assert len(changes) == 16 and {changes[name, name] for name in orders[0]} == {2}
    assert all(a != b for order in study.map_orders for a, b in pairwise(order))


def test_practice_and_easy_subspaces_do_not_pass_for_a_gain():
    study, rng, people = subspace.load_study("carry-over"), np.random.default_rng(0), []
    for order in study.map_orders:
        names = pd.Series([study.maps[name].subspace for name in order])
        own = pd.DataFrame(
            {"task": range(1, 11), "subspace": names, "same": names == names.shift()}
        )
        ease = names.map({"add": 0.0, "sub": 0.1, "left": 0.25, "right": 0.2})
        own = own.assign(accuracy=0.5 + ease + 0.05 * np.log2(own["task"]))[1:]
        assert series_effects(own).tolist() == pytest.approx([0, 0.05], abs=1e-9)
        people.append(own.assign(accuracy=rng.random(9)))
    fitted = smf.ols("accuracy ~ same + np.log2(task) + subspace", people[0]).fit().params
    wanted = fitted[["same[T.True]", "np.log2(task)"]]
    assert series_effects(people[0]).tolist() == pytest.approx(wanted.tolist())
    assert np.isnan(series_effects(people[0].assign(same=False))["same"])


def test_an_easier_direction_of_the_maps_does_not_pass_for_a_gain():
    study, gains = subspace.load_study("carry-over"), []
    for order in study.map_orders:
        maps = pd.DataFrame([study.maps[name].model_dump() for name in order], range(1, 11))
        maps["same"] = maps["subspace"] == maps["subspace"].shift()
        own = maps.assign(task=maps.index, accuracy=1.0 * (maps["gain"] > 0))[1:]
        gains.append(series_effects(own)["same"])
    assert abs(np.mean(gains)) < 0.05


def test_attention_counts_as_carried_only_if_successive_tasks_are_the_more_alike():
    subspaces = pd.Series([*"abbcadcd"], range(1, 9))

    def carried(*states):
        names = pd.Categorical(states, ["u1", "u2", "whole", "nothing"])
        return attention_carried(pd.get_dummies(names).set_axis(subspaces.index), subspaces)

    assert carried(*["u1"] * 4, *["u2"] * 4) > 0 > carried(*["u1", "u2"] * 4)
    assert carried(*["u1"] * 8) == pytest.approx(0, abs=1e-9)
    assert carried(*["whole"] * 4, *["nothing"] * 4) == 0
    one = pd.DataFrame({"u1": 1, "u2": 0, "whole": 0, "nothing": 0}, [1])
    assert np.isnan(attention_carried(one, subspaces))


def likeness_slope(states, subspaces):
    """Of one person, by a regression over every pair of their tasks."""
    shares = states.groupby("task")[["u1 + u2", "u1 - u2", "u1", "u2"]].mean()
    pairs = pd.DataFrame(
        (4 * np.cov(shares.loc[[a, b]], ddof=0)[0, 1], b == a + 1, subspaces[a] == subspaces[b])
        for a, b in combinations(shares.index, 2)
    ).set_axis(["likeness", "successive", "same"], axis=1)
    return smf.ols("likeness ~ successive + same", pairs).fit().params["successive[T.True]"]


@pytest.mark.slow
def test_carry_over_from_cohort_to_report():
    study = subspace.load_study("carry-over", {"blocks.trials": 20})
    data = subspace.cohort(study=study, model=PAIR[1], participants=4)
    before = subspace.analyse(data).statistics.set_index("id")
    assert np.isnan(before.loc["model_comparison", "value"])
    assert np.isfinite(before.loc["series_gain", "p"]) and "gain_all" not in before.index

    fitted = subspace.fit(data, changes={"yardstick": False, "starts": 1}, workers=ONE_CORE)
    nats = (-fitted.fits["cv_log_likelihood"] / fitted.fits["n_trials"]).groupby(
        fitted.fits["model"]
    )
    test = stats.ttest_rel(*(nats.get_group(name).to_numpy() for name in PAIR[::-1]))
    subspace.report(data, "out", results=fitted, workers=ONE_CORE)
    row = pd.read_csv("out/statistics.csv").set_index("id").loc["model_comparison"]
    assert row[["t", "p"]].tolist() == pytest.approx([test.statistic, test.pvalue], rel=1e-4)
    states = fitted.results.table("states.csv").query("model == 'attention'")
    maps = data.trials().groupby(["participant", "task"])["map"].first().str[:-2]
    slopes = [likeness_slope(own, maps[id]) for id, own in states.groupby("participant")]
    row = pd.read_csv("out/statistics.csv").set_index("id").loc["series_attention"]
    wanted = [np.mean(slopes), stats.ttest_1samp(slopes, 0).pvalue, 1]
    assert row[["value", "p", "primary"]].tolist() == pytest.approx(wanted, rel=1e-3)
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert page.index("series-attention") < page.index("reward-maps") < page.index("model-comp")

    # A learner that was not fitted borrows the people of the one that differs in a fixed value.
    rivals = find_learners([PAIR[0], "attention+carry_over=0.25"])
    own, borrowed = rival_populations(rivals, fitted.results)
    assert borrowed.learner == rivals[1] and borrowed.fitted == own.fitted
    with pytest.raises(InputError, match="has no fits of habit"):
        subspace.power(model="attention,habit", results=fitted)


def test_forewarned_from_cohort_to_report():
    study = subspace.load_study("forewarned", {"blocks.per_phase": 1, "blocks.trials": 25})
    warned, unwarned = ([p.name for p in study.phases_in(arm)] for arm in study.arms)
    assert warned.index("warning") < warned.index("coin") < warned.index("retest")
    assert [name.removeprefix("no-") for name in unwarned] == warned
    data = subspace.cohort(study=study, model="similarity", participants=24)
    found = subspace.analyse(data, changes={"tests": "classical", "rt_floor": 0})
    trials = data.trials().query("task == 2")
    people = trials.groupby(["participant", "condition"], as_index=False)["correct"].mean()
    people["warned"] = ~people["condition"].str.endswith("unwarned")
    people["same"] = people["condition"].str[:3] == people["condition"].str[5:8]
    wanted = smf.ols("correct ~ warned * same", people).fit().pvalues.iloc[-1]
    row = found.statistics.set_index("id").loc["warning"]
    assert row["p"] == pytest.approx(wanted) and row["primary"]
    assert "trials, then the instructions “warning”, then 1 block of 25 coin" in design_text(study)
