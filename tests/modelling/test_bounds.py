import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from PIL import Image
from scipy import stats
from statsmodels.miscmodels.ordinal_model import OrderedModel

import subspace
from analysis.category.strategies import association
from benchmarks import bounds_search
from modelling.bounds.equations import CONJUNCTION, KINDS, LINEAR, QUADRATIC, SINGLE, chances
from modelling.bounds.shapes import Choices
from study.errors import InputError
from tests.conftest import real_data

pytestmark = pytest.mark.slow  # The first to run compiles the search.
ONE_CORE = subspace.Workers(1)


def fit(rows, models="bounds", **changes):
    changes = {"yardstick": False} | changes
    return subspace.fit(rows, models=models, study="observed", changes=changes, workers=ONE_CORE)


def table(x, choice, outcome=None, **more):
    features = {f"u{n + 1}": column for n, column in enumerate(x.T)}
    outcome = choice if outcome is None else outcome
    rows = {
        "participant": "a",
        "trial": np.arange(len(x)) + 1,
        "choice": choice,
        "outcome": outcome,
    }
    return pd.DataFrame(rows | features | more)


@pytest.mark.parametrize("kind", KINDS)
def test_brute_force_finds_nothing_better(kind):
    rng = np.random.default_rng(1)
    for _ in range(3):
        data = bounds_search.person(rng, 50)
        assert bounds_search.ours(kind, data) > bounds_search.brute_force(kind, data) - 0.02


def test_a_bound_is_never_worse_than_one_within_it():
    rng = np.random.default_rng(2)
    for _ in range(8):
        x = rng.integers(0, 5, (30, 3)) / 4
        data = Choices(x, (rng.random(30) < rng.random() * x[:, 1]).astype(int), (0, 1), 2, 0.02)
        single, both, linear, quadratic = (bounds_search.ours(kind, data) for kind in KINDS)
        assert min(both - single, linear - single, quadratic - linear) > -0.02


@pytest.mark.parametrize(("kind", "options"), [(LINEAR, 2), (LINEAR, 4), (SINGLE, 4)])
def test_with_no_lapses_the_bounds_are_the_textbook_regressions(kind, options):
    rng = np.random.default_rng(3)
    x = rng.random((1200, 3))
    cuts = [0.6] if options == 2 else [0.3, 0.6, 0.9]
    chosen = np.digitize(x @ [0.2, 1, 0] + rng.normal(0, 0.3, 1200), cuts)
    if kind == SINGLE:
        theirs = OrderedModel(chosen, x[:, 1], distr="probit").fit(method="bfgs", disp=0)
    else:
        theirs = (sm.Probit if options == 2 else sm.MNLogit)(chosen, sm.add_constant(x)).fit(disp=0)
    data = Choices(x, chosen, tuple(range(options)), options, 1e-9)
    assert bounds_search.ours(kind, data) == pytest.approx(theirs.llf, abs=0.01)


def test_a_conjunction_is_two_noisy_judgements():
    named = {"feature1": 1, "feature2": 3, "criterion1": 0.4, "criterion2": 0.7, "noise": 0.2}
    named |= {"low_low": 2, "low_high": 3, "high_low": 2, "high_high": 1}
    seen = np.random.default_rng(0).normal([0.5, 0.6], 0.2, (200_000, 2)) > [0.4, 0.7]
    expected = [seen.all(axis=1).mean(), 1 - seen[:, 1].mean(), (seen[:, 1] & ~seen[:, 0]).mean()]
    found = chances(CONJUNCTION, np.array([[0.5, 0, 0.6]]), 3, named)[0]
    assert found == pytest.approx(expected, abs=0.005)


def test_four_categories_are_told_apart():
    rng = np.random.default_rng(4)
    x = rng.random((200, 2))
    a, b = (x - 0.5 + rng.normal(0, 0.05, x.shape)).T
    made = {
        SINGLE: np.array([3, 1, 4, 2])[np.digitize(b, [-0.25, 0, 0.25])],
        CONJUNCTION: 1 + (a > 0) + 2 * (b > 0),
        LINEAR: 1 + (a > b) + 2 * (a > -b),
        QUADRATIC: 1 + (np.hypot(a, b) > 0.35) + 2 * (a > 0),
    }
    Path("d").mkdir()
    rows = pd.concat(table(x, own, made[LINEAR], participant=kind) for kind, own in made.items())
    rows.to_csv("d/trials.csv", index=False)
    Path("d/analysis.toml").write_text('feedback_shows = "answer"', encoding="utf-8")
    fitted = fit("d", bounds_by="task")
    best = fitted.bounds.query("best == 1")
    assert best["model"].tolist() == best["participant"].tolist()
    whole = fitted.fits.merge(fitted.bounds, on=["participant", "model"]).query("model != 'chance'")
    assert whole["bic_x"].tolist() == pytest.approx(whole["bic_y"].tolist())
    subspace.report("d", "out", study="observed", results=fitted, workers=ONE_CORE)
    rule = pd.read_csv("out/best-bounds.csv", index_col="participant")["rule"][SINGLE]
    cuts = [float(each.removeprefix("u2 at ")) for each in rule.split(", ")]
    assert cuts == pytest.approx([0.25, 0.5, 0.75], abs=0.04)


