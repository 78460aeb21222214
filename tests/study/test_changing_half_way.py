"""One rule for a study that is edited between participants."""

import json
import shutil
from pathlib import Path
from typing import get_args

import pytest
from pydantic import BaseModel

import subspace
from study.category.design import CategoryStudy
from study.design.changes import role_of
from study.design.settings import Role
from study.klein.design import KleinStudy
from study.records.schema import read_session, record_paths
from study.records.versions import start_order
from tests.helpers import ROOT, rows_of, snapshot

SHORT = ("--study", "quick", "--set", "blocks.trials=5")
CONSENT = 'consent.pages=["As approved."]'
KEYS = 'keys.options=["f","k"]'

# Each setting that may change half-way, by its class. Any other is design.
NOT_DESIGN = {
    Role.ADMINISTRATIVE: """
        Study.participants_per_cell Study.question Study.primary Online.completion_code
        Online.completion_url Online.platform_ids Online.away_minutes Online.idle_minutes
        Online.most_at_once Online.smallest_window OnlineText WayBack Online.contact
        SignedLinks.address SignedLinks.workspace Study.models OwnContrast
        Scanner.discarded_volumes""",
    Role.FILE: """
        Stimuli.images Stimuli.right_images Stimuli.table Stimuli.image_folder TabledStimulus.image
        TrialsPhase.trial_list SignedLinks.keys Task.images Task.image_folder""",
    Role.LABELS: """
        ChoiceItem.options SliderItem.ends DemographicQuestion.options Confidence.options
        Questionnaire.timeline_ends Questionnaire.strategies""",
    Role.WORDING: """
        Consent Debrief SessionText KleinText Text IllustratedPage QuizQuestion Overrides.text
        DemographicQuestion.text _Item.text SurveyPhase.pages PagesPhase.pages ProbePhase.pages
        QuizPhase.again QuizPhase.failed Practice.before Practice.after Questionnaire.description
        Questionnaire.strategy Questionnaire.timeline Confidence.question Points.score Points.bonus
        Scanner.waiting GapPhase.goodbye GapPhase.welcome GapPhase.dates""",
}


def models_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for each in get_args(annotation) for model in models_in(each)]


def settings_of(model, within=Role.DESIGN):
    for name, field in model.model_fields.items():
        role = role_of(field, within)
        if not (inner := models_in(field.annotation)):
            yield model, name, role
        for each in inner:
            yield from settings_of(each, role)


@pytest.mark.parametrize("kind", [CategoryStudy, KleinStudy])
def test_every_setting_is_design_unless_it_is_listed_here(kind):
    settings = list(settings_of(kind))
    assert len(settings) > 70
    for model, name, role in settings:
        names = {form for c in model.__mro__ for form in (c.__name__, f"{c.__name__}.{name}")}
        listed = [each for each, text in NOT_DESIGN.items() if names & {*text.split()}]
        assert [role] == (listed or [Role.DESIGN]), f"{model.__name__}.{name}"


def add(data="data", study="quick", changes=None, **options):
    changes = {"blocks.trials": 5} | (changes or {}) if study != "klein4" else changes
    model = "ideal" if study == "klein4" else "chance"
    return subspace.cohort(data, study, model, options.pop("people", 1), changes=changes, **options)


def stored(data, participant):
    return read_session(record_paths(Path(data), participant).session).study


BEST = "surveys.closing.best.options"


@pytest.mark.parametrize(
    ("study", "key", "value"),
    [
        ("quick", "keys.options", ["f", "k"]),
        ("quick", "seed", 5),
        ("quick", "skip", []),
        ("quick", "colours.filled", "#0000ff"),
        ("quick", "fixation.stays", True),
        ("quick", "tasks", [{"name": n, "options": ["up", "down"]} for n in ("weather", "coin")]),
        ("curriculum", "points.worth", 0.01),
        ("weather", "arms.hurried.timing.response", 1),
        ("weather", BEST, ["diamonds", "squares", "circles", "triangles"]),
        ("weather", BEST, ["squares", "diamonds", "circles", "none"]),
        ("weather", "surveys.mood.calm.ends", ["Calm.", "Tense."]),
        ("klein4", "tokens.strings", [f"{a}{b}Q" for a in "BCDF" for b in "AEIOU"]),
    ],
)
def test_a_change_of_design_is_refused_by_name(study, key, value):
    add(study=study)
    before = snapshot("data")
    with pytest.raises(subspace.InputError, match=f"differs from this one in: .*{key}"):
        add(study=study, changes={key: value})
    assert snapshot("data") == before


