"""Seeded, balanced trial schedules."""

import math
from collections import Counter
from random import Random
from typing import NamedTuple

from study.design.base import Cell
from study.randomness import schedule_rng, shuffled
from study.reward_maps.design import RewardMapStudy
from study.reward_maps.phases import TrialsPhase


class PlannedTrial(NamedTuple):
    order: int
    phase: str
    task: int
    map: str
    block: int
    trial: int
    u1: int
    u2: int
    p_option1: float
    outcome: int
    feedback: bool  # False on a probe
    cued_task: int  # the task that the participant is shown it as
    round: int  # counts the phase's blocks, however many tasks share them


def make_schedule(study: RewardMapStudy, cell: Cell, participant: str) -> list[PlannedTrial]:
    """Every trial of one participant's session, outcomes included."""
    levels = study.stimuli.levels
    schedule: list[PlannedTrial] = []
    trials_of: Counter[int] = Counter()
    blocks_of: Counter[int] = Counter()
    for phase in study.trial_phases(cell.arm):
        rng = schedule_rng(study.seed, participant, phase.name)
        maps = {t: study.maps[cell.map_of(t)].probabilities(levels).tolist() for t in phase.tasks}
        for number, block in enumerate(_mixed_blocks(study, phase, rng), 1):
            blocks_of.update(phase.tasks)
            for task, stimulus, feedback in block:
                trials_of[task] += 1
                schedule.append(
                    PlannedTrial(
                        order=len(schedule) + 1,
                        phase=phase.name,
                        task=task,
                        map=cell.map_of(task),
                        block=blocks_of[task],
                        trial=trials_of[task],
                        u1=stimulus // levels + 1,
                        u2=stimulus % levels + 1,
                        p_option1=maps[task][stimulus],
                        outcome=1 if rng.random() < maps[task][stimulus] else 2,
                        feedback=feedback,
                        cued_task=phase.shown_as or task,
                        round=number,
                    )
                )
    return schedule


def _mixed_blocks(
    study: RewardMapStudy, phase: TrialsPhase, rng: Random
) -> list[list[tuple[int, int, bool]]]:
    """Each block's trials, as their task, stimulus and whether they have feedback."""
    by_task = {task: _balanced_blocks(study, phase, rng) for task in phase.tasks}
    return [
        shuffled(
            (
                (task, stimulus, place >= phase.probes_per_block)
                for task, blocks in by_task.items()
                for place, stimulus in enumerate(blocks[number])
            ),
            rng,
        )
        for number in range(study.shape(phase)[0])
    ]


def _balanced_blocks(study: RewardMapStudy, phase: TrialsPhase, rng: Random) -> list[list[int]]:
    """Deal shuffled decks of the stimuli into blocks, and shuffle each. The last may be cut."""
    blocks, length = study.shape(phase)
    deck = range(study.stimuli.levels**2)
    decks = math.ceil(blocks * length / len(deck))
    dealt = [card for _ in range(decks) for card in shuffled(deck, rng)]
    return [shuffled(dealt[i : i + length], rng) for i in range(0, blocks * length, length)]
