from itertools import combinations, permutations

import numpy as np
import pytest

from study.design.settings import validate
from study.errors import InputError
from study.klein.deduction import Deduction, Item
from study.klein.group import MAX_OPERATORS, MAX_STATES, Group


def table(states, **operators):
    return {"states": list(states), "operators": {k: list(v) for k, v in operators.items()}}


KLEIN = Group(**table("ABCD", H="BADC", V="DCBA"))
CYCLIC = Group(**table("ABCD", up="BCDA", down="DABC"))
OVERLAPPING = Group(**table("ABCD", X="BACD", Y="BCDA", Z="ABDC"))
STRINGS, SHAPES = ["PEJ", "BIP", "JAS", "KOT"], ["ring", "star", "kite"]


def items_of(group, strings, shapes):
    named = dict(zip(group.states, strings, strict=True))
    return [
        Item(named[start], shape, named[end])
        for shape, ends in zip(shapes, group.operators.values(), strict=False)
        for start, end in zip(group.states, ends, strict=True)
    ]


def reasoner(group, seen=()):
    deduction = Deduction(group, sorted(STRINGS), sorted(SHAPES[: len(group.operators)]))
    for item in seen:
        deduction.observe(item)
    return deduction


def test_step_reads_the_table():
    assert [CYCLIC.step(state, 0) for state in range(4)] == [1, 2, 3, 0]
    assert [CYCLIC.step(state, 1) for state in range(4)] == [3, 0, 1, 2]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (table("ABCD", H="BBDC"), "H is not a permutation.* B more than once and never to A"),
        (table("ABCD", H="BADE"), "'E', which is not a state. Use only A, B, C, D"),
        (table("ABCD", H="bADC"), "Did you mean B"),
        (table("ABCD", H="BAD"), "H lists 3 of 4 states"),
        (table("ABCA", H="BACA"), "states: A is listed more than once"),
        (table("ABCD", H="BADC", V="BADC"), "H and V are identical"),
        (table("A", H="A"), "from 2 to 8 states"),
        (table("ABCDEFGHI", H="BCDEFGHIA"), "from 2 to 8 states"),
        (table("AB"), "from 1 to 4 operators"),
        (table("ABC", P="ABC", Q="ACB", R="BAC", S="BCA", T="CAB"), "from 1 to 4 operators"),
        (table("A ", H=" A"), "a state has no name"),
        (table("AB", **{"": "BA"}), "an operator has no name"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(bad, message):
    with pytest.raises(InputError, match=message):
        validate(Group, bad, "lab.toml")


def test_two_trials_settle_the_rest_exactly_when_their_shapes_differ():
    items = items_of(KLEIN, STRINGS, SHAPES)
    settling = [
        pair
        for pair in combinations(items, 2)
        if all(reasoner(KLEIN, pair).deducible(item, "end") for item in items)
    ]
    assert len(settling) == 16
    assert all(first.operator != second.operator for first, second in settling)
    assert len(reasoner(KLEIN, items).alignments()[0]) == 8


def test_every_order_has_six_deducible_items_and_two_guesses():
    items, rng = items_of(KLEIN, STRINGS, SHAPES), np.random.default_rng(1)
    for _ in range(50):
        deduction, scores = reasoner(KLEIN), []
        for item in [items[i] for i in rng.permutation(8)]:
            scores.append(deduction.probabilities(item, "end")[item.end])
            assert deduction.deducible(item, "end") == (scores[-1] == 1)
            deduction.observe(item)
        assert sorted(scores) == pytest.approx([1 / 3, 1 / 2] + [1] * 6)


@pytest.mark.parametrize("group", [KLEIN, CYCLIC, OVERLAPPING])
@pytest.mark.parametrize("asked", ["end", "operator", "start"])
def test_chances_match_a_count_of_possible_instances(group, asked):
    shapes = SHAPES[: len(group.operators)]
    items, rng = items_of(group, STRINGS, shapes), np.random.default_rng(2)
    worlds = [
        set(items_of(group, s, o)) for s in permutations(STRINGS) for o in permutations(shapes)
    ]
    for size in [0, 1, 1, 2, 2, 3, 3, 4]:
        seen = [items[i] for i in rng.permutation(len(items))[:size]]
        possible = [world for world in worlds if world.issuperset(seen)]
        for item in items:
            counts = {
                token: sum(item._replace(**{asked: token}) in world for world in possible)
                for token in (shapes if asked == "operator" else STRINGS)
            }
            expected = {token: n / sum(counts.values()) for token, n in counts.items()}
            hidden = item._replace(**{asked: "?"})
            assert reasoner(group, seen).probabilities(hidden, asked) == pytest.approx(expected)


def test_a_contradiction_or_a_wrong_set_of_tokens_is_an_error():
    with pytest.raises(ValueError, match="contradicts"):
        reasoner(KLEIN, [Item("PEJ", "ring", "BIP"), Item("BIP", "ring", "JAS")])
    with pytest.raises(ValueError, match="4 different tokens"):
        Deduction(KLEIN, ["PEJ", "PEJ", "JAS", "KOT"], SHAPES[:2])


def test_the_largest_table_is_deduced():
    states = [f"s{i}" for i in range(MAX_STATES)]
    shifts = {f"by{n}": states[n:] + states[:n] for n in range(1, MAX_OPERATORS + 1)}
    group = Group(states=states, operators=shifts)
    *seen, last = items_of(group, states, list(shifts))
    deduction = Deduction(group, states[::-1], list(shifts)[::-1])
    assert not deduction.deducible(last, "end")
    for item in seen:
        deduction.observe(item)
    assert deduction.probabilities(last, "end")[last.end] == 1
