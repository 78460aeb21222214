"""Stimuli from parameters: Gaussian categories, lines, and more than two features."""

from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import subspace
from modelling.category.shown import trials_planned, trials_shown
from study.category.geometry import stimulus_parts
from study.category.schedule import make_schedule
from study.errors import InputError
from study.scenes.grating import Grating
from tests.helpers import command

ONE_CORE = subspace.Workers(jobs=1)
THREE_PIES = {
    "extends": "quick",
    "map_orders": [[f"Band{a}", f"Step{b}"] for a, b in product(("Sum", "Odd"), repeat=2)],
    "breaks": {"short": 0},
    "stimuli": {"count": 3},
    "maps": {
        f"{kind}{name}": {"kind": kind.lower(), "subspace": name.lower(), "axes": [axis]}
        | {"intercept": intercept, "gain": 4, "centre": 3}
        for name, axis in (("Sum", [1, 1, 1]), ("Odd", [1, 1, -2]))
        for kind, intercept in (("Band", 4), ("Step", 1))
    },
}


def gratings(categories=None, **changes):
    if categories:
        own = {"kind": "gaussian", "categories": categories}
        changes |= {"map_orders": [["Own"]], "maps": {"Own": own}, "contrasts": {}, "primary": []}
    return subspace.load_study({"extends": "gratings"} | changes)


def planned(study, cell=0, who="001"):
    return pd.DataFrame(make_schedule(study, study.cells[cell], who))


def test_each_block_has_the_stated_moments_and_each_person_their_own_stimuli():
    study = gratings()
    trials, other = planned(study, 1), planned(study, 1, "002")
    assert trials.equals(planned(study, 1)) and not {*trials["features"]} & {*other["features"]}
    # Sessions resume by their schedule, so this may never change.
    assert trials.loc[0, ["u1", "u2", "outcome"]].tolist() == [2.092, 37.57, 2]
    for (_, option), own in trials.groupby(["block", "outcome"]):
        stated, x = study.maps["Integration"].categories[option - 1], own[["u1", "u2"]]
        assert len(own) == 40 and x.mean().tolist() == pytest.approx(stated.mean, rel=1e-4)
        assert x.std().tolist() == pytest.approx(stated.sd, rel=1e-3)
        assert x.corr().iloc[0, 1] == pytest.approx(0.835, abs=1e-3)


def test_samples_stay_in_range_and_are_normal():
    trials = planned(gratings(blocks={"per_phase": 40, "trials": 200}))
    assert trials["u2"].between(0, 90, inclusive="neither").all() and trials["u2"].max() > 85
    assert stats.kstest(trials["u2"], "norm", (45, 13.5)).pvalue > 0.01


def test_best_accuracies_have_their_closed_forms():
    for own in gratings().maps_used.values():
        first, second = own.categories
        gap, sd = np.subtract(first.mean, second.mean), np.array(first.sd)
        covariance = np.outer(sd, sd) * [[1, first.correlation], [first.correlation, 1]]
        distances = [np.sqrt(gap @ np.linalg.solve(covariance, gap)), *abs(gap / sd)]
        found = [own.best_accuracy(0), own.best_by(0, 0), own.best_by(1, 0)]
        assert found == pytest.approx(stats.norm.cdf(np.divide(distances, 2)), abs=2e-4)


def test_unlike_categories_that_share_an_option_against_brute_force():
    categories = [
        {"mean": [1.6, 35], "sd": [0.3, 6], "correlation": -0.5, "option": 2, "frequency": 2},
        {"mean": [2.0, 45], "sd": [0.1, 14], "option": 1},
        {"mean": [2.3, 55], "sd": [0.2, 9], "correlation": 0.7, "option": 2},
    ]
    study = gratings(categories)
    own, cell = study.maps["Own"], 3 / 400 * 90 / 400
    mesh = np.dstack(np.meshgrid(np.linspace(0.5, 3.5, 401), np.linspace(0, 90, 401)))
    joint = np.zeros((2, 401, 401))
    for each in own.categories:
        covariance = np.outer(each.sd, each.sd) * [[1, each.correlation], [each.correlation, 1]]
        density = stats.multivariate_normal(each.mean, covariance).pdf(mesh)
        joint[each.option - 1] += density * cell * each.frequency / 4
    expected = [x.max(axis=0).sum() for x in (joint, joint.sum(axis=1), joint.sum(axis=2))]
    found = [own.best_accuracy(0), own.best_by(0, 0), own.best_by(1, 0)]
    assert found == pytest.approx(expected, abs=5e-4)
    assert own.probabilities(mesh[200]) == pytest.approx((joint[0] / joint.sum(0))[200], abs=1e-8)
    assert Counter(planned(study)["outcome"]) == {1: 120, 2: 360}


