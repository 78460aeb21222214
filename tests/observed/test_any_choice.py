"""Tasks with more options, rewards, items, watched trials or sessions, from file to learner."""

import re
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.stats import binom

import subspace
from analysis.category.contents import contents
from analysis.category.sample import Sample
from modelling.category.shown import trials_shown
from modelling.replaying import fitted_trials
from study.category.options import chance_of
from study.design.loading import load_study
from study.paradigm import exclusions, load_rules
from subspace import InputError
from tests.observed.made_up import categories, folder, read, reversal, rows, shown

RIGHT_OR_WRONG = 'feedback_shows = "right-or-wrong"'
AS_REWARD = '[columns]\nreward = "won"\noutcome = "best"'


def only(values, places, options):
    """(trials, options), with each value in its place and NaN elsewhere."""
    return np.where(np.arange(1, options + 1) == np.c_[places], np.c_[values], np.nan)


def iowa():
    table, rng = rows(trials=100)
    table["deck"] = rng.choice([*"ABCD"], len(table), p=[0.1, 0.3, 0.3, 0.3])
    table["gain"] = np.where(table["deck"] < "C", 100, 50)
    fine = table["deck"].map({"A": 250, "B": 1250, "C": 50, "D": 250})
    often = table["deck"].map({"A": 0.5, "B": 0.1, "C": 0.5, "D": 0.1})
    table["loss"] = fine.where(rng.random(len(table)) < often)
    columns = """
        [columns]
        choice = "deck"
        reward = "{gain} - {loss}"
        [constants]
        worth1 = -25
        worth2 = -25
        worth3 = 25
        worth4 = 25
        [codes]
        choice = { A = 1, B = 2, C = 3, D = 4 }
    """
    return table, columns


def selection():
    """Three pairs are learnt, and then every item meets every other with no feedback."""
    table, rng = rows(trials=90)
    training = table["trial"] <= 60
    pairs = [rng.permutation([*rng.choice(["AB", "CD", "EF"])]) for _ in training]
    anew = [rng.choice([*"ABCDEF"], 2, replace=False) for _ in training]
    table[["left", "right"]] = np.where(np.c_[training], pairs, anew)
    table["picked"] = np.where(rng.random(len(table)) < 0.5, table["left"], table["right"])
    pays = table["picked"].map({"A": 0.8, "B": 0.2, "C": 0.7, "D": 0.3, "E": 0.6, "F": 0.4})
    table["paid"] = (rng.random(len(table)) < pays).astype(int).where(training)
    table["phase"] = np.where(training, "training", "test")
    codes = "{ A = 0.8, B = 0.2, C = 0.7, D = 0.3, E = 0.6, F = 0.4 }"
    columns = f"""
        [columns]
        item1 = "left"
        item2 = "right"
        worth1 = "left"
        worth2 = "right"
        choice = "picked"
        reward = "paid"
        [codes]
        worth1 = {codes}
        worth2 = {codes}
    """
    return table, columns


def watching():
    table = reversal()
    return table.assign(watched=(table["trial"] % 3 == 0).astype(int)), AS_REWARD


def only_correct():
    table = categories(3).assign(stimulus=lambda own: "s" + own["outcome"].astype(str))
    table["correct"] = (table["choice"] == table["outcome"]).astype(int)
    return table.drop(columns=["u1", "u2", "outcome"]), 'derive = "outcome"'


@pytest.mark.parametrize("options", [3, 4, 9])
def test_more_options_show_just_what_the_feedback_did(options):
    table = categories(options, trials=120)
    first = table[table["participant"] == 1]
    with pytest.raises(InputError, match="feedback_shows"):
        shown(read(table))
    told = shown(read(table, analysis=RIGHT_OR_WRONG))
    right = first["choice"] == first["outcome"]
    assert_array_equal(told.feedback, only(right, first["choice"], options))
    other = told.after(np.full(len(told), 2), None).feedback
    assert_array_equal(other, only(first["outcome"] == 3, [3] * len(told), options))
    answer = shown(read(table, analysis='feedback_shows = "answer"'))
    assert_array_equal(answer.feedback, np.eye(options)[first["outcome"] - 1])
    assert answer.feedback_after is None


