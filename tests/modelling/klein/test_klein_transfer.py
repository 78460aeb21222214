from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest

from modelling.klein import probing
from modelling.klein.error_surface import error_surfaces
from modelling.klein.learners import KLEIN_LEARNERS, IdealLearner
from modelling.klein.settings import klein_settings
from modelling.klein.symmetry import representatives, wrong_group
from modelling.klein.transfer import (
    first_pass_score,
    is_klein,
    measure_transfer,
    transfer_over_orders,
    with_control,
)
from modelling.workers import Workers
from study.errors import InputError
from tests.modelling.klein.tables import CYCLIC, KLEIN, TRIANGLE, group_of


def measured(group, learners, changes=(), runs=40, seed=1, jobs=1):
    return measure_transfer(group, learners, runs, seed, klein_settings(changes), Workers(jobs))


def triples(group):
    states, operators = range(len(group.states)), range(len(group.operators))
    return [(s, o, group.step(s, o)) for o in operators for s in states]


@pytest.fixture(scope="module")
def klein():
    return measured(KLEIN, KLEIN_LEARNERS)


@pytest.mark.slow
def test_the_klein_table(klein):
    table = klein.table
    assert table["learner"].tolist() == list(KLEIN_LEARNERS)
    assert table["best"].tolist() == [0, 0, 3, 4, 5, 6, 6, 6]
    assert table["worst"].tolist() == [0, 0, 1, 1, 3, 3, 3, 3]
    assert table["best_start"].tolist() == [0, 0, 0, 0, 0, 0, 6, 6]
    assert table["best_operator"].tolist() == [0, 0, 0, 0, 0, 0, 6, 7]
    assert table["published"].tolist() == ["0", "", "4", "", "5", "6", "6++", "humans: 6++"]
    assert table["never_fitted"].iloc[0] > 0
    assert not table["never_fitted"].iloc[2:].any()


@pytest.mark.slow
def test_only_tied_networks_need_the_right_group_first(klein):
    controlled = with_control(klein, KLEIN, 4, 1, klein_settings(()), Workers(1))
    above = controlled.table.set_index("learner")["best_above_control"]
    assert above["reduced":"tensor"].tolist() == [0, 0, 5, 6, 6]


def test_the_control_is_another_group():
    def twice_is_nothing(group):
        return all(group.step(group.step(s, o), o) == s for s, o, _ in triples(group))

    assert twice_is_nothing(KLEIN) and not twice_is_nothing(wrong_group(KLEIN))


