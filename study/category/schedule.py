"""Seeded, balanced trial schedules."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, chain, pairwise
from random import Random
from typing import NamedTuple

from study.category.design import CategoryStudy
from study.category.phases import Criterion, TrialsPhase, deck_of
from study.design.base import Cell
from study.randomness import schedule_rng, shuffled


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
    outcome: int
    feedback: bool  # False on a probe
    cued_task: int  # the task that the participant is shown it as
    round: int  # counts the phase's blocks, however many tasks share them
    stimulus: int  # its number among the study's
    session: int = 1


class _Card(NamedTuple):
    task: int
    stimulus: int
    feedback: bool
    outcome: int | None = None  # if a list settles it


def make_schedule(
    study: CategoryStudy, cell: Cell, participant: str, correct: Sequence[object] = ()
) -> list[PlannedTrial]:
    """Every trial of one participant's session, outcomes included.

    `correct` says which trials so far were answered rightly. A phase ends with the block in which
    they met its criterion. Later blocks keep their numbers, which then mean the same for everyone.
    """
    features = [(*own, 0)[:2] for own in study.stimuli.features]
    schedule: list[PlannedTrial] = []
    sessions = study.session_numbers(cell)
    trials_of: Counter[int] = Counter()
    blocks_of: Counter[int] = Counter()
    for phase in (each for each in study.phases_of(cell) if isinstance(each, TrialsPhase)):
        rng, starts = schedule_rng(study.seed, participant, phase.name), [len(schedule)]
        maps = {
            t: study.maps[cell.map_of(t)].probabilities(study.stimuli.levels).tolist()
            for t in phase.tasks
        }
        blocks = (
            _listed_blocks(study, phase) if phase.listed else _mixed_blocks(study, phase, maps, rng)
        )
        for number, block in enumerate(blocks, 1):
            for task, stimulus, feedback, outcome in block:
                trials_of[task] += 1
                p = maps[task][stimulus]
                schedule.append(
                    PlannedTrial(
                        order=len(schedule) + 1,
                        phase=phase.name,
                        task=task,
                        map=cell.map_of(task),
                        block=blocks_of[task] + number,
                        trial=trials_of[task],
                        u1=features[stimulus][0],
                        u2=features[stimulus][1],
                        p_option1=p,
                        outcome=outcome or (1 if rng.random() < p else 2),
                        feedback=feedback and phase.feedback,
                        cued_task=phase.shown_as or task,
                        round=number,
                        stimulus=stimulus,
                        session=sessions[phase.name],
                    )
                )
            starts.append(len(schedule))
            if phase.criterion and len(correct) >= len(schedule):
                latest = pairwise(starts[-phase.criterion.in_a_row - 1 :])
                if is_met(phase.criterion, [correct[start:end] for start, end in latest]):
                    break
        blocks_of.update(dict.fromkeys(phase.tasks, len(blocks)))
    return schedule


def is_met(criterion: Criterion, blocks: Sequence[Sequence[object]]) -> bool:
    """By the last of these blocks. A miss counts as wrong."""
    latest = blocks[-criterion.in_a_row :]
    shares = [sum(each == 1 for each in block) / len(block) for block in latest]
    return len(shares) == criterion.in_a_row and min(shares) >= criterion.accuracy - 1e-9


def held_out(study: CategoryStudy, task: int, arm: str) -> set[int]:
    """The stimuli that never come with feedback in this task."""
    untaught = set(range(len(study.stimuli.features)))
    for phase in study.trial_phases(arm):
        teaches = phase.feedback and phase.probes_per_block < study.shape(phase)[1]
        if teaches and task in phase.tasks:
            listed = (trial.stimulus for trial in phase.listed if trial.feedback)
            untaught -= set(listed if phase.listed else deck_of(study.stimuli, phase))
    return untaught


def _listed_blocks(study: CategoryStudy, phase: TrialsPhase) -> list[list[_Card]]:
    cards = [_Card(phase.task, each.stimulus, each.feedback, each.outcome) for each in phase.listed]
    return [cards[start:end] for start, end in pairwise([0, *accumulate(study.lengths(phase))])]


def _mixed_blocks(
    study: CategoryStudy, phase: TrialsPhase, maps: dict[int, list[float]], rng: Random
) -> list[list[_Card]]:
    by_task = [_balanced_blocks(study, phase, task, rng) for task in phase.tasks]
    blocks = [shuffled(chain(*own), rng) for own in zip(*by_task, strict=True)]
    if phase.order == "random":
        return blocks
    queues = {}
    for task, p in maps.items():
        # The easier stimulus is the one whose outcome is more certain. Ties stay shuffled.
        # Rounded, so that no computer's last digit decides an order.
        ease = [round(abs(each - 0.5), 9) for each in p]
        own = [card.stimulus for block in blocks for card in block if card.task == task]
        queues[task] = iter(
            sorted(own, key=ease.__getitem__, reverse=phase.order == "easy-to-hard")
        )
    return [[card._replace(stimulus=next(queues[card.task])) for card in block] for block in blocks]


def _balanced_blocks(
    study: CategoryStudy, phase: TrialsPhase, task: int, rng: Random
) -> list[list[_Card]]:
    """Deal shuffled decks of the stimuli into blocks, and shuffle each. The last may be cut."""
    (blocks, length), deck = study.shape(phase), deck_of(study.stimuli, phase)
    decks = math.ceil(blocks * length / len(deck))
    dealt = [card for _ in range(decks) for card in shuffled(deck, rng)]
    hands = [shuffled(dealt[i : i + length], rng) for i in range(0, blocks * length, length)]
    probes = phase.probes_per_block
    return [[_Card(task, each, n >= probes) for n, each in enumerate(hand)] for hand in hands]
