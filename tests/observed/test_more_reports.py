"""The further public data sets go through `fit` and `report`, and give their known figures."""

import shutil
from pathlib import Path

import pytest

import subspace
from analysis.page.blocks import Section
from tests.conftest import real_data

EXAMPLES = Path(__file__).parents[2] / "docs/examples"


def each(stem, levels, values):
    return dict(zip((f"{stem}_{level}" for level in levels), values.split(), strict=True))


# By their ids in statistics.csv, as worked out from the files without the product.
FIGURES = {
    "collins2012": each("accuracy_set_size", "23456", ".8749 .8631 .8064 .7776 .7457")
    | each("pooled_rt_set_size", "23456", ".494 .597 .641 .692 .731"),
    "miletic2021": each("accuracy_ease", (0.2, 0.3, 0.4, 0.6), ".6631 .6679 .7424 .8632"),
    "crossley_switching": each("keys", "24", ".5905 .6621"),
    "menghi_quiescence": {
        "generalisation_rest_posttest_pretest": ".0387",
        "generalisation_two-back_posttest_pretest": "-.0119",
        "generalisation:t": "2.54",
        "three_way:t": "1.397",
        "three_way:df1": "56.0",
        "three_way:p": ".168",
    },
    "flesch2018_exp1b": each("accuracy_test_condition", ("b200", "interleaved"), ".7911 .7919"),
    "lewandowsky2011": each("error_rate_task", "16", ".210 .087"),
    "crossley_unlearning": each("accuracy_test_condition", ("relearn", "new_learn"), ".718 .653"),
    "conaway2017": each("accuracy_training_condition", ("full", "partial"), ".8236 .9302"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", FIGURES)
def test_a_set_gives_its_figures(name, monkeypatch):
    # The mixed models would take most of the time, and give none of these.
    monkeypatch.setattr("analysis.category.paradigm.mixed_by_phase", lambda _: Section(""))
    files = (real_data("SUBSPACE_OTHER_LABS") / "more").glob(f"{name}*.csv")
    shutil.copy(max(files, key=lambda f: f.stat().st_size), shutil.copytree(EXAMPLES / name, name))
    data, workers = subspace.read_data(name, "observed"), subspace.Workers(1)
    fitted = subspace.fit(data, models="chance", changes={"starts": 1}, workers=workers)
    report = subspace.analyse(data, fitted)
    found = report.statistics.set_index("id")
    assert found.index.is_unique and found["value"]["cv_nats_chance"] > 0
    for key, printed in FIGURES[name].items():
        id, _, column = key.partition(":")
        value = found.loc[id, column or "value"]
        assert round(value, len(printed.partition(".")[2])) == float(printed), key
    assert report.tables["predicted-accuracy"]["chance"].dropna().between(0.2, 0.65).all()
