"""The report's first screen, its figures, its model results and its write-up."""

import re
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import subspace
from analysis.page.report import render
from tests.conftest import need


def primary(found):
    return list(found.statistics["id"][found.statistics["primary"] == 1])


@pytest.mark.slow
def test_a_study_names_its_primary_contrasts_and_the_rules_can_too(cohort):
    assert set(primary(subspace.analyse(cohort))) == {"gain_all", "z_all", "F_interaction_all"}
    study = {
        "extends": "quick",
        "question": "Is <b>speed</b> gained?",
        "primary": ["rt_change", "z_al"],
    }
    data = subspace.cohort(study=study, model="similarity", participants=8)
    found = subspace.analyse(data, changes="chance_percentile=0")
    assert (primary(found), found.lead.picture.name) == (["rt_change"], "reaction-times")
    assert "Did you mean z_all?" in next(iter(found.lead.warnings))
    text = dict(found.texts())["write-up.txt"]
    assert "The primary contrast was “Task 2 − task 1” in “Reaction times”" in text
    assert primary(subspace.analyse(data, changes={"primary": "gain_add"})) == ["gain_add"]
    assert "Is &lt;b&gt;speed" in render(found, dict.fromkeys(found.captions, _png(found)))


@pytest.mark.slow
def test_primary_results_are_never_filed_as_exploratory_nor_the_others_as_primary(cohort):
    found = subspace.analyse(cohort)
    page = render(found, dict.fromkeys(found.captions, _png(found)))
    before, _, exploratory = page.partition(">Exploratory results</h2>")
    assert (before.count('class="primary"'), exploratory.count('class="primary"')) == (3, 0)
    gain = next(each for each in found.lead.answers if each.finding.id == "gain_all")
    assert "t test" in gain.title
    assert "ANOVA" not in gain.title
    text = dict(found.texts())["write-up.txt"].partition("\nResults\n")[2]
    results, _, others = text.partition("\nExploratory results\n")
    sentences = {f.id: f.stated for each in found.sections for f in each.findings}
    assert len(re.findall(r", p [=<>] ", results)) == results.count("Holm's p") == 3
    assert all(sentences[id] in results for id in primary(found))
    assert all(sentences[id] in others for id in ("F_task_all", "r_same_all"))


@pytest.mark.slow
def test_every_table_is_printed(cohort, chromium):
    need(find_spec("playwright"), "Playwright")
    from tests.online.visitor import opened

    found = subspace.analyse(cohort)
    seen = "[...document.querySelectorAll('table')].map(table => table.checkVisibility())"
    with opened() as browser:
        page = browser.new_page()
        page.set_content(render(found, dict.fromkeys(found.captions, _png(found))))
        assert not any(page.evaluate(seen))
        page.emulate_media(media="print")
        assert page.locator("details.table").count() > 0
        assert all(page.evaluate(seen))


def _png(found):
    return found.figure("reward-maps")._repr_png_()


@pytest.mark.slow
def test_figures_are_numbered_and_models_are_paired_differences(cli, cohort):
    cli("fit", "--data", cohort, "--out", "out", "--models", "similarity,configural,chance")
    cli("report", "--data", cohort, "--out", "out")
    page = Path("out/report.html").read_text(encoding="utf-8")
    numbers = [int(n) for n in re.findall(r"<b>Figure (\d+)\.</b>", page)]
    assert numbers == list(range(1, 1 + len(list(Path("out/figures").glob("*.pdf")))))
    opening = page.partition("<details")[0]
    assert ("Figure 1." in opening, opening.count("<li><a"), "participants/" in opening) == (
        True,
        3,
        False,
    )
    assert "<details open" not in page

    fits = pd.read_csv("out/fits.csv").pivot(index="participant", columns="model")
    nats = -fits["cv_log_likelihood"] / fits["n_trials"]
    best, second, _ = nats.mean().sort_values().index
    statistics = pd.read_csv("out/statistics.csv", index_col="id")
    test = stats.ttest_rel(nats[second], nats[best])
    assert tuple(
        statistics.loc[f"cv_behind_{second}", ["t", "ci_low", "ci_high"]]
    ) == pytest.approx((test.statistic, *test.confidence_interval()))
    assert statistics["value"][f"cv_nats_{best}"] == pytest.approx(nats[best].mean())
    assert statistics["value"].filter(like="exceedance_").sum() == pytest.approx(1)

    found = subspace.analyse(cohort, "out")
    dots = found.figure("fits").axes[0].lines[0].get_xdata()
    assert np.array(dots) == pytest.approx((nats[second] - nats[best]).to_numpy())
    panels = found.figure("correlations").axes
    assert [panel.get_title("left")[0] for panel in panels] == ["A", "B", "C"]
    assert len(panels[0].collections) == 2  # a band for each line
    text = Path("out/write-up.txt").read_text(encoding="utf-8")
    assert f"{best} predicted held-out choices" in text
    assert "two-fold cross-validation" in text


def test_the_write_up_of_the_80_is_prose_with_the_warning_about_sub2(archive):
    subspace.import_archive(archive, "data")
    found = subspace.analyse("data")
    assert any(text.startswith("Sub2 was noisier") for text in found.lead.warnings)
    results = dict(found.texts())["write-up.txt"].partition("\nResults\n")[2]
    assert "Sub2 was noisier than designed" in results
    assert "When the tasks shared a subspace, people who did better in task 1 did better" in results
    pages = "".join(text for name, text in found.texts() if name.startswith("participants/"))
    answers = pd.concat(map(pd.read_csv, Path("data").glob("*/*_questionnaire.csv")))
    right = answers.groupby("question")["correct"].sum()
    assert pages.count("They ticked the right strategy.") == right["strategy"] > 0
    assert pages.count("Their description gave the rule.") == right["declared"] > 0
    assert "(not right)" not in pages
    assert not re.search(r"(^|\. )[\w ×−()]{1,40}: [A-Z]", results, re.MULTILINE)