def test_fits_are_stale_once_the_feedback_is_said_to_have_shown_more(cli):
    where = "--data", folder(categories(), analysis=RIGHT_OR_WRONG), "--study", "observed"
    cli("fit", *where, "--models", "chance", "--jobs", 1)
    folder(analysis='feedback_shows = "answer"')
    assert "another design" in cli("report", *where, status=2)


def test_a_report_asks_what_feedback_showed_too(cli):
    assert "feedback_shows" in cli(
        "report", "--data", folder(categories()), "--study", "observed", status=2
    )


def test_options_may_differ_by_task_and_so_does_chance():
    two, four, later = categories(2), categories(4, seed=1), categories(2, seed=2)
    later[["choice", "outcome"]] += 2
    table = pd.concat([two, four, later], keys=[1, 2, 3], names=["task"]).reset_index("task")
    data = read(table, analysis=RIGHT_OR_WRONG)
    trials, seen = data.participants[0].trials, shown(data)
    assert trials["options"].tolist() == [2] * 60 + [4] * 60 + [2] * 60
    assert chance_of(trials)[::60].tolist() == [0.5, 0.25, 0.5]
    assert seen.offered[::60].tolist() == [[1, 1, 0, 0], [1, 1, 1, 1], [0, 0, 1, 1]]
    assert np.isfinite(seen.feedback).sum(axis=1).tolist() == [2] * 60 + [1] * 60 + [2] * 60


def test_guessing_is_judged_against_the_number_of_options():
    table = categories(4)
    enough = int(binom.ppf(0.95, 60, 0.25))
    right = table["trial"] <= table["participant"].map({1: enough - 1, 2: enough, 3: 60})
    table["choice"] = np.where(right, table["outcome"], table["outcome"] % 4 + 1)
    data = read(table, analysis=f"{RIGHT_OR_WRONG}\nchance_percentile = 95")
    assert enough < 30
    assert [*exclusions(data)] == ["1"]


def test_a_stray_third_key_is_no_third_option():
    table = categories(2)
    table.loc[[5, 70, 130], "choice"] = 3
    data = read(table)
    assert "options" not in data.trials()
    assert len(data.trials()) == len(table) - 3


def test_learners_see_the_reward_and_never_the_best_option():
    table = reversal()
    data, first = read(table, AS_REWARD), table[table["participant"] == 1]
    assert data.trials()["correct"].mean() == (table["choice"] == table["best"]).mean()
    assert_array_equal(shown(data).feedback, only(first["won"], first["choice"], 2))
    scrambled = read(table.assign(best=1), AS_REWARD)
    assert_array_equal(shown(scrambled).feedback, shown(data).feedback)
    assert read(table, '[columns]\nreward = "won"').trials()["correct"].isna().all()


@pytest.mark.parametrize("features", [{}, {"u1": 1}])
def test_a_reward_given_as_correct_is_asked_about(features):
    table = reversal().drop(columns="best").assign(**features)
    columns = 'derive = "outcome"\n[columns]\ncorrect = "won"'
    with pytest.raises(InputError, match='reward = "won"'):
        exclusions(read(table, columns))
    assert shown(read(table, columns, RIGHT_OR_WRONG)).reward_range is None


def test_the_draft_asks_whether_a_column_is_a_reward(cli):
    table = reversal().drop(columns="best").rename(columns={"won": "outcome"})
    assert "reward" in cli("report", "--data", folder(table), "--study", "observed", status=2)
    draft = Path("lab/columns-draft.toml").read_text("utf-8")
    assert not {"derive"} & tomllib.loads(draft).keys()
    assert not tomllib.loads(draft)["columns"]
    assert '# correct = "outcome"' in draft
    trials = read(table, draft.replace("# reward =", "reward =")).trials()
    assert trials["reward"].tolist() == table["outcome"].tolist()
    assert trials["correct"].isna().all()


def test_a_column_of_correct_that_repeats_the_reward_is_no_accuracy():
    table = reversal().rename(columns={"won": "reward"})
    data = read(table.assign(correct=table["reward"]))
    assert data.trials()["correct"].isna().all()
    better = (table["choice"] == table["best"]).astype(int)
    assert read(table.assign(correct=better)).trials()["outcome"].tolist() == [*table["best"]]


