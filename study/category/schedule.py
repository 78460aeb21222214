"""Seeded, balanced trial schedules."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import accumulate, chain, cycle, pairwise, repeat
from random import Random
from typing import Any, NamedTuple

import numpy as np

from study.category.design import CategoryStudy
from study.category.maps import GaussianMap, RewardMap
from study.category.phases import Criterion, TaskPhase, TrialsPhase, deck_of
from study.category.stimuli import Features, Stimuli
from study.design.base import MOST_OPTIONS, Cell
from study.randomness import schedule_rng, shuffled

_ROUNDS_MIXED = 10  # With fewer, the places on one trial would foretell those on the next.


class PlannedTrial(NamedTuple):
    order: int
    phase: str
    task: int
    map: str
    block: int
    trial: int
    u1: int | float
    u2: int | float
    p_option1: float
    outcome: int  # the place of the right option, or of the first that is best
    feedback: bool  # False on a probe
    cued_task: int  # the task that the participant is shown it as
    round: int  # counts the phase's blocks, however many tasks share them
    stimulus: int  # its number among the study's
    session: int = 1
    features: Features = ()  # All of them. Drawn stimuli are known by these, and by no number.
    # Each of these has an entry for each place.
    offered: tuple[int, ...] = (1, 2)  # the option that is there
    chances: tuple[float, ...] = ()
    rewards: tuple[int, ...] = ()  # what it would pay
    watched: bool = False
    choice_watched: int | None = None  # the place that is chosen for them
    reversals: int = 0  # of this task, so far
    tells_all: bool = True  # whether its feedback tells of the options that were not chosen

    def outcome_after(self, choice: int | None) -> int | None:
        """Of several options that pay best, it is the one chosen. If all are alike, none is."""
        if not self.rewards:
            return self.outcome
        best = [place for place, p in enumerate(self.chances, 1) if p == max(self.chances)]
        if len(best) == len(self.chances):
            return None
        return choice if choice in best else self.outcome

    def result(self, choice: int | None) -> dict[str, Any]:
        """What follows from the choice, by the names of the trial file's columns."""
        outcome, acted = self.outcome_after(choice), choice or self.choice_watched
        return {
            "choice": choice,
            "outcome": outcome,
            "correct": int(choice == outcome) if choice and outcome else None,
            "feedback": int(self.feedback and bool(choice or self.watched)),
            "watched": int(self.watched),
            "reward": self.rewards[acted - 1] if acted and self.rewards else None,
        }

    def of_each_place(self, study: CategoryStudy, result: Mapping[str, Any]) -> dict[str, Any]:
        """The columns that have a place's number in their names."""
        names, rewards = study.tasks[self.cued_task - 1].options, study.rewards
        columns: dict[str, Sequence[object]] = {
            "item": [*(names[option - 1] for option in self.offered), *[""] * MOST_OPTIONS],
            "p_option": [None] if rewards else self.chances,
            "worth": [*map(rewards.worth, self.chances)] if rewards else (),
            "reward": self.rewards if result["feedback"] and self.tells_all else (),
        }
        each = {f"{stem}{n}": x for stem, own in columns.items() for n, x in enumerate(own, 1)}
        return each | {"options": len(self.offered)}


class _Card(NamedTuple):
    task: int
    stimulus: int
    feedback: bool
    outcome: int | None = None  # if a list settles it
    features: Features = ()  # with their chances, if it is none of the study's numbered stimuli
    chances: tuple[float, ...] = ()
    sampled_from: int | None = None  # the option whose category it is of


