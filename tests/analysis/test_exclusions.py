"""Nobody is left out for their accuracy unless a lab asks, and then it sees both results."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import subspace

PRIMARY = {"primary": ["r_same_all", "gain_all"]}
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def guessers():
    """People whose accuracies in the two tasks are independent, and mostly near chance."""
    few = subspace.cohort(study="quick", model="chance", participants=16).trials()
    ids = few["participant"].astype(int)
    copies = (few.assign(participant=(ids + 16 * n).map("{:03}".format)) for n in range(15))
    trials = pd.concat(copies, ignore_index=True)
    rng = np.random.default_rng(0)
    person_task = trials.groupby(["participant", "task"]).ngroup()
    right = rng.random(len(trials)) < rng.uniform(0.45, 0.62, person_task.max() + 1)[person_task]
    trials["choice"] = np.where(right, trials["outcome"], 3 - trials["outcome"])
    return trials[["participant", "task", "map", "trial", "u1", "u2", "choice", "outcome"]]


def accuracies(trials):
    right = (trials["choice"] == trials["outcome"]).groupby([trials["participant"], trials["task"]])
    maps = trials.groupby(["participant", "task"])["map"].first().str[:3].unstack()
    at_chance = (right.sum() < stats.binom.ppf(0.95, right.size(), 0.5)).unstack().all(axis=1)
    return right.mean().unstack(), maps[1] == maps[2], at_chance


def test_people_at_chance_are_named_and_kept(guessers):
    found = subspace.analyse(guessers, study="quick")
    scores, same, at_chance = accuracies(guessers)
    people = found.tables["participants"].set_index("participant")
    assert people["included"].all()
    assert at_chance.sum() > 100
    assert (people["at_chance"] == at_chance).all()
    r = found.statistics.set_index("id").loc["r_same_all"]
    assert r["value"] == pytest.approx(stats.pearsonr(*scores[same].to_numpy().T).statistic)
    assert r["n"] == same.sum()
    assert not found.statistics["id"].str.endswith("_everyone").any()
    assert f"{at_chance.sum()} were not above chance" in dict(found.texts())["write-up.txt"]


def test_a_lab_that_asks_for_the_rule_sees_its_primary_results_both_ways(guessers):
    found = subspace.analyse(guessers, study="quick", changes=PRIMARY | {"chance_percentile": 95})
    scores, same, at_chance = accuracies(guessers)
    values = found.statistics.set_index("id")["value"]
    assert values["r_same_all"] == pytest.approx(scores[same & ~at_chance].corr().iloc[0, 1])
    assert values["r_same_all_everyone"] == pytest.approx(scores[same].corr().iloc[0, 1])
    assert values["gain_all_everyone"] == pytest.approx(
        scores[2][same].mean() - scores[2][~same].mean()
    )
    assert values["r_same_all"] < values["r_same_all_everyone"] - 0.2
    assert f"left out {at_chance.sum()} participants" in next(iter(found.lead.warnings))
    text = dict(found.texts())["write-up.txt"]
    results = text.partition("\nResults\n")[2].partition("\nExploratory results\n")[0]
    assert f"r({(same & ~at_chance).sum() - 2})" in results
    assert f"r({same.sum() - 2})" in results


@pytest.mark.usefixtures("no_figures")
def test_the_first_screen_has_both_ways_for_observed_data_too(cli, guessers):
    Path("lab").mkdir()
    few = guessers[guessers["participant"] <= "024"]
    few.drop(columns="map").to_csv("lab/trials.csv", index=False)
    Path("lab/analysis.toml").write_text("chance_percentile = 80", encoding="utf-8")
    cli("report", "--data", "lab", "--study", "observed", "--out", "out", "--jobs", 1)
    table = pd.read_csv("out/statistics.csv", index_col="id")
    primary = table.index[table["primary"] == 1]
    assert set(table["n"][primary + "_everyone"]) == {24}
    assert table["n"][primary].max() < 24
    opening = Path("out/report.html").read_text(encoding="utf-8").partition("<details")[0]
    assert len(re.findall("With nobody left out for accuracy:", opening)) == len(primary) > 0