def test_the_iowa_gambling_task_has_two_good_decks():
    table, columns = iowa()
    data = read(table, columns)
    trials = data.trials().sort_values(["participant", "trial"])
    assert trials["reward"].tolist() == (table["gain"] - table["loss"].fillna(0)).tolist()
    assert trials["correct"].tolist() == (table["deck"] >= "C").tolist()
    assert set(chance_of(trials)) == {0.5}
    seen = shown(data)
    assert seen.reward_range == (-1150, 100)
    for deck, pays in enumerate([{100, -150}, {100, -1150}, {50, 0}, {50, -200}]):
        assert set(seen.after(np.full(100, deck), None).feedback[:, deck]) <= pays


def test_a_model_is_right_with_either_good_deck():
    subspace.fit(read(*iowa()), "out", "chance", workers=subspace.Workers(1))
    played = pd.read_csv("out/predictions.csv")[["simulated_option3", "simulated_option4"]]
    accuracy = pd.read_csv("out/replicates.csv")["accuracy_task1"]
    assert accuracy.mean() == pytest.approx(played.sum(axis=1).mean())


@pytest.mark.parametrize("sign", [1, -1])
def test_the_draft_takes_losses_from_gains_and_days_from_the_files_names(sign, cli):
    table = iowa()[0].assign(deck=lambda own: own["deck"].map("ABCD".index) + 1)
    table["loss"] = sign * table["loss"].fillna(0)
    for (person, day), own in table.groupby(["participant", (table["trial"] > 50) + 9]):
        own.drop(columns="participant").to_csv(folder() / f"s{person}_day{day}_x.csv", index=False)
    cli("report", "--data", "lab", "--study", "observed", status=2)
    Path("lab/columns-draft.toml").rename("lab/columns.toml")
    data = subspace.read_data("lab", "observed")
    assert [person.id for person in data.participants] == ["s1", "s2", "s3"]
    assert data.trials()["reward"].tolist() == (table["gain"] - table["loss"].abs()).tolist()
    said = str(contents(Sample(data, load_rules(data, {}))).blocks)
    assert "reward is {gain}" in said
    assert "not used" not in said


def test_negative_losses_are_not_taken_away():
    table, columns = iowa()
    with pytest.raises(InputError, match=r"every loss a gain.*put \+ before \{loss}"):
        read(table.assign(loss=-table["loss"]), columns)


def test_two_good_decks_are_found_from_a_column_of_correct_too():
    table, columns = iowa()
    table["correct"] = (table["deck"] >= "C").astype(int)
    trials = read(table, re.sub(r"worth.*", "", columns)).trials()
    assert trials["correct"].mean() == table["correct"].mean()
    assert set(chance_of(trials)) == {0.5}


def test_a_data_frame_says_what_feedback_showed_in_its_study():
    data = subspace.read_data(categories(), {"kind": "observed", "feedback_shows": "answer"})
    assert np.isfinite(shown(data).feedback).all()


def test_stand_ins_follow_a_drifting_bandit_and_keep_what_was_seen():
    table, rng = rows(people=1, trials=400)
    means = 50 + 30 * np.sin(np.c_[table["trial"]] / 60 + np.arange(4) * 1.5)
    payoffs = (means + rng.normal(0, 4, means.shape)).round()
    table["choice"] = rng.integers(1, 5, 400)
    table["reward"] = payoffs[table.index, table["choice"] - 1]
    seen = shown(read(table))
    assert_array_equal(seen.after(seen.response, None).feedback, seen.feedback)
    would = np.column_stack([seen.feedback_after[n, :, n] for n in range(4)])
    assert np.isfinite(seen.feedback_after).sum() == would.size
    assert np.sqrt(np.mean((would - means) ** 2)) < 8 < means.std() / 2
    assert_array_equal(shown(read(table)).feedback_after, seen.feedback_after)

    table[["worth1", "worth2", "worth3", "worth4"]] = payoffs
    whole = shown(read(table))
    assert_array_equal(whole.feedback, seen.feedback)
    assert_array_equal(np.nansum(whole.feedback_after, axis=0), payoffs)


def test_stand_ins_reverse_when_the_task_does():
    seen = shown(read(reversal(people=1, trials=1000), AS_REWARD))
    rates = np.nansum(seen.feedback_after, axis=0).reshape(2, 500, 2).mean(axis=1)
    assert rates == pytest.approx(np.array([[0.8, 0.2], [0.2, 0.8]]), abs=0.08)


