"""A lab's own contrasts, against statsmodels, pingouin and scipy."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pingouin
import pytest
from scipy import stats
from statsmodels.stats.anova import AnovaRM
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestIndPower

import subspace
from analysis.paradigm import PowerRequest, analyses_of
from analysis.stats.simple import weighted_tests
from benchmarks.null_people import Null, drawing
from study.paradigm import rules_for
from tests.analysis.expected_statistics import _anova

SIZES = {"ax": 6, "ay": 9, "bx": 7, "by": 12, "cx": 5, "cy": 8}
TESTS = {
    "one": {"test": "site"},
    "three": {"test": "condition", "measure": "rt"},
    "between": {"test": "condition * site"},
    "two_by_two": {"test": "condition * site", "where": {"condition": ["b", "a"], "load": 3}},
    "within": {"test": "cue * load", "measure": "sure"},
    "mixed": {"test": "site * load"},
    "gains": {"test": "site * cue", "where": {"load": [1, 2]}},
    "all": {"test": "condition * site * load"},
    "guessing": {"where": {"cue": "old"}},
}


@pytest.fixture(scope="module")
def trials():
    rng, groups = np.random.default_rng(0), np.repeat([*SIZES], [*SIZES.values()])
    rows = [
        (f"p{person}", *group, order + 1, cue, load)
        for person, group in enumerate(groups)
        for order, (_, cue, load) in enumerate(product(range(8), ("new", "old"), (1, 2, 3)))
    ]
    table = pd.DataFrame(rows, columns=["participant", "condition", "site", "order", "cue", "load"])
    count, at_x = len(table), table["site"] == "x"
    table["u1"] = table["outcome"] = rng.integers(1, 3, count)
    right = rng.random(count) < 0.55 + 0.08 * table["load"] * at_x + 0.1 * (table["cue"] == "old")
    choice = table["outcome"].where(right, 3 - table["outcome"])
    sure = rng.integers(1, 6, count)
    return table.assign(choice=choice, rt=rng.lognormal(size=count), sure=sure, correct=right * 1)


def reported(data, contrasts, **rules):
    study = "observed" if isinstance(data, pd.DataFrame) else None
    return subspace.analyse(data, study=study, changes={"contrasts": contrasts, **rules})


@pytest.mark.parametrize("tests", ["classical", "robust"])
@pytest.mark.slow
def test_any_interaction_agrees_with_other_libraries(trials, tests):
    found = reported(trials, TESTS, tests=tests).statistics.set_index("id")
    people, classical = (
        trials.groupby("participant")[["condition", "site"]].first(),
        tests != "robust",
    )

    def check(name, **wanted):
        assert found.loc[name, [*wanted]].to_dict() == pytest.approx(wanted, rel=1e-6), name

    def anova(name, scores, factors, term, within=None):
        row = _anova(scores, people, factors, classical, within)[term]
        check(name, **{key: row[key] for key in ("value", "df1", "df2", "p", "effect_size")})

    def t_test(name, scores):
        a, b = (scores[people["site"] == site] for site in "xy")
        test = stats.ttest_ind(a, b, equal_var=classical)
        check(name, value=a.mean() - b.mean(), t=test.statistic, df1=test.df, p=test.pvalue)
        check(
            name, ci_low=test.confidence_interval().low, effect_size=pingouin.compute_effsize(a, b)
        )

    each, by_load = (
        trials.groupby("participant"),
        trials.pivot_table("correct", "participant", "load"),
    )
    t_test("one", each["correct"].mean())
    by_cue = trials[trials["load"] < 3].pivot_table("correct", "participant", "cue")
    t_test("gains", by_cue["new"] - by_cue["old"])
    check("gains_x_old", value=by_cue["old"][people["site"] == "x"].mean(), n=18)
    anova("three", each["rt"].median(), ["condition"], "condition")
    anova("between", each["correct"].mean(), ["condition", "site"], "condition_site")
    anova("mixed", by_load, ["site"], "load_site", "load")
    anova("all", by_load, ["condition", "site"], "load_condition_site", "load")
    two = by_load[3][people["condition"] != "c"]
    row = _anova(two, people, ["condition", "site"], classical)["condition_site"]
    means = two.groupby([people["condition"], people["site"]]).mean()
    check("two_by_two", p=row["p"], df1=row["df2"], value=means @ [-1, 1, 1, -1])
    repeated = AnovaRM(trials, "sure", "participant", ["cue", "load"], aggregate_func="mean").fit()
    check("within", value=repeated.anova_table["F Value"]["cue:load"])
    old = trials[trials["cue"] == "old"].groupby("participant")["correct"].mean()
    check("guessing", value=old.mean() - 0.5, t=stats.ttest_1samp(old, 0.5).statistic)
    primary = found[found["primary"] == 1]
    assert [*primary.index] == [*TESTS]
    corrected = multipletests(primary["p_corrected"].fillna(primary["p"]), method="holm")[1]
    assert [*primary["p_holm"]] == pytest.approx(corrected) and found["p_holm"].count() == len(
        TESTS
    )

    data = subspace.read_data(trials, "observed")
    rules = rules_for(data.study, None, {"contrasts": TESTS, "tests": tests})
    request = PowerRequest(data.study, rules, data, None, None, 0, 0, subspace.Workers(1))
    for own in analyses_of("observed").power(request).contrasts[: len(TESTS)]:
        p = found.loc[own.id, ["p_corrected", "p"]].dropna().iloc[0]
        assert own.tested(own.scores[None])[1][0] == pytest.approx(p)
        assert own.with_effect(0).tested(own.with_effect(0).scores[None])[1][0] > 0.9999
        assert own.with_effect(0).with_effect(0.2).effect == pytest.approx(0.2)


def test_it_is_drawn_and_written_up_with_only_the_tests_that_were_used(trials):
    report = reported(trials, {name: TESTS[name] for name in ("gains", "one")})
    assert report.lead.picture.name == "contrast-gains" and report.figure("contrast-gains").axes
    text = dict(report.texts())["write-up.txt"]
    assert "(x − y) × (new − old)" in text and "Holm's p" in text and "Levene" not in text
    assert "site (x, y; between people) and cue (new, old; within people)" in text


@pytest.mark.parametrize(
    ("contrast", "message"),
    [
        ({"test": "conditon"}, "Did you mean condition"),
        ({"test": "site + cue"}, "join its factors with"),
        ({"test": "site", "where": {"cue": "neww"}}, "Did you mean new"),
        ({"test": "site", "measure": "cue"}, "no number"),
        ({"measure": "rt"}, "only accuracy"),
        ({"test": "rt"}, "over the limit"),
    ],
)
def test_a_slip_is_named(trials, contrast, message):
    with pytest.raises(subspace.InputError, match=message):
        reported(trials[trials["order"] < 13], {"mine": contrast})


@pytest.mark.parametrize(
    ("contrast", "message"),
    [
        ('test = "arms * subspace"', "contrasts.mine.test: 'arms' is unknown. Did you mean arm"),
        ('test = "arm"\nwhere = { task = 3 }', "Use any of: 1, 2"),
        ('test = "arm"\nwhere = { arm = "warned" }', "nothing to compare"),
        ('test = "arm"\nmeasure = "confidence"', "measure: 'confidence' is unknown"),
    ],
)
def test_a_slip_in_a_study_file_is_refused_before_anyone_is_tested(contrast, message):
    Path("s.toml").write_text(f'extends = "retest"\n[contrasts.mine]\n{contrast}', encoding="utf-8")
    with pytest.raises(subspace.InputError, match=message):
        subspace.load_study("s.toml")


@pytest.mark.slow
def test_a_designs_own_contrasts_can_be_written_as_a_labs():
    data = drawing("retest")(np.random.default_rng(0), Null("", learning=True))
    same = {
        "gain_all": {"test": "subspace", "where": {"task": 2}},
        "F_interaction_all": {"test": "task * subspace"},  # without the retest
        "accuracy_task1_warned_unwarned": {"test": "arm", "where": {"task": 1}},
        "rt_subspace": {"test": "subspace", "where": {"task": 2}, "measure": "rt"},
    }
    found = reported(data, same).statistics.set_index("id")["p"]
    assert [*found[[*same]]] == pytest.approx([found[f"{id}_usual"] for id in same])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("design", "contrast", "same"),
    [
        ("curriculum", {"test": "correct", "measure": "confidence"}, "confidence_right_wrong"),
        ("weather", {"test": "phase", "measure": "mood.calm"}, "mood.calm_after_before"),
    ],
)
def test_confidence_and_a_surveys_item_are_measures(design, contrast, same):
    data = drawing(design)(np.random.default_rng(0), Null("", learning=True))
    found = reported(data, {"mine": contrast}).statistics.set_index("id")["p"]
    assert found["mine"] == pytest.approx(found[same])
    changes = {"contrasts.mine": contrast}
    table = subspace.power(study=data.study, changes=changes, pool=20, sizes=40, replications=200)
    assert table["test"][0] == "mine" and 0.4 < table["detectable_effect"][0] < 0.5


@pytest.mark.slow
def test_the_power_of_an_interaction_is_that_of_theory():
    own = {"contrasts.warning": {"test": "arm * subspace", "where": {"task": 2}}}
    study = subspace.load_study("retest", own | {"blocks.per_phase": 1, "blocks.trials": 25})
    first = subspace.power(study=study, smallest_effect="d=1", sizes=120, pool=40).iloc[0]
    # A difference of differences has twice the standard error of one between the same people.
    assert first["test"] == "warning"
    assert first["power"] == pytest.approx(TTestIndPower().power(0.5, 60, 0.05), abs=0.03)


@pytest.mark.parametrize("spreads", [(1, 1, 1, 1), (2, 1, 1, 1)])
def test_an_interaction_with_a_cell_of_three_is_neither_rash_nor_blind(spreads):
    """Welch's df rings in 7% with the second spreads, and Hsu's finds under a third of these."""
    rng, sizes, weights = np.random.default_rng(0), (3, 6, 8, 16), np.array([1, -1, -1, 1])
    groups = [rng.normal(0, sd, (20_000, n)) for n, sd in zip(sizes, spreads, strict=True)]
    gap, error, df = weighted_tests(groups, weights)
    effect, critical = 3 * np.sqrt((np.square(spreads) / sizes).sum()), stats.t.ppf(0.975, df)
    assert (abs(gap) > critical * error).mean() < 0.05
    assert (gap + effect > critical * error).mean() > 0.45
