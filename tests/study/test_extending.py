"""Changing a study's phases by name, and what a lab's study leaves behind of a shipped one."""

from pathlib import Path

import pytest

from study.design.loading import load_study
from study.design.wording import passages
from study.errors import InputError


def own(base, text):
    Path("own.toml").write_text(f'extends = "{base}"\n{text}', encoding="utf-8")
    return load_study("own.toml")


def run(study):
    return [phase.name for phase in study.phases_of(study.cells[0])]


def test_a_phase_is_changed_by_its_name_in_a_file_or_with_set():
    base, study = load_study("eeg"), own("eeg", "phases.coin.scanner = true")
    assert run(study) == run(base)
    assert [phase.scanner for phase in study.trial_phases()] == [False, True]
    assert load_study("eeg", "phases.coin.scanner=true").phases == study.phases
    assert load_study(base, "phases.coin.scanner=true").phases == study.phases


def test_a_sequence_draws_on_every_base_and_runs_all_that_it_lists():
    names = ["demographics", "weather", "extra", "overnight", "coin"]
    new = '[phases.extra]\nkind = "instructions"\ntask = 1\npages = ["Hello."]'
    assert run(own("two-days", f"sequence = {names}\n{new}")) == names
    assert run(own("quick", 'sequence = ["practice", "weather", "coin"]'))[0] == "practice"
    assert run(own("gratings", 'phases = [{ kind = "trials", name = "t", task = 1 }]')) == ["t"]
    alone = 'sequence = ["t"]\nphases.t = { kind = "trials", task = 1 }'
    assert run(own("gratings", alone)) == ["t"]


@pytest.mark.parametrize(
    ("base", "text", "words"),
    [
        ("eeg", "phases.wether.blocks = 2", 'mean weather.*sequence = ."weather-instructions"'),
        ("gratings", "phases.practice.task = 1", "practice has no place"),
        ("eeg", 'sequence = ["weather", "con"]', "sequence: 'con' is unknown. Did you mean coin"),
        ("eeg", 'sequence = "weather"', "list the names"),
        ("eeg", 'sequence = ["weather", "coin", "coin"]', "coin is there twice"),
        ("eeg", '[blocks]\nsequence = ["coin"]', r"above the first \[table\]"),
        ("eeg", "phases.scanner = true", "phases is"),
        ("eeg", "phases.coin.reversals = 9", "a list, in square brackets"),
        ("two-days", 'counterbalance = ["task_order"]', "would take its gap with it"),
        ("bandit", "maps.mines.p = [0.2, 0.5, 0.95]", "Widen the bounds"),
        ("eeg", "phases.coin.blcks = 2", "phases.coin.blcks is not a setting. Did you mean blocks"),
        ("carry-over", "phases.debrief.blocks = 2", "phases.debrief.blocks is not a setting"),
        ("eeg", 'phases.coin-instructions.pages = ["{x}"]', r"phases.coin-instructions.pages\[1"),
    ],
)
def test_a_slip_is_named(base, text, words):
    with pytest.raises(InputError, match=words):
        own(base, text)


@pytest.mark.parametrize(
    ("base", "text", "is_kept"),
    [
        ("gratings", 'map_orders = [["Rule"]]', False),
        ("gratings", "blocks.trials = 20", True),
        ("forewarned", 'arms = {}\nskip = ["warning"]', False),
        ("four-way", "arms = {}", False),
        ("four-way", "participants_per_cell = 2", True),
    ],
)
def test_a_shipped_question_is_kept_only_with_the_groups_that_it_compares(base, text, is_kept):
    study = own(base, text)
    assert bool(study.question) == bool(study.primary or study.contrasts) == is_kept
    assert own(base, f'question = "Mine?"\n{text}').question == "Mine?"


def test_a_labs_own_contrast_is_never_dropped():
    with pytest.raises(InputError, match="nothing to compare"):
        own("gratings", 'map_orders = [["Rule"]]\ncontrasts.mine.test = "first_map"')


@pytest.mark.parametrize(
    ("base", "text", "words"),
    [
        ("gratings", 'map_orders = [["Rule"]]', "For some people"),
        ("gratings", 'stimuli = { shape = "line", length = [0.5, 3.5] }', "patch"),
        ("two-days", 'phases.overnight = { at_least = "6 days", at_most = "8 days" }', "a day"),
        ("four-way", "phases.reversal.reversals = []", "changed round"),
        ("bandit", "arms = {}", "Some people saw"),
        ("forewarned", 'arms = {}\nskip = ["warning"]', "were told"),
    ],
)
def test_wording_about_what_was_taken_out_gives_way(base, text, words):
    before, after = load_study(base), own(base, text)
    assert any(words in each.text for each in passages(before.in_use()))
    assert not any(words in each.text for each in passages(after.in_use()))
    assert after.untrue_wording() == []


def test_marks_are_named_and_one_block_has_no_breaks():
    study = own("gratings", 'keys.options = [",", "."]\nblocks.per_phase = 1')
    page = study.worded(study.phases[1].pages[1], 1)
    assert "comma ( , ) for group A\nfull stop ( . ) for group B" in page
    assert page.endswith("You have 5 seconds to answer.")


def test_neutral_wording_is_held_to_the_truth_too():
    (problem,) = own("four-way", 'skip = ["watching"]').untrue_wording()
    assert "phases.watching-instructions.pages[1].text" in problem and "just watch" in problem