@pytest.mark.parametrize(
    ("key", "value"),
    [
        (BEST, ["the squares", "Diamonds", "circles", "triangels"]),
        ("arms.calm.text.too_slow", "Faster!"),
        ("online.completion_code", "NEW"),
        ("practice.trials", 9),  # Nobody has practice.
    ],
)
def test_other_changes_reach_newcomers(key, value):
    add(study="weather")
    add(study="weather", changes={key: value})
    for participant, is_new in (("001", False), ("002", True)):
        found = stored("data", participant).model_dump()
        for part in key.split("."):
            found = found.get(part, {})
        assert (found == value) == is_new


def test_pictures_may_move_but_not_change():
    for name in ("here", "there"):
        shutil.copytree(ROOT / "config/studies/pictures", f"{name}/pictures")
        shutil.copy(ROOT / "config/studies/pictures.toml", name)
        add(study=f"{name}/pictures.toml")
    shutil.copy("there/pictures/plant1.png", "there/pictures/plant2.png")
    with pytest.raises(subspace.InputError, match="the pictures of stimuli"):
        add(study="there/pictures.toml")


def test_each_command_applies_the_rule_and_says_so(cli):
    run = ("run", *SHORT, "--simulate", "chance", "--data")
    cohort = ("cohort", *SHORT, "--model", "chance", "--participants", "1", "--data")
    for command, data in ((run, "A"), (cohort, "B")):
        assert "Changed" not in cli(*command, data, "--booth", data)
        assert "keys.options (from" in cli(*command, data, "--set", KEYS, status=2)
        said = cli(*command, data, "--booth", data, "--set", CONSENT)
        assert "consent.pages. Newcomers get the new words" in said
        assert "keeps their own" in said
        assert stored(data, f"{data}-002").consent.pages == ["As approved."]
    assert "the same consent.pages" in cli("collect", "A", "B", "--data", "all")
    cli(*run, "C", "--booth", "C", "--seed", "1")
    assert "seed (from 2021 to 1)" in cli("collect", "C", "--data", "all", status=2)
    assert "seed" in cli("collect", "A", "C", "--data", "new", status=2)


def test_a_folder_of_an_earlier_release_gets_the_new_consent_form_and_stays_one_design(cli):
    shutil.copytree(ROOT / "tests/stored/format-1/quick", "data")
    run = ("run", "--study", "quick", "--data", "data", "--simulate", "chance", "--set")
    assert "consent.pages" in cli(*run, CONSENT)
    assert stored("data", "004").consent.pages == ["As approved."]
    assert len(subspace.read_data("data").versions) == 1
    assert "keys.options" in cli(*run, KEYS, status=2)


@pytest.fixture
def mixed():
    """As a release that let the keys change would have left it."""
    add(people=3, booth="A")
    add("later", changes={"keys.options": ["f", "k"]}, people=2, booth="B")
    for folder in Path("later").glob("sub-*"):
        shutil.move(folder, "data")


def test_a_folder_with_two_designs_opens_whole_and_goes_on(cli, mixed):
    assert len(subspace.read_data("data").participants) == 5
    run = ("run", *SHORT, "--data", "data", "--simulate", "chance", "--set")
    assert "Newcomers join version 2" in cli(*run, KEYS)
    assert "seed" in cli(*run, KEYS, "--seed", "9", status=2)
    assert "2 versions" in cli("collect", "data", "--data", "all")


@pytest.mark.slow
def test_the_report_keeps_versions_apart(mixed):
    subspace.report("data", "out", workers=subspace.Workers(1))
    people = rows_of("out/participants.csv")
    assert [row["participant"][0] for row in people if row["included"] == "1"] == [*"AAA"]
    text = Path("out/write-up.txt").read_text(encoding="utf-8")
    assert "The sample was 3 participants" in text
    assert "the g or j key" in text
    assert json.dumps(["f", "k"]) in text
    primary = {"primary": ["accuracy_task1"]}
    first, second, both = (
        subspace.report("data", changes=primary | {"design_version": version}).set_index("id")
        for version in (1, 2, "all")
    )
    assert [each.loc["accuracy_task1", "n"] for each in (first, second, both)] == [3, 2, 5]
    assert first.loc["accuracy_task1_version2", "value"] == second.loc["accuracy_task1", "value"]


def test_sessions_are_in_order_when_the_clocks_go_back():
    before, after = "2026-10-25T01:50:00.000+01:00", "2026-10-25T01:10:00.000+00:00"
    assert start_order(None, "9") < start_order(before, "2") < start_order(after, "1")
