"""Seeded, balanced trial schedules, and who goes into which cell."""

from collections import Counter
from collections.abc import Iterable
from random import Random
from typing import NamedTuple, TypeVar

from study.common import BaseStudy, Cell
from study.design import Study
from study.phases import TrialsPhase

Item = TypeVar("Item")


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


def random_stream(seed: int, *purpose: object) -> Random:
    """Chance that depends on the seed and the purpose alone.

    Python promises the same `random()` values from a seed in every release and NumPy does not,
    so a schedule drawn from this can be drawn again on another machine, years later.
    """
    return Random("/".join(map(str, (seed, *purpose))).casefold())


def shuffled(items: Iterable[Item], chance: Random) -> list[Item]:
    return sorted(items, key=lambda _: chance.random())  # `shuffle` carries no such promise.


def make_schedule(study: Study, cell: Cell, participant: str) -> list[PlannedTrial]:
    """Every trial of one participant's session, outcomes included."""
    levels = study.stimuli.levels
    schedule: list[PlannedTrial] = []
    trials_of: Counter[int] = Counter()
    blocks_of: Counter[int] = Counter()
    for phase in study.trial_phases(cell.arm):
        chance = random_stream(study.seed, participant, phase.name)
        maps = {t: study.maps[cell.map_of(t)].probabilities(levels).tolist() for t in phase.tasks}
        for number, block in enumerate(_mixed_blocks(study, phase, chance), 1):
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
                        outcome=1 if chance.random() < maps[task][stimulus] else 2,
                        feedback=feedback,
                        cued_task=phase.shown_as or task,
                        round=number,
                    )
                )
    return schedule


def _mixed_blocks(
    study: Study, phase: TrialsPhase, chance: Random
) -> list[list[tuple[int, int, bool]]]:
    """Each block's trials, as their task, stimulus and whether they have feedback."""
    by_task = {task: _balanced_blocks(study, phase, chance) for task in phase.tasks}
    return [
        shuffled(
            (
                (task, stimulus, place >= phase.probes_per_block)
                for task, blocks in by_task.items()
                for place, stimulus in enumerate(blocks[number])
            ),
            chance,
        )
        for number in range(study.shape(phase)[0])
    ]


def _balanced_blocks(study: Study, phase: TrialsPhase, chance: Random) -> list[list[int]]:
    """Deal whole shuffled decks of the stimuli into blocks, and shuffle each block."""
    blocks, length = study.shape(phase)
    deck = range(study.stimuli.levels**2)
    dealt = [card for _ in range(blocks * length // len(deck)) for card in shuffled(deck, chance)]
    return [shuffled(dealt[i : i + length], chance) for i in range(0, len(dealt), length)]


def next_cell(study: BaseStudy, taken: Iterable[str], booth: str = "") -> Cell:
    """One of the emptiest cells, at random: every round of participants fills each cell once."""
    counts = Counter(taken)
    fewest = min(counts[cell.name] for cell in study.cells)
    this_round = shuffled(study.cells, random_stream(study.seed, "allocation", booth, fewest))
    return next(cell for cell in this_round if counts[cell.name] == fewest)