def make_schedule(
    study: CategoryStudy, cell: Cell, participant: str, correct: Sequence[object] = ()
) -> list[PlannedTrial]:
    """Every trial of one participant's session, outcomes included.

    `correct` says which trials so far were answered rightly. A phase ends with the block in which
    they met its criterion. Later blocks keep their numbers, which then mean the same for everyone.
    """
    numbered = study.stimuli.features
    schedule: list[PlannedTrial] = []
    sessions = study.session_numbers(cell)
    trials_of, blocks_of, reversals = (
        dict.fromkeys(range(1, len(cell.maps) + 1), 0) for _ in range(3)
    )
    maps = {t: [*map(tuple, study.chances(name).tolist())] for t, name in enumerate(cell.maps, 1)}
    swaps: dict[tuple[int, int], list[int]] = {}  # by task and stimulus
    for phase in (each for each in study.phases_of(cell) if isinstance(each, TrialsPhase)):
        rng, starts = schedule_rng(study.seed, participant, phase.name), [len(schedule)]
        blocks = _blocks(study, cell, phase, maps, rng)
        own, session = study.during(phase, cell), sessions[phase.name]
        # Each has a generator of its own, so that using one changes nothing else.
        luck, placing, watching = (
            schedule_rng(study.seed, participant, phase.name, purpose)
            for purpose in ("rewards", "places", "watched")
        )
        offers = {task: _offers(own, task, placing) for task in phase.tasks}
        # Power draws millions of trials, so what holds for a phase is worked out here.
        turns = {(task, trials_of[task] + n) for task in phase.tasks for n in phase.reversals}
        pays, moves, tells_all = study.rewards, own.responses.moves_options, cache(own.tells_all)
        is_led, name, teaches = own.feedback_shows == "reward", phase.name, phase.feedback
        shown_as, drifts = phase.shown_as, pays and pays.drift
        for number, block in enumerate(blocks, 1):
            watched, task = _watched(phase, block, watching), 0
            for place, (of_task, stimulus, feedback, outcome, features, p, source) in enumerate(
                block
            ):
                if of_task != task:
                    task, offer = of_task, offers[of_task]
                    map_name, block_number = cell.maps[task - 1], blocks_of[task] + number
                trial = trials_of[task] = trials_of[task] + 1
                if turns and (task, trial - 1) in turns:
                    reversals[task] += 1
                    swaps = {key: own for key, own in swaps.items() if key[0] != task}
                p, features = p or maps[task][stimulus], features or numbered[stimulus]
                if pays and drifts:
                    p = maps[task][stimulus] = tuple([pays.drifted(x, luck) for x in p])
                if (turned := reversals[task]) % 2:
                    swap = _reversal(p, bool(pays))
                    if drifts:  # Values that later cross keep the options that they were given.
                        swap = swaps.setdefault((task, stimulus), swap)
                    p, source = tuple([p[n] for n in swap]), source and 1 + swap.index(source - 1)
                offered, is_watched = next(offer), place in watched
                chances = tuple([p[option - 1] for option in offered]) if moves else p
                if pays:
                    paid = [pays.paid(each, luck) for each in p]
                    rewards = tuple([paid[option - 1] for option in offered])
                    outcome = 1 + chances.index(max(chances))
                else:
                    rewards, outcome = (), 1 + offered.index(source or outcome or _drawn(p, rng))
                led = 1 + int(watching.random() * len(offered)) if is_watched and is_led else None
                row = (
                    len(schedule) + 1, name, task, map_name, block_number, trial,
                    features[0], features[1] if len(features) > 1 else 0, chances[0], outcome,
                    feedback and teaches, shown_as or task, number, stimulus, session, features,
                    offered, chances, rewards, is_watched, led, turned,
                    tells_all(len(offered), is_watched),
                )  # fmt: skip
                schedule.append(tuple.__new__(PlannedTrial, row))
            starts.append(len(schedule))
            if phase.criterion and len(correct) >= len(schedule):
                latest = pairwise(starts[-phase.criterion.in_a_row - 1 :])
                if is_met(phase.criterion, [correct[start:end] for start, end in latest]):
                    break
        for task in {*phase.tasks}:
            blocks_of[task] += len(blocks)
    return schedule


def practice_trials(study: CategoryStudy, participant: str, phase: TaskPhase) -> list[PlannedTrial]:
    """Each option is named in turn, among those of an offer that has it."""
    rng, task = schedule_rng(study.seed, participant, phase.name), phase.task
    named = [*dict.fromkeys(chain(*study.offers(task)))]
    options = shuffled((named[n % len(named)] for n in range(study.practice.trials)), rng)
    offers = _offers(study, task, rng)
    blank = PlannedTrial(0, phase.name, task, "", 0, 0, 0, 0, 0, 0, True, task, 0, 0)
    offered = (next(offer for offer in offers if option in offer) for option in options)
    return [
        blank._replace(offered=own, outcome=1 + own.index(option))
        for option, own in zip(options, offered, strict=True)
    ]


def _reversal(values: Sequence[float], are_paid: bool) -> list[int]:
    """For each option, from 0, the one whose value or probability it takes."""
    options = [*range(len(values))]
    if are_paid:  # The best becomes the worst, in whatever order they are listed.
        ranked = sorted(options, key=values.__getitem__)
        return [ranked[-1 - ranked.index(option)] for option in options]
    # A mirror would leave the middle one of an odd number with its old stimuli.
    return [options[-1], *options[:-1]] if len(options) % 2 else options[::-1]


def _drawn(chances: Sequence[float], rng: Random) -> int:
    left = rng.random()
    for option, chance in enumerate(chances, 1):
        if (left := left - chance) < 0:
            return option
    return 1 + chances.index(max(chances))  # They add up to a little less than 1.


def _offers(study: CategoryStudy, task: int, rng: Random) -> Iterator[tuple[int, ...]]:
    """Each set comes once a round. If they are shuffled, each option is as often in each place."""
    deck = study.offers(task)
    if not study.responses.moves_options:
        return repeat(deck[0])
    return _dealt(deck, study.responses.shuffle, rng)


def _dealt(deck: list[tuple[int, ...]], moving: bool, rng: Random) -> Iterator[tuple[int, ...]]:
    while moving:
        rounds: list[list[tuple[int, ...]]] = []
        while len(rounds) < _ROUNDS_MIXED:
            orders = [shuffled(offer, rng) for offer in deck]
            rounds += (
                shuffled([(*own[n % len(own) :], *own[: n % len(own)]) for own in orders], rng)
                for n in range(math.lcm(*map(len, deck)))
            )
        yield from chain(*shuffled(rounds, rng))
    while True:
        yield from shuffled(deck, rng)


