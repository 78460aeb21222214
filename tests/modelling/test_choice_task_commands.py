"""The commands, on a lab's file of four options with no features."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import subspace
from modelling.fitting.participant import Job, fit_participant
from modelling.fitting.settings import fit_settings
from modelling.learners import find_learner
from tests.modelling.choice_tasks import played, task
from tests.subspace.test_manual import examples

ONE_CORE = {"workers": subspace.Workers(jobs=1)}
SHORT = {"chains": 2, "effective_draws": 50, "r_hat": 1.1, "predictions": 10, "evidence_draws": 32}
TRUTH = {"learning_rate": 0.3, "inverse_temperature": 6}


@pytest.fixture(params=["rewards", "right-or-wrong"])
def data(request):
    tables = []
    for person in range(10):
        trials = task(request.param, 200, person, features=False)
        trials = played("q-learning", trials, 100 + person, **TRUTH)
        columns = {"task": trials.task, "stimulus": trials.names, "choice": trials.response + 1}
        columns |= {"outcome": trials.names, "options": trials.offered.sum(axis=1)}
        if trials.reward_range:
            columns["reward"] = trials.feedback[np.arange(200), trials.response]
        tables.append(pd.DataFrame({"participant": person + 1, "order": range(1, 201), **columns}))
    Path("data").mkdir()
    pd.concat(tables).to_csv("data/trials.csv", index=False)
    if request.param == "right-or-wrong":
        Path("data/analysis.toml").write_text('feedback_shows = "right-or-wrong"', encoding="utf-8")
    return subspace.read_data("data", "observed")


@pytest.mark.slow
def test_the_default_learners_are_fitted_and_recovered(data):
    fitted = subspace.fit(data, changes="group_prior=true", **ONE_CORE)
    assert fitted.comparison["model"].tolist() == ["q-learning", "chance"]
    assert f"guessing is {np.log(12) / 2:.3f}" in repr(fitted)
    own = fitted.fits.query("model == 'q-learning'")
    assert own[[*TRUTH]].median().to_dict() == pytest.approx(TRUTH, rel=0.25)
    assert (own["learning_rate_se"] > 0).all()
    assert fitted.comparison["yardstick_nats"].between(*fitted.comparison["cv_nats"]).all()
    found = subspace.recover(data=data, study="observed", participants=6, **ONE_CORE)
    rows = found.recovery.query("model == 'q-learning' and parameter == 'bias'")
    assert rows["r"].item() > 0.9


@pytest.mark.slow
def test_the_default_posterior_holds_the_truth(data):
    found = subspace.infer(data, changes=SHORT, **ONE_CORE)
    people = found.people.groupby("parameter")["mean"].median()
    assert people[[*TRUTH]].to_dict() == pytest.approx(TRUTH, rel=0.25)


@pytest.mark.slow
def test_the_manuals_learner_of_items_is_played_and_fitted_with_a_habit():
    Path("learners").mkdir()
    code = next(x for x in examples("how-to/own-learner.md", "python") if '"mean"' in x)
    Path("learners/mean.py").write_text(code, encoding="utf-8")
    trials = played("mean+habit", task("rewards", 120, features=False), inverse_temperature=10)
    fits = [
        fit_participant(Job(find_learner(name), trials, fit_settings(), "1"))
        for name in ("mean+habit", "chance")
    ]
    assert fits[0].cv_log_likelihood > fits[1].cv_log_likelihood
