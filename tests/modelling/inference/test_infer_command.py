"""`subspace infer` as a user runs it, and its part of the report."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray
from arviz_stats.base import array_stats
from scipy import stats

import subspace
from modelling.inference import sampling
from tests.helpers import rows_of, snapshot, trial_file, write_rows
from tests.modelling.inference import calibration

QUICK = ["chains=2", "effective_draws=60", "r_hat=1.1", "evidence_draws=32", "predictions=10"]
FLAGS = [word for change in QUICK for word in ("--set", change)]


@pytest.mark.slow
def test_from_a_planted_effect_to_the_paper(cli):
    truth = calibration.with_effects(0.0) | {calibration.CONTRASTS[0]: 4.0}
    calibration.simulated(truth, np.random.default_rng(0)).to_csv("lab.csv", index=False)
    data = ["--data", "lab.csv", "--study", "observed", "--out", "out"]
    effects = [word for effect in calibration.EFFECTS for word in ("--effect", effect)]
    effects += ["--set", "same_effects=false"]
    printed = cli("infer", *data, "--model", "configural,chance", *effects, *FLAGS)
    assert "WARNING" not in printed
    group = pd.read_csv("out/group.csv")
    assert list(group)[:9] == [
        *("model", "parameter", "term", "mean", "sd", "ci_low", "ci_high", "ess", "r_hat")
    ]
    planted = group.set_index(["model", "parameter", "term"]).loc[
        "configural", *calibration.CONTRASTS[0]
    ]
    assert planted["ci_low"] > 0
    people = pd.read_csv("out/people.csv").query("parameter == 'learning_rate'")
    assert people.groupby("condition")["mean"].median().diff()["B"] > 0.1
    with xarray.open_datatree("out/posterior-configural.nc") as stored:
        draws = (
            stored["posterior"]["learning_rate"].sel(learning_rate_term="condition[B]").to_numpy()
        )
        assert stored["posterior"]["bias_people"].dims == ("chain", "draw", "participant")
    assert (draws.mean(), array_stats.rhat(draws)) == pytest.approx(
        tuple(planted[["mean", "r_hat"]])
    )

    id = "effect_configural_learning_rate_condition[B]"
    cli("report", *data, "--set", f"primary={id}")
    statistics = pd.read_csv("out/statistics.csv", index_col="id")
    assert list(statistics.index[statistics["primary"] == 1]) == [id]
    assert statistics["ci_high"][id] == pytest.approx(planted["ci_high"])
    evidence = pd.read_csv("out/evidence-people.csv").pivot(index="participant", columns="model")
    nats = -evidence["log_evidence"] / evidence["n_trials"]
    paired = stats.ttest_rel(nats["chance"], nats["configural"])
    assert statistics["t"]["evidence_behind_chance"] == pytest.approx(paired.statistic)
    assert paired.statistic > 2
    text = Path("out/write-up.txt").read_text(encoding="utf-8")
    assert "“learning rate” was higher for condition B than for A" in text
    assert "hierarchical Bayesian" in text
    for name in ("group", "people", "effects", "posterior-curves"):
        assert Path(f"out/figures/{name}-configural.pdf").exists()


def run(data, out, model="win-stay-lose-shift", changes=QUICK, **options):
    return subspace.infer(data, out, model, "bias ~ subspace", changes=changes, **options)


@pytest.mark.slow
def test_a_stopped_run_goes_on_to_the_same_numbers(cohort, monkeypatch):
    whole, calls, advance = run(cohort, "whole"), [], sampling.advance

    def stopping(*given):
        calls.append(given)
        if len(calls) in (6, 13):
            raise KeyboardInterrupt
        return advance(*given)

    monkeypatch.setattr(sampling, "advance", stopping)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            run(cohort, "cut", workers=subspace.Workers(jobs=1))
        assert not Path("cut/group.csv").exists()
    resumed = run(cohort, "cut", workers=subspace.Workers(jobs=1))
    for name in whole.results.outputs:
        assert Path("cut", name).read_bytes() == Path("whole", name).read_bytes(), name
    of_everyone = [given[4] for given in calls if all(p.power == 1 for p in given[0].people)]
    assert of_everyone.count(12) == 4  # The first two rounds were not run again.
    assert "went on from the stored chains" in resumed.notes[-1]

    stored = list(Path("cut/.chains").iterdir())  # Refits for the evidence are stored too.
    assert stored
    for file in stored:
        file.write_bytes(file.read_bytes()[:500])
    assert run(cohort, "cut").group.equals(whole.group)
    write_rows(trial_file(cohort), [row | {"choice": 1} for row in rows_of(trial_file(cohort))])
    assert not run(cohort, "cut").group.equals(whole.group)
    assert not any(file.exists() for file in stored)


@pytest.mark.slow
def test_long_chains_are_thinned_and_stay_the_same_chains(cohort, monkeypatch):
    changes = [*QUICK, "effective_draws=20000", "most_draws=512"]
    with pytest.warns(UserWarning, match="not converged"):
        full = run(cohort, None, "chance", changes).posterior().posterior["bias"]
        monkeypatch.setattr(sampling, "_MOST_KEPT", 256)
        thinned = run(cohort, None, "chance", changes).posterior().posterior["bias"]
    assert (full.shape[1], thinned.shape[1]) == (512, 128)
    assert (thinned[:, :64].to_numpy() == full[:, 3:256:4].to_numpy()).all()


@pytest.mark.slow
def test_chains_that_have_not_mixed_are_loud_and_give_the_paper_no_number(cli, cohort):
    flags = ["--data", cohort, "--out", "out"]
    printed = cli(
        "infer",
        *flags,
        "--model",
        "sbl",
        *FLAGS,
        "--set",
        "effective_draws=5000",
        "--set",
        "most_draws=20",
        "--set",
        "copies=4",
    )
    assert "only its choice rule was inferred" in printed
    assert "\nWARNING: The chains of sbl have not converged" in printed
    assert not pd.read_csv("out/group.csv")["converged"].any()
    found = subspace.analyse(cohort, "out")
    assert any("have not converged" in text for text in found.lead.warnings)
    assert (
        found.statistics.set_index("id")["value"].filter(like="group_sbl").isna().tolist()
        == [True] * 4
    )

    write_rows(trial_file(cohort), rows_of(trial_file(cohort))[:-1])
    before = snapshot(Path("out"))
    assert "Run `subspace infer` again" in cli("report", *flags, status=2)
    assert snapshot(Path("out")) == before


@pytest.mark.slow
def test_a_posterior_of_other_people_is_not_shown(cohort):
    found = run(cohort, "out", "chance")
    assert json.loads(Path("out/provenance-infer.json").read_bytes())["settings"]["left_out"] == []
    shown = subspace.analyse(cohort, inference=found)
    assert "effect_chance_bias_subspace[same]" in set(shown.statistics["id"])
    stricter = subspace.analyse(cohort, inference=found, changes="chance_percentile=99.9")
    assert any("other exclusion rules" in text for text in stricter.lead.warnings)
    assert not stricter.statistics["id"].str.contains("chance_bias").any()

    del found.results.settings["held"]  # as the first release left them
    older = subspace.analyse(cohort, inference=found)
    assert any("an earlier release" in text for text in older.lead.warnings)
    assert not older.statistics["id"].str.contains("chance_bias").any()


def test_a_learner_that_peeks_or_fails_is_named(cohort):
    peeking = subspace.Learner("peeks", lambda trials: np.nan_to_num(trials.outcome))
    with pytest.raises(subspace.InputError, match="Predict first"):
        run(cohort, None, peeking)
    with pytest.raises(subspace.InputError, match="already of one task"):
        subspace.infer(
            cohort, None, "similarity-by-task", "inverse_temperature_task1 ~ block + map"
        )
