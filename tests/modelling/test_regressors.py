import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import subspace
from modelling.regressors import regressors
from study.errors import InputError
from tests.conftest import need
from tests.subspace.test_export import validator_errors

ONE_CORE, NAN = subspace.Workers(1), np.nan


def test_two_options_by_hand():
    trials = subspace.Trials.from_features([1] * 4, [1, 1, NAN, 0], choice=[1, 0, 0, NAN])
    found = regressors(trials, np.full(4, 0.8), np.tile([0.6, 0.4], (4, 1)))
    expected = {
        "chosen_value": [0.8, 0.2, 0.2, NAN],
        "reward_prediction_error": [0.2, -0.2, NAN, NAN],
        "option1_error": [0.2, 0.2, NAN, -0.8],
        "surprise": -np.log([0.8, 0.8, NAN, 0.2]),
        "choice_surprise": -np.log([0.6, 0.4, 0.4, NAN]),
        "entropy": [stats.entropy([0.6, 0.4])] * 4,
    }
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, err_msg=name)


def test_surprise_is_of_just_what_was_shown():
    feedback = [[0, 0, 1], [0, NAN, NAN], [1, NAN, NAN], [0, 1, NAN]]
    items = [[0, 1, 2]] * 3 + [[0, 1, -1]]
    trials = subspace.Trials([1] * 4, [0] * 4, feedback, items=items)
    found = regressors(trials, np.tile([0.6, 0.4, 0.2], (4, 1)), np.full((4, 3), 1 / 3))
    np.testing.assert_allclose(found["surprise"], -np.log([0.2 / 1.2, 0.4, 0.6, 0.4]))


def bandit(**more):
    rng, n = np.random.default_rng(0), np.arange(60)
    choice = rng.integers(1, 4, 60)
    rows = {"participant": "a", "trial": n + 1, "choice": choice, "rt": 0.75}
    Path("d").mkdir(exist_ok=True)
    rows = pd.DataFrame(rows | {"reward": rng.normal(20 * choice, 5).round()} | more)
    rows.to_csv("d/trials.csv", index=False)
    return rows, subspace.fit("d", "fits", "q-learning", study="observed", workers=ONE_CORE)


def export(model="q-learning"):
    return subspace.export("bids", "d", "bids", study="observed", results="fits", model=model)


@pytest.mark.slow
def test_a_labs_bandit_gets_prediction_errors_in_points_on_each_runs_events():
    Path("d").mkdir()
    names = '[columns]\nstimulus_onset = "cue_at"\nfeedback_onset = "paid_at"\nrun = "scan"'
    Path("d/columns.toml").write_text(names, encoding="utf-8")
    onsets = np.arange(60) % 30 * 6.0
    rows, fitted = bandit(cue_at=onsets, paid_at=onsets + 3, scan=np.arange(60) // 30 + 1)
    values, errors = np.full(3, (rows["reward"].min() + rows["reward"].max()) / 2), []
    for choice, reward in rows[["choice", "reward"]].itertuples(index=False):
        errors.append(reward - values[choice - 1])
        values[choice - 1] += fitted.fits["learning_rate"][0] * errors[-1]
    np.testing.assert_allclose(fitted.predictions["reward_prediction_error"], errors, atol=1e-9)
    spread = np.sqrt(np.mean(np.square(errors)))
    np.testing.assert_allclose(
        fitted.predictions["surprise"], -stats.norm.logpdf(errors, 0, spread)
    )

    export()
    events = pd.read_csv(next(Path("bids").rglob("*run-2_events.tsv")), sep="\t")
    assert events["onset"][:4].tolist() == [0, 0.75, 3, 6]
    paid = events.dropna(subset="reward_prediction_error")
    assert {*paid["trial_type"]} == {"feedback"}
    np.testing.assert_allclose(paid["reward_prediction_error"], errors[30:], atol=1e-6)
    sidecar = json.loads(next(Path("bids").glob("*_events.json")).read_text("utf-8"))
    assert "q-learning" in sidecar["surprise"]["Description"] and {*events} <= {*sidecar}
    assert validator_errors("bids") == []

    with pytest.raises(InputError, match="among the fits"):
        export("sbl")
    rows.assign(choice=4 - rows["choice"]).to_csv("d/trials.csv", index=False)
    with pytest.raises(InputError, match="made from other data"):
        export()


@pytest.mark.parametrize(
    ("more", "reason"),
    [
        ({}, "Events need onsets"),
        ({"stimulus_onset": np.arange(60) * 6000}, "in seconds"),
        ({"stimulus_onset": np.arange(60) % 30 * 6}, "start again"),
    ],
)
def test_onsets_that_would_mislead_are_refused(more, reason):
    bandit(**more)
    with pytest.raises(InputError, match=reason):
        export()


@pytest.mark.slow
def test_a_studys_events_have_the_regressors_and_the_manuals_r_joins_them(cli):
    subspace.cohort("data/quick", "quick", "similarity", 8)
    given = "--data", "data/quick"
    cli("fit", *given, "--models", "similarity", "--jobs", 1)
    cli("export", "bids", *given, "--model", "similarity")
    assert validator_errors("results/quick/bids") == []
    events = pd.read_csv(next(Path("results").rglob("sub-002*events.tsv")), sep="\t")
    own = pd.read_csv("results/quick/predictions.csv").query("participant == 2")
    homes = {"stimulus": "entropy", "response": "choice_surprise", "feedback": "surprise"}
    for event, name in homes.items():
        expected = own[[f"onset_{event}", name]].dropna()
        np.testing.assert_allclose(events[["onset", name]].dropna(), expected, atol=1e-5)

    need(shutil.which("Rscript"), "R")
    quick = {"chains": 2, "effective_draws": 20, "r_hat": 1.5, "evidence_draws": 32}
    subspace.infer("data/quick", "results/quick", "similarity", changes=quick, workers=ONE_CORE)
    page = (Path(__file__).parents[2] / "docs/how-to/regressors.md").read_text("utf-8")
    script = "".join(re.findall(r"```r\n(.*?)```", page, re.DOTALL)).replace("menghi2021", "quick")
    Path("join.R").write_text(script + 'write.csv(joined, "joined.csv")\n', encoding="utf-8")
    subprocess.run(["Rscript", "join.R"], check=True, capture_output=True, timeout=120)
    joined = pd.read_csv("joined.csv").dropna(subset="reward_prediction_error")
    assert len(joined) > 750
    paid = joined["chosen_value"] + joined["reward_prediction_error"]
    np.testing.assert_allclose(paid, joined["correct"], atol=1e-6)
    draws = pd.read_csv("results/quick/draws.csv").groupby(["participant", "parameter"])["value"]
    people = pd.read_csv("results/quick/people.csv", index_col=["participant", "parameter"])
    assert (abs(draws.mean() - people["mean"]) / people["sd"] < 0.5).all()