def test_reversals_and_orders_keep_each_sample_with_its_answer():
    def sorting(**own):
        phase = {"kind": "trials", "name": "sorting", "task": 1} | own
        return planned(gratings(phases=[phase]))

    plain, reversed_, easy = sorting(), sorting(reversals=[80]), sorting(order="easy-to-hard")
    assert (reversed_["outcome"] != plain["outcome"]).tolist() == [False] * 80 + [True] * 400
    assert (easy["p_option1"] - 0.5).abs().diff().max() < 2e-9
    pairs = [sorted(zip(each["features"], each["outcome"], strict=True)) for each in (plain, easy)]
    assert pairs[0] == pairs[1]


def test_lines_from_a_list_and_from_levels_go_to_a_report():
    Path("list.csv").write_text("u1,u2,outcome\n1.234,10.5,2\n3,20,\n", encoding="utf-8")
    phase = {"kind": "trials", "task": 1}
    study = gratings(
        stimuli={"shape": "line", "length": [0.5, 3.5], "levels": 3},
        blocks={"per_phase": 2, "trials": 20},
        phases=[
            phase | {"name": "learning"},
            phase | {"name": "listed", "trial_list": "list.csv"},
            phase | {"name": "grid", "only": [["any", 45]], "blocks": 1, "feedback": False},
        ],
    )
    subspace.cohort("d", study, "chance", 4)
    rows = subspace.read_data("d").participants[0].trials
    assert rows.loc[40:41, ["u1", "u2", "outcome"]].to_numpy().tolist() == [
        [1.234, 10.5, 2],
        [3, 20, 2],
    ]
    assert {*zip(rows["u1"][42:], rows["u2"][42:], strict=True)} == {(0.5, 45), (2, 45), (3.5, 45)}
    (line,) = stimulus_parts(study.stimuli, study.colours)((3, 30))
    assert np.diff(line.vertices, axis=0)[0] == pytest.approx([3 * 0.75**0.5, 1.5])
    subspace.report("d", "out", workers=ONE_CORE)
    assert "a line, 3 pixels thick" in Path("out/report.html").read_text("utf-8")


@pytest.mark.parametrize("gamma", [1, 2.2])
def test_the_light_of_a_grating_has_its_contrast(gamma):
    grating = Grating("deg", 4, 1, 0, 0.6, 0, 0, gamma, "#808080")
    light = np.array(grating.image(50))[:, 100, 0] ** float(gamma)
    assert np.ptp(light) / (light.max() + light.min()) == pytest.approx(0.6, abs=0.01)
    assert light.mean() == pytest.approx(128**gamma, rel=0.005)


def test_maps_of_three_features_against_their_equations():
    common = {"subspace": "a", "gain": 0.7}
    maps = {
        "Q": {"kind": "quadratic", "intercept": 1, "squares": -1, "product": 0.5, "centre": 3},
        "L": {"kind": "linear", "weights": [1, 2, -1], "threshold": 6},
        "B": {"kind": "band", "axes": [[1, 1, 0], [1, 1, 1]], "intercept": 2, "centre": [3, 3, 2]},
        "S": {"kind": "step", "axes": [[-1, 2, 2]], "intercept": 0, "centre": 3},
    }
    table = np.random.default_rng(0).random((5, 5, 5))
    maps = {name: own | common for name, own in maps.items()}
    maps["T"] = {"kind": "table", "table": table.tolist()}
    orders = [[name, name] for name in maps]
    study = subspace.load_study(THREE_PIES | {"maps": maps, "map_orders": orders})
    x, y, z = (points := study.stimuli.points).T - 3
    expected = {
        "Q": 1 + 0.7 * (0.5 * (x * y + x * z + y * z) - x**2 - y**2 - z**2),
        "L": 0.7 * (x + 2 * y - z),
        "B": 2 - 0.7 * ((x + y) ** 2 / 2 + (z + 1) ** 2),
        "S": 0.7 * (2 * y + 2 * z - x) / 3,
    }
    for name, log_odds in expected.items():
        assert study.maps[name].log_odds(points) == pytest.approx(log_odds)
    assert study.chances("T")[:, 0].tolist() == table.ravel().tolist()
    # Every way of answering by the third pie alone.
    rules = product((False, True), repeat=5)
    best = max(np.where(rule, table, 1 - table).mean() for rule in rules)
    assert study.maps["T"].best_by(2, points) == pytest.approx(best)