def test_stretches_follow_blocks_sessions_or_a_count_from_the_end():
    rng, n = np.random.default_rng(5), np.arange(400)
    x = rng.random((400, 2))
    choice = 1 + (np.where(n < 200, x[:, 0], x[:, 1]) > 0.5)
    rows = table(x, choice, task=np.where(n < 320, n % 2, 2), block=n // 40, session=1 + (n >= 200))

    def spans(by, task):
        found = fit(rows, SINGLE, bounds_by=by).bounds.query("best == 1")
        return found[found["task"] == task][["first_row", "last_row", "n_trials"]].values.tolist()

    assert spans("block", 0) == [[1, 199, 100], [201, 319, 60]]
    assert spans(112, 1) == [[2, 96, 48], [98, 208, 56], [210, 320, 56]]
    assert spans(50, 2) == [[321, 350, 30], [351, 400, 50]]
    by_session = fit(rows, SINGLE, bounds_by="session").bounds.query("best == 1 and task == 1")
    assert by_session["feature"].tolist() == [1, 2]


def test_what_bounds_cannot_do_is_refused_with_the_reason():
    x = np.random.default_rng(6).random((60, 1))
    rows = table(x, 1 + (x[:, 0] > 0.5))
    assert "bound-linear was skipped, because it weighs two features" in "".join(fit(rows).notes)
    for wrong, reason in [
        (lambda: fit(rows, "bound-single+habit"), "takes no changes"),
        (lambda: fit(rows, bounds_by="day"), "use block, session"),
        (lambda: fit(rows, group_prior=True), "scatter round one mean"),
        (lambda: subspace.infer(rows, model=SINGLE, study="observed"), "scatter round one mean"),
    ]:
        with pytest.raises(InputError, match=reason):
            wrong()


def gaussian_study():
    """One map needs the first feature, and the other both."""
    rng, first = np.random.default_rng(7), np.arange(100) % 2
    across, along = rng.normal(np.where(first, 9, -9), 4), rng.normal(0, 18, 100)
    u1, u2 = 50 + (across + along) / 2**0.5, 50 + (across - along) / 2**0.5
    Image.new("RGB", (8, 8)).save("x.png")
    stimuli = {"name": [f"s{n}" for n in range(100)], "image": "x.png", "u1": u1, "u2": u2}
    pd.DataFrame(stimuli | {"p_rule": 1 * (u1 > 50), "p_both": first}).to_csv("s.csv", index=False)
    Path("gaussian.toml").write_text(
        """extends = "menghi2021"
        map_orders = [["rule"], ["both"]]
        tasks = [{ name = "kinds", options = ["A", "B"] }]
        breaks = { short = 12 }
        stimuli = { table = "s.csv" }
        blocks = { per_phase = 2, trials = 100 }
        phases = [{ kind = "trials", name = "learning", task = 1 }]""",
        encoding="utf-8",
    )
    return "gaussian.toml"


@pytest.mark.usefixtures("no_figures")
def test_simulated_people_who_use_one_feature_or_both_are_sorted_and_reported():
    study = gaussian_study()
    for model in (SINGLE, LINEAR):
        subspace.cohort("d", study, model, 6)
    changes = {"yardstick": False, "bounds_by": "task"}
    fitted = subspace.fit("d", "out", "bounds", changes=changes, workers=ONE_CORE)
    best = fitted.bounds.query("best == 1")["model"]
    assert (best == [SINGLE] * 6 + [LINEAR] * 6).sum() >= 11
    subspace.report("d", "out", workers=ONE_CORE)
    people = pd.read_csv("out/best-bounds.csv")
    counts = pd.crosstab(people["condition"], people["strategy"])
    found = pd.read_csv("out/statistics.csv", index_col="id").loc["strategy_or_noise_condition"]
    assert found["value"] == pytest.approx(stats.chi2_contingency(counts, False).statistic)
    assert "The mix of strategies and noise" in Path("out/write-up.txt").read_text("utf-8")
    assert "Decision bounds" in Path("out/participants/sub-001.html").read_text("utf-8")

    again = subspace.cohort(None, study, SINGLE, 1, results="out", parameters={"feature": 2})
    assert again.participants[0].session.source["parameters"]["feature_task1"] == 2
    recovered = subspace.recover(None, [SINGLE, LINEAR], None, 6, study=study, workers=ONE_CORE)
    assert recovered.confusion.query("generator == best")["share"].mean() > 0.7
    Path("d/analysis.toml").write_text("rt_floor = 0.9", encoding="utf-8")
    subspace.report("d", "out", workers=ONE_CORE)
    assert "since the bounds were fitted" in Path("out/report.html").read_text("utf-8")


def test_the_shuffled_p_is_fishers_exact_one_where_groups_are_equal():
    groups, classes = pd.Series([0] * 10 + [1] * 10), pd.Series([*"aaaaaaabbb", *"aabbbbbbbb"])
    found, counts = association(groups, classes), [[7, 3], [2, 8]]
    assert found.p == pytest.approx(stats.fisher_exact(counts).pvalue, abs=0.006)
    assert found.effect_size == pytest.approx(stats.contingency.association(counts))


def test_no_bound_fits_crossleys_people_worse_than_the_authors_own():
    """Our lapses cost up to 0.01 nats a choice that theirs do not."""
    more = real_data("SUBSPACE_OTHER_LABS") / "more"
    shutil.copytree(Path(__file__).parents[2] / "docs/examples/crossley_switching", "d")
    rows = pd.read_csv(more / "crossley_switching.csv").query("participant <= 8 and trial > 448")
    rows.to_csv("d/trials.csv", index=False)
    ours = fit("d", [SINGLE, CONJUNCTION, LINEAR], bounds_by=112).bounds.astype(
        {"participant": int}
    )
    theirs = pd.read_csv(more / "crossley_switching_bounds.csv").rename(columns={"cue": "task"})
    kinds = {"uni": SINGLE, "gcc": CONJUNCTION, "glc": LINEAR}
    theirs["model"] = theirs["best_model"].str[:3].map(kinds)
    both = ours.merge(theirs, on=["participant", "task", "model"])
    assert len(both) == 16 and (-both["log_likelihood"] < both["nll"] + 1).all()
