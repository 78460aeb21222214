"""A lab's own sessions get all that their CSV gets as observed data, but for what is invalid."""

import re
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import subspace
from analysis.category.curves import curve_panels
from analysis.page.report import render
from analysis.page.saving import drawn

SHORT = ["blocks.per_phase=2", "blocks.trials=25"]


def both_ways(study, changes=()):
    subspace.cohort("own", study, "similarity", 24, changes=changes)
    files = sorted(Path("own").glob("*/*_trials.csv"))
    pd.concat(pd.read_csv(file, dtype=str) for file in files).to_csv("all.csv", index=False)
    # A design's default floor is 0.1 s, and that of observed data 0.
    return subspace.analyse("own"), subspace.analyse(
        "all.csv", study="observed", changes="rt_floor=0.1"
    )


def ids_of(phases):
    """Of a study of two tasks whose phases of trials have these settings."""
    phases = [{"kind": "trials", "name": name} | own for name, own in phases.items()]
    design = {"extends": "quick", "skip": [], "phases": phases, "breaks": {"short": 1}}
    data = subspace.cohort(study=design, model="similarity", participants=12)
    return subspace.analyse(data).statistics.set_index("id")


@pytest.mark.slow
@pytest.mark.parametrize(("study", "changes"), [("weather", []), ("interleaved", SHORT)])
def test_sessions_get_every_section_and_statistic_of_their_csv(study, changes):
    own, observed = both_ways(study, changes)
    titles = [{each.title for each in report.sections if each.blocks} for report in (own, observed)]
    assert titles[0] >= titles[1] >= {"Conditions compared", "Choices", "What was read"}
    ours, theirs = (report.statistics.set_index("id") for report in (own, observed))
    assert ours.index.is_unique and theirs["p"].count() > 20
    numbers = ["value", "n", "p", "ci_low", "ci_high"]
    pd.testing.assert_frame_equal(ours.loc[theirs.index, numbers], theirs[numbers], atol=1e-6)
    assert own.tables.keys() >= observed.tables.keys()


@pytest.mark.slow
def test_a_result_with_two_ids_is_told_once(cohort):
    report = subspace.analyse(cohort)
    found = report.statistics.set_index("id")
    assert found["value"]["accuracy_weather"] == pytest.approx(found["value"]["accuracy_task1"])
    png = report.figure("choice-maps")._repr_png_()
    page = render(report, dict.fromkeys(report.captions, png)).partition('id="for-a-paper"')[0]
    assert (
        len(
            re.findall(
                f"M = {found['value']['accuracy_task1']:.3f}, 95%", re.sub("<.*?>", "", page)
            )
        )
        == 1
    )
    named = subspace.analyse(cohort, changes={"primary": "accuracy_weather"})
    assert "of choices were right" in named.lead.answers[0].finding.stated


def test_a_small_observed_study_is_written_up_truly_and_once():
    rng, rows = np.random.default_rng(0), pd.MultiIndex.from_product([range(8), [1, 2], range(30)])
    trials = rows.to_frame(index=False, name=["participant", "task", "trial"])
    trials["condition"] = np.where(trials["participant"] < 4, "young", "old")
    trials[["u1", "choice", "outcome"]] = rng.integers(1, 3, (len(trials), 3))
    report = subspace.analyse(trials, study="observed")
    found = {each.id: each for section in report.sections for each in section.findings}
    assert found["transfer_second"].same_as == "accuracy_task_1_2"
    assert found["transfer_second"].statistic
    text = " ".join(getattr(block, "text", "") for block in report.sections[-1].blocks)
    assert (
        text.count("dz =") - text.count(" chance (50%)") == 1
        and "t(3)" in text
        and "n − 1 df" in text
    )
    assert any("difficulty" in warning for warning in report.lead.warnings)


def test_a_rehearsal_with_arms_and_tiny_cells_is_easy_to_read():
    arms = {"calm": {"timing": {"response": 3}}, "hurried": {"timing": {"response": 1}}}
    orders = [["Add1", "Add2"], ["Add1", "Sub2"]]
    design = {"extends": "quick", "arms": arms, "map_orders": orders, "breaks": {"short": 1}}
    report = subspace.analyse(subspace.cohort(study=design, model="similarity", participants=8))
    blocks = [block for section in report.sections for block in section.blocks]
    assert not any("compared the phases" in getattr(block, "text", "") for block in blocks)
    pairs = [block for block in blocks if "each pair" in getattr(block, "caption", "")]
    assert not pairs  # No cell has the three people that a test needs.


def test_long_titles_of_curves_stay_over_their_own_panels():
    blocks = pd.DataFrame({"level": "People", "participant": 1, "block": [1, 2], "accuracy": 0.6})
    panels = {f"weather, task {n}, hurried, different subspace": blocks for n in range(3)}
    figure = drawn(lambda: curve_panels(panels, ["People"], "accuracy"), [])
    figure.draw_without_rendering()
    boxes = [panel.get_tightbbox() for panel in figure.axes]
    assert not any(left.overlaps(right) for left, right in pairwise(boxes))
    assert figure.axes[0].get_title("left").endswith("different subspace")


def test_an_id_keeps_the_meaning_that_the_design_gave_it():
    found = ids_of({"task2": {"task": 1}, "task1": {"task": 2}})
    assert found.index.is_unique
    assert found["value"]["accuracy_task1"] == pytest.approx(found["value"]["accuracy_first"])


@pytest.mark.slow
def test_a_retest_is_never_pooled_with_first_learning():
    again = {"task": 1, "retest": True}
    found = ids_of({"a": {"task": 1}, "again": again, "b": {"task": 2}})["value"]
    for id in ("accuracy_first", "accuracy_all-phases-with-feedback_task_1"):
        assert found[id] == pytest.approx(found["accuracy_a"])
    assert found["accuracy_again"] != pytest.approx(found["accuracy_a"])


@pytest.mark.parametrize(
    ("second", "absent"),
    [
        ({"criterion": 0.7, "blocks": 3}, "mixed_b_progress|transfer_second|.*_task_1_2"),
        ({"shown_as": 1}, "transfer_second"),
        ({"order": "easy-to-hard"}, "mixed_b_progress"),
    ],
)
@pytest.mark.slow
def test_what_the_design_makes_invalid_is_not_tested(second, absent):
    found = ids_of({"a": {"task": 1}, "b": {"task": 2} | second})
    assert not found.index.str.fullmatch(absent).any()
    assert np.isfinite(found["p"][["mixed_a_progress", "F_accuracy_b_condition"]]).all()


def test_rules_that_a_design_settles_are_refused(cohort):
    (cohort / "analysis.toml").write_text('misses = "wrong"', encoding="utf-8")
    with pytest.raises(subspace.InputError, match="misses is for data with no design"):
        subspace.analyse(cohort)