def test_rewards_that_were_all_shown_need_no_stand_in():
    table, rng = rows()
    table[["reward1", "reward2", "reward3"]] = paid = rng.integers(-5, 20, (len(table), 3))
    data = read(table.assign(choice=2))
    assert_array_equal(shown(data).feedback, paid[:60])
    assert shown(data).feedback_after is None
    assert data.participants[0].trials["reward"].tolist() == paid[:60, 1].tolist()
    with pytest.raises(InputError, match="codes of choice"):
        read(table.assign(choice=2, reward=table["reward1"]))


def test_items_keep_their_identity_with_new_sides_and_partners():
    table, columns = selection()
    data, first = read(table, columns), table[table["participant"] == 1]
    seen, names = shown(data), first[["left", "right"]].to_numpy()
    assert len({*zip(seen.items.flat, names.flat, strict=True)}) == len({*seen.items.flat}) == 6
    assert names[np.arange(90), seen.response].tolist() == first["picked"].tolist()
    rank = np.vectorize("ACEFDB".index)(names)
    assert data.participants[0].trials["outcome"].tolist() == (rank.argmin(axis=1) + 1).tolist()
    assert np.isnan(seen.feedback[60:]).all()
    assert np.isnan(seen.feedback_after[:, 60:]).all()


def test_names_may_be_local_to_each_of_many_blocks():
    table, rng = rows(people=2, trials=900)
    table["block"], table["picture"] = (table["trial"] - 1) // 6, table["trial"] % 2
    table["outcome"], table["choice"] = rng.integers(1, 3, (2, len(table)))
    with pytest.raises(InputError, match="u1 or stimulus"):
        read(table)
    seen = shown(read(table, '[columns]\ntask = "block"\nstimulus = "{block}/{picture}"'))
    assert (seen.task_rows[1], seen.stimulus.max() + 1, seen.most_stimuli) == (150, 300, 2)


def test_an_error_among_three_options_is_scored_though_it_names_no_answer():
    table, columns = only_correct()
    data, first = read(table, columns, RIGHT_OR_WRONG), table[table["participant"] == 1]
    assert data.participants[0].trials["correct"].tolist() == first["correct"].tolist()
    seen = shown(data)
    assert_array_equal(seen.feedback, only(first["correct"], first["choice"], 3))
    right = first["stimulus"].str[1].astype(int).to_numpy() - 1
    assert np.nansum(seen.after(right, None).feedback) == 60


def test_someone_elses_choice_is_seen_and_not_scored():
    table, columns = watching()
    data, first = read(table, columns), table[table["participant"] == 1]
    seen, watched = shown(data), first["watched"].to_numpy(bool)
    assert_array_equal(seen.watched, watched)
    assert_array_equal(seen.answered, ~watched)
    assert_array_equal(seen.feedback, only(first["won"], first["choice"], 2))
    assert data.participants[0].trials["correct"].isna().tolist() == watched.tolist()
    again = seen.after(np.zeros(60, int), None)
    assert_array_equal(again.feedback[watched], seen.feedback[watched])
    assert_array_equal(again.answered, ~watched)


def test_observational_training_shows_the_answer_whatever_later_feedback_does():
    table = categories(4).assign(phase=lambda own: np.where(own["trial"] <= 20, "study", "quiz"))
    table["choice"] = table["choice"].where(table["trial"] > 20)
    seen = shown(read(table, analysis=RIGHT_OR_WRONG))
    assert seen.watched.tolist() == [True] * 20 + [False] * 40
    assert_array_equal(seen.feedback[:20], np.eye(4)[table["outcome"][:20] - 1])


@pytest.mark.parametrize("options", [2, 4])
def test_false_feedback_is_what_learners_see_and_no_part_of_accuracy(options):
    table = categories(options)
    right = table["choice"] == table["outcome"]
    told = right ^ (table["trial"] % 5 == 0)
    data = read(table.assign(feedback_shown=np.where(told, "Correct", "Incorrect")))
    assert data.trials()["correct"].mean() == right.mean()
    seen = shown(data)
    assert seen.feedback[np.arange(60), seen.response].tolist() == told[:60].tolist()
    assert set(np.isfinite(seen.feedback).sum(axis=1)) == {2 if options == 2 else 1}
    assert_array_equal(seen.after(seen.response, None).feedback, seen.feedback)