def _watched(phase: TrialsPhase, block: list[_Card], rng: Random) -> set[int]:
    """Their places in the block. Probes are the last to be taken, as nothing would be seen."""
    if isinstance(phase.watched, bool):
        return {*range(len(block))} if phase.watched else set()
    places = sorted(shuffled(range(len(block)), rng), key=lambda n: not block[n].feedback)
    by_task = ([n for n in places if block[n].task == task] for task in phase.tasks)
    return {place for own in by_task for place in own[: phase.watched]}


def is_met(criterion: Criterion, blocks: Sequence[Sequence[object]]) -> bool:
    """By the last of these blocks. A miss counts as wrong."""
    latest = blocks[-criterion.in_a_row :]
    shares = [sum(each == 1 for each in block) / len(block) for block in latest]
    return len(shares) == criterion.in_a_row and min(shares) >= criterion.accuracy - 1e-9


def held_out(study: CategoryStudy, task: int, arm: str) -> set[int]:
    """The stimuli that never come with feedback in this task."""
    untaught = set() if study.is_continuous else set(range(len(study.stimuli.features)))
    for phase in study.trial_phases(arm):
        teaches = phase.feedback and phase.probes_per_block < study.shape(phase)[1]
        if teaches and task in phase.tasks:
            listed = (trial.stimulus for trial in phase.listed if trial.feedback)
            untaught -= set(listed if phase.listed else deck_of(study.stimuli, phase))
    return untaught


def _blocks(
    study: CategoryStudy,
    cell: Cell,
    phase: TrialsPhase,
    maps: Mapping[int, Sequence[Sequence[float]]],
    rng: Random,
) -> list[list[_Card]]:
    if phase.listed:
        cards = [
            _Card(phase.task, each.stimulus, each.feedback, each.outcome, each.features)
            for each in phase.listed
        ]
        cards = _with_chances(cards, study.maps[cell.map_of(phase.task)])
        return [cards[a:b] for a, b in pairwise([0, *accumulate(study.lengths(phase))])]
    by_task = []
    for task in phase.tasks:
        own = study.maps[cell.map_of(task)]
        if isinstance(own, GaussianMap) and not phase.chooses_stimuli:
            deck = [n for n, each in enumerate(own.categories) for _ in range(each.frequency)]
            hands = _balanced_blocks(study, phase, task, deck, rng)
            by_task.append([_sampled(hand, own, study.stimuli, rng) for hand in hands])
        else:
            by_task.append(_balanced_blocks(study, phase, task, deck_of(study.stimuli, phase), rng))
    blocks = [shuffled(chain(*own), rng) for own in zip(*by_task, strict=True)]
    if phase.order == "random":
        return blocks

    def ease(card: _Card) -> float:
        """How sure its outcome is. Rounded, so that no computer's last digit decides an order."""
        return round(max(card.chances or maps[card.task][card.stimulus]) - 0.5, 9)

    in_order = sorted(chain(*blocks), key=ease, reverse=phase.order == "easy-to-hard")
    queues = {task: iter([c for c in in_order if c.task == task]) for task in phase.tasks}
    return [[next(queues[c.task])._replace(feedback=c.feedback) for c in block] for block in blocks]


def _sampled(hand: list[_Card], own: GaussianMap, stimuli: Stimuli, rng: Random) -> list[_Card]:
    """The hand was dealt from the map's categories, and each card now gets a stimulus of its."""
    counts, options = Counter(card.stimulus for card in hand), own.options
    samples = {n: iter(own.categories[n].sample(counts[n], stimuli, rng)) for n in sorted(counts)}
    cards = [
        _Card(task, 0, feedback, features=next(samples[n]), sampled_from=options[n])
        for task, n, feedback, *_ in hand
    ]
    return _with_chances(cards, own)


def _with_chances(cards: list[_Card], own: RewardMap) -> list[_Card]:
    if not cards[0].features:
        return cards
    p = own.chances(np.array([card.features for card in cards])).tolist()
    return [card._replace(chances=tuple(each)) for card, each in zip(cards, cycle(p))]


def _balanced_blocks(
    study: CategoryStudy, phase: TrialsPhase, task: int, deck: list[int], rng: Random
) -> list[list[_Card]]:
    """Deal shuffled decks into blocks, and shuffle each. The last may be cut."""
    blocks, length = study.shape(phase)
    decks = math.ceil(blocks * length / len(deck))
    dealt = [card for _ in range(decks) for card in shuffled(deck, rng)]
    hands = [shuffled(dealt[i : i + length], rng) for i in range(0, blocks * length, length)]
    probes = phase.probes_per_block
    probe, usual = ({each: _Card(task, each, told) for each in {*deck}} for told in (False, True))
    return [[probe[n] for n in own[:probes]] + [usual[n] for n in own[probes:]] for own in hands]
