"""Stand-ins for the rewards that options would have paid, had they been chosen.

They serve only to simulate. Each is one of the person's own rewards, drawn from the few trials
nearest in time on which the same thing was chosen in the same circumstances.
"""

import numpy as np

from study.arrays import Floats, Integers, Mask
from study.reading.ordering import group_numbers

NEAREST = 6  # trials
_FEWEST = 3  # rewards, for a narrow kind of trial to be drawn from before a wider one


def stand_ins(
    paid: Floats,
    wanted: Mask,
    kinds: list[list[np.ndarray]],
    worth: Floats | None,
    rng: np.random.Generator,
) -> Floats:
    """`paid`, (trials, options), with its `wanted` gaps filled.

    Each of `kinds` lists the keys that must match, from the narrowest kind to the widest. If each
    option's `worth` is known, the rewards nearest in worth take the place of all but the first.
    """
    filled, seen = paid.flatten(), ~np.isnan(paid).ravel()
    gaps, luck = wanted.ravel() & ~seen, rng.random(paid.size)
    time = np.arange(paid.size) // paid.shape[1]
    groups = [
        group_numbers(*(np.broadcast_to(key, paid.shape).ravel() for key in keys)) for keys in kinds
    ]
    everything = np.zeros(paid.size, int)
    steps = [(group, time, _FEWEST) for group in groups]
    if worth is not None:
        known = worth.ravel()
        if (seen & (known == filled)).sum() == seen.sum() and len(np.unique(known[seen])) > 1:
            filled[gaps] = known[gaps]  # The file holds what each option would have paid.
            gaps &= np.isnan(filled)
        # Equal worths are shuffled, so that the same few trials do not serve for all.
        rank = np.argsort(np.lexsort((luck, known)))
        steps.insert(1, (np.isnan(known).astype(int), rank, _FEWEST))
    for group, place, fewest in [*steps, (everything, time, 1)]:
        rows = np.flatnonzero(gaps & (np.bincount(group, seen)[group] >= fewest))
        filled[rows] = filled[_near(rows, np.flatnonzero(seen), group, place, luck[rows])]
        gaps[rows] = False
    return filled.reshape(paid.shape)


def _near(
    rows: Integers, pool: Integers, group: Integers, place: Integers, luck: Floats
) -> Integers:
    """For each row, one of those in the pool and in its group that lie on either side of it."""
    key = group * (place.max() + 1) + place
    pool = pool[np.argsort(key[pool], kind="stable")]
    first, end = (np.searchsorted(group[pool], group[rows], side) for side in ("left", "right"))
    width = np.minimum(end - first, NEAREST)
    start = np.clip(np.searchsorted(key[pool], key[rows]) - width // 2, first, end - width)
    return pool[start + (luck * width).astype(int)]