@pytest.mark.parametrize(
    "namesake",
    [
        lambda table: {"reward": 10 * (table["choice"] == table["outcome"])},
        lambda table: {"reward": table["participant"] * 5},
        lambda table: {"feedback_shown": 1},
        lambda table: {"session": "morning"},
        lambda table: {"options": "left/right"},
        lambda table: {"deadline": 1500},
        lambda table: {f"item{n}": 3 for n in range(1, 13)},
    ],
)
def test_a_column_that_only_has_one_of_our_names_changes_nothing(namesake):
    table = categories(2)
    plain, data = read(table), read(table.assign(**namesake(table)))
    assert data.trials()[[*plain.trials()]].equals(plain.trials())
    assert all(name.endswith("_in_file") for name in {*data.trials()} - {*plain.trials()})
    assert_array_equal(shown(data).feedback, shown(plain).feedback)
    assert "was not read as our" in data.notes[0]
    assert subspace.read_data("lab", data.study).trials().equals(data.trials())


@pytest.mark.parametrize("counter", ["", "rows_in_order = true"])
def test_sixteen_days_in_a_file_each_are_read_in_order(counter):
    days = categories(2, people=16, trials=1500).rename(columns={"participant": "day"})
    days["block"] = (days["trial"] - 1) // 500 + 1
    folder(columns=f'{counter}\nfile_name = "sub-{{participant}}_*day{{session}}"')
    for day, own in days.groupby("day"):
        own.drop(columns="day").to_csv(f"lab/sub-A7_task_day{day}.csv", index=False)
    data = subspace.read_data("lab", "observed")
    trials = data.trials()
    assert set(trials["participant"]) == {"A7"}
    assert trials["u1"].tolist() == days["u1"].tolist()
    assert shown(data).session.tolist() == days["day"].tolist()
    assert trials["block"].tolist() == np.repeat(np.arange(1, 49), 500).tolist()


@pytest.mark.parametrize("names", [(0, 1), ("day9", "day10"), ("2024-12-30", "2025-01-02")])
def test_a_session_orders_the_rows_before_their_own_counter(names):
    table = categories(2).assign(session=lambda own: np.where(own["trial"] <= 30, *names))
    table["order"] = (table.pop("trial") - 1) % 30 + 1
    trials = read(table.sample(frac=1, random_state=0)).trials()
    assert trials["u1"].tolist() == table["u1"].tolist()
    assert trials["session"].tolist() == ([1] * 30 + [2] * 30) * 3


@pytest.mark.parametrize("names", [("pre", "post"), ("30/12/2024", "02/01/2025")])
def test_sessions_whose_order_is_unknown_are_asked_about(names):
    table = categories(2).assign(visit=lambda own: np.where(own["trial"] <= 30, *names))
    with pytest.raises(InputError, match="does not say when"):
        read(table, '[columns]\nsession = "visit"')


def test_deadlines_come_from_a_column_or_the_ceiling_or_the_design(cohort):
    table = categories(2).assign(deadline=lambda own: np.where(own["trial"] <= 30, 0.8, np.nan))
    assert shown(read(table)).deadline[29:31].tolist() == [0.8, np.inf]
    assert shown(read(table, analysis="rt_ceiling = 4")).deadline[29:31].tolist() == [0.8, 4]
    designed = subspace.read_data(cohort)
    assert set(shown(designed).deadline) == {load_study("quick").timing.response}


@pytest.mark.parametrize("task", [iowa, selection, watching, only_correct])
def test_the_trials_that_are_kept_with_fits_are_shown_alike(task):
    data = read(*task(), RIGHT_OR_WRONG)
    fitted_trials(data).to_csv("kept.csv", index=False)
    again = subspace.read_data(pd.read_csv("kept.csv"), data.study)
    assert again.trials()["correct"].equals(data.trials()["correct"])
    seen = trials_shown(again.participants[0].trials, again.study)
    for name in ("response", "feedback", "feedback_after", "items", "stimulus", "watched"):
        assert_array_equal(getattr(seen, name), getattr(shown(data), name))
