"""Seeded, balanced trial schedules, and who goes into which cell."""

from collections import Counter
from collections.abc import Iterable
from random import Random
from typing import NamedTuple, TypeVar

from study.design import Cell, Study, TrialsPhase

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
    for phase in study.trial_phases:
        chance = random_stream(study.seed, participant, phase.name)
        map_name = cell.map_of(phase.task)
        probabilities = study.maps[map_name].probabilities(levels).tolist()
        for block in _balanced_blocks(study, phase, chance):
            blocks_of[phase.task] += 1
            for stimulus in block:
                trials_of[phase.task] += 1
                schedule.append(
                    PlannedTrial(
                        order=len(schedule) + 1,
                        phase=phase.name,
                        task=phase.task,
                        map=map_name,
                        block=blocks_of[phase.task],
                        trial=trials_of[phase.task],
                        u1=stimulus // levels + 1,
                        u2=stimulus % levels + 1,
                        p_option1=probabilities[stimulus],
                        outcome=1 if chance.random() < probabilities[stimulus] else 2,
                    )
                )
    return schedule


def _balanced_blocks(study: Study, phase: TrialsPhase, chance: Random) -> list[list[int]]:
    """Deal whole shuffled decks of the stimuli into blocks, and shuffle each block."""
    blocks, length = study.shape(phase)
    deck = range(study.stimuli.levels**2)
    dealt = [card for _ in range(blocks * length // len(deck)) for card in shuffled(deck, chance)]
    return [shuffled(dealt[i : i + length], chance) for i in range(0, len(dealt), length)]


def next_cell(study: Study, taken: Iterable[str], booth: str = "") -> Cell:
    """One of the emptiest cells, at random: every round of participants fills each cell once."""
    counts = Counter(taken)
    fewest = min(counts[cell.name] for cell in study.cells)
    this_round = shuffled(study.cells, random_stream(study.seed, "allocation", booth, fewest))
    return next(cell for cell in this_round if counts[cell.name] == fewest)