def test_fitting_the_training_items_does_not_settle_the_one_held_out():
    surfaces = error_surfaces(KLEIN, 1, klein_settings(()))
    assert len(surfaces) == 8
    for surface in surfaces:
        middle = (len(surface.changes) // 2,) * 2
        assert max(surface.training[middle], surface.held_out[middle]) < 0.5
    assert min(surface.share_that_generalises for surface in surfaces) < 1


def test_the_ideal_learner_is_exact():
    klein = measured(KLEIN, ["ideal"])
    ideal = klein.table.set_index("learner").loc["ideal"]
    assert ideal["first_pass"] == pytest.approx(6 + 1 / 3 + 1 / 2)
    assert ideal["mean"] == pytest.approx(5.4)
    pairs = klein.subsets.query("learner == 'ideal' and trained == 2")
    assert pairs.groupby("suffices")["subsets"].sum().to_dict() == {0: 12, 1: 16}


@pytest.mark.slow
def test_the_table_does_not_hang_on_a_seed(klein):
    columns = ["best", "worst", "mean", "best_operator", "best_start"]
    first = klein.table.iloc[2:7].reset_index()
    other = measured(KLEIN, first["learner"].tolist(), seed=2).table
    pd.testing.assert_frame_equal(other[columns], first[columns])
    assert (other["first_pass"] != first["first_pass"]).all()


def test_reduced_transfers_exactly_when_every_wiring_that_fits_is_right():
    items = triples(KLEIN)
    wirings = list(product(product(range(4), repeat=4), product(range(2), repeat=2)))
    reached = [[KLEIN.step(state[s], shape[o]) for s, o, _ in items] for state, shape in wirings]

    def settles(example):
        shown = [4 * "HV".index(o) + "ABCD".index(s) for s, _, o in filter(None, example)]
        for units in reached:
            output = {}
            fits = all(output.setdefault(units[n], items[n][2]) == items[n][2] for n in shown)
            if fits and [output.get(unit) for unit in units] != [end for *_, end in items]:
                return False
        return True

    rows = measured(KLEIN, ["reduced"]).subsets
    assert rows["suffices"].tolist() == [settles(text.split(", ")) for text in rows["example"]]


def test_the_same_learners_transfer_on_the_cyclic_group():
    table = measured(CYCLIC, KLEIN_LEARNERS[2:], runs=20).table
    # Two items of the cyclic group can show all four strings, so none is left over.
    assert table["best"].tolist() == [3, 4, 6, 6, 6, 6]
    assert table["best_start"].tolist() == [0, 0, 0, 0, 6, 6]
    assert set(table["published"]) == {""}


@pytest.mark.parametrize(
    ("change", "best"), [("normalise=false", [3, 5, 5]), ("tie_weights=false", [4, 3, 4])]
)
@pytest.mark.slow
def test_taking_a_mechanism_away_lowers_transfer(change, best):
    learners = ["reduced-one-to-one", "bidirectional", "non-local"]
    assert measured(KLEIN, learners, [change]).table["best"].tolist() == best


class Positional(IdealLearner):
    """Takes the nth string for the nth state."""

    def begin(self, strings, shapes):
        self.strings, self.shapes = list(strings), list(shapes)

    def learn(self, item):
        pass

    def probabilities(self, item, asked):
        if asked != "end":
            return dict.fromkeys(self.strings + self.shapes, 0.0)
        end = KLEIN.step(self.strings.index(item.start), self.shapes.index(item.operator))
        return {string: float(n == end) for n, string in enumerate(self.strings)}


def test_a_learner_that_takes_positions_for_states_earns_nothing(monkeypatch):
    monkeypatch.setattr(probing, "new_learner", lambda *_: Positional(KLEIN))
    assert measured(KLEIN, ["ideal"]).table.loc[0, "best"] == 0


@pytest.mark.parametrize(("failures", "best"), [(1, 6), (2, 0)])
def test_runs_that_never_fit_are_counted_and_scored(monkeypatch, failures, best):
    class Deaf(IdealLearner):
        def learn(self, item):
            pass

    learners = iter([Deaf(KLEIN)] * failures + [IdealLearner(KLEIN)] * (20 - failures))
    monkeypatch.setattr(probing, "new_learner", lambda *_: next(learners))
    row = measured(KLEIN, ["ideal"], runs=20).table.loc[0]
    assert (row["best"], row["never_fitted"], row["first_never_fitted"]) == (best, *[failures] * 2)
    assert row["never_fitted_share"] == failures / 20


def test_held_out_items_are_never_taught_and_answers_never_shown(monkeypatch):
    taught = []

    class Spy(IdealLearner):
        def begin(self, strings, shapes):
            super().begin(strings, shapes)
            taught.append(set())

        def learn(self, item):
            super().learn(item)
            taught[-1].add(item)

        def probabilities(self, item, asked):
            assert getattr(item, asked) == ""
            return super().probabilities(item, asked)

    monkeypatch.setattr(probing, "new_learner", lambda *_: Spy(KLEIN))
    subsets = measured(KLEIN, ["ideal"], runs=1).subsets
    assert [len(items) for items in taught] == [8, *subsets["trained"]]
    assert not set().union(*taught[0]) & set().union(*taught[-1])


def test_results_depend_on_neither_the_workers_nor_the_other_learners():
    alone = measured(TRIANGLE, ["bidirectional"], runs=25)
    shared = measured(TRIANGLE, ["bidirectional", "ideal"], runs=25, jobs=2)
    pd.testing.assert_frame_equal(alone.subsets, shared.subsets.iloc[: len(alone.subsets)])


@pytest.mark.parametrize("group", [KLEIN, CYCLIC, TRIANGLE])
def test_symmetry_classes_match_a_search_of_all_relabellings(group):
    items = triples(group)
    relabelled = [
        [(state[s], shape[o], state[e]) for s, o, e in items]
        for state in permutations(range(len(group.states)))
        for shape in permutations(range(len(group.operators)))
    ]
    moves = [[items.index(item) for item in each] for each in relabelled if set(each) == set(items)]
    assert representatives(group) == [
        min(sum(2**to for n, to in enumerate(move) if subset & 2**n) for move in moves)
        for subset in range(2 ** len(items))
    ]


@pytest.mark.slow
def test_the_klein_group_has_43_classes(klein):
    sizes = klein.subsets.groupby("learner")["subsets"]
    assert (set(sizes.size()), set(sizes.sum())) == ({43}, {256})


@pytest.mark.parametrize("seed", range(5))
def test_summaries_match_a_walk_through_every_order(seed):
    rng = np.random.default_rng(seed)
    suffices, accuracy = [False, *(rng.random(30) < 0.3), True], rng.random(32)
    walks = [np.cumsum([0, *order]) for order in permutations([1, 2, 4, 8, 16])]
    left = [5 - [suffices[subset] for subset in walk].index(True) for walk in walks]
    assert transfer_over_orders(suffices) == pytest.approx((max(left), min(left), np.mean(left)))
    passes = [accuracy[walk[:-1]].sum() for walk in walks]
    assert first_pass_score(accuracy) == pytest.approx(np.mean(passes))


def test_the_klein_group_is_known_by_its_structure():
    assert is_klein(group_of("WXYZ", across="YZWX", along="XWZY"))
    assert not is_klein(group_of("ABCD", H="BACD", V="ABDC"))
    assert not is_klein(CYCLIC)


def test_impossible_requests_are_refused():
    with pytest.raises(InputError, match=r"14 items.*12 items at most"):
        measured(group_of("ABCDEFG", up="BCDEFGA", down="GABCDEF"), ["ideal"])
    with pytest.raises(InputError, match="`runs` is 0"):
        measured(KLEIN, ["ideal"], runs=0)
    with pytest.raises(InputError, match="No learner"):
        measured(KLEIN, [])