@pytest.mark.slow
def test_three_pies_with_subspaces_go_from_cohort_to_report():
    study = subspace.load_study(THREE_PIES)
    subspace.cohort("d", study, "similarity", 16)
    person = subspace.read_data("d").participants[0]
    schedule = make_schedule(study, study.cell(person.session.condition), person.id)
    seen, meant = trials_shown(person.trials, study), trials_planned(study, schedule)
    assert seen.features.shape == (100, 3) and (seen.features == meant.features).all()
    parts = stimulus_parts(study.stimuli, study.colours)((1, 2, 3))
    assert [*dict.fromkeys(tuple(np.sign(part.at)) for part in parts)] == [(-1, 1), (1, 1), (0, -1)]
    subspace.report("d", "out", workers=ONE_CORE)
    assert pd.read_csv("out/statistics.csv", index_col="id").loc["gain_all"].notna()["p"]
    assert pd.read_csv("out/maps.csv")["ci_high"].min() > 0.8
    page = Path("out/report.html").read_text("utf-8")
    assert "three pies" in page and "two pies" not in page


@pytest.mark.slow
def test_gratings_go_from_cohort_to_report_and_strategies_are_sorted():
    study = gratings(blocks={"per_phase": 2, "trials": 80})
    for model in ("bound-single", "bound-linear"):
        subspace.cohort("d", study, model, 8)
    changes = {"yardstick": False, "bounds_by": "task"}
    bounds = subspace.fit("d", "out", "bounds", changes=changes, workers=ONE_CORE).bounds
    assert (
        bounds.query("best == 1")["model"] == ["bound-single"] * 8 + ["bound-linear"] * 8
    ).sum() >= 15
    subspace.report("d", "out", workers=ONE_CORE)
    assert "structure" in pd.read_csv("out/statistics.csv")["id"].tolist()
    page = Path("out/report.html").read_text("utf-8")
    assert "Decision bounds" in page and "Gaussian in frequency and angle" in page


@pytest.mark.parametrize(
    ("change", "cure"),
    [
        ("stimuli.frequency=[3.5, 0.5]", "its lowest and highest"),
        ("stimuli.contrast=50", "between 0 and 1"),
        ("stimuli.angle=[0, 270]", "look the same"),
        ("stimuli.angle=[20, 90]", "Widen that range"),
        ("stimuli.phase=[0, 360]", "each feature: frequency, angle, phase"),
        ('stimuli={shape = "pies", diameter_deg = 1}', '"grating" or "line"'),
        ("colours.background=#ffffff", "use a grey from"),
        ("blocks.trials=600", "500 gratings at most"),
        ("arms.a.stimuli.contrast=[0.1, 1]", "may not change the features"),
    ],
)
def test_what_cannot_be_drawn_is_refused(change, cure):
    with pytest.raises(InputError, match=cure):
        subspace.load_study("gratings", change)


def test_two_features_settings_are_refused_for_three():
    with pytest.raises(InputError, match=r"maps\.Add2: weights needs .* u1, u2, u3"):
        subspace.load_study("quick", "stimuli.count=3")
    with pytest.raises(InputError, match="overlap"):
        subspace.load_study(THREE_PIES, "stimuli.offset_deg=0.6")


def test_a_grating_that_is_too_fine_starts_no_session(monkeypatch):
    monkeypatch.setattr("experiment.session.launch.require_a_screen", lambda: None)
    flags = ("--study", "gratings", "--set", "stimuli.frequency=[0.5, 12]", "--participant", "1")
    status, printed = command("run", *flags, "--pilot", "--data", "d")
    assert status == 2 and "below 9.48" in printed and not Path("d/sub-1").exists()
