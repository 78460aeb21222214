"""The report's transfer tests, run on thousands of simulated studies at once."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from analysis.sections.power import rate
from analysis.stats.statistic import ALPHA
from modelling.workers import seeded_rng
from study.arrays import Floats

# Columns of a person's scores: accuracy in the source task, the target task, and a retest.
SOURCE, TARGET, RETEST = range(3)
Cells = Mapping[tuple[str, str], Floats]  # (people, 3), by first subspace and "same" or "different"
Outcome = tuple[Floats, Floats]  # for each study: the effect's sign, and p


def _r(group: Floats) -> Floats:
    pairs = group[..., :2] - group[..., :2].mean(axis=1, keepdims=True)
    x, y = (pairs / pairs.std(axis=1, keepdims=True)).transpose(2, 0, 1)
    return (x * y).mean(axis=1)


def _from_t(t: Floats, df: Floats | float) -> Outcome:
    return t, 2 * scipy.stats.t.sf(np.abs(t), df)


def _r_same(same: Floats, different: Floats) -> Outcome:
    r, df = _r(same), same.shape[1] - 2
    return _from_t(r * np.sqrt(df / (1 - r**2)), df)


def _fisher_z(same: Floats, different: Floats) -> Outcome:
    error = np.sqrt(1 / (same.shape[1] - 3) + 1 / (different.shape[1] - 3))
    return _from_t((np.arctanh(_r(same)) - np.arctanh(_r(different))) / error, np.inf)


def _groups_differ(weights: tuple[int, ...], pooled: bool) -> Callable[[Floats, Floats], Outcome]:
    """With two tasks, each F of the split-plot ANOVA is a t test on their sum or difference."""
    used = np.flatnonzero(weights)

    def test(same: Floats, different: Floats) -> Outcome:
        a, b = (group[..., used] @ np.array(weights)[used] for group in (same, different))
        summaries = [value for x in (a, b) for value in (x.mean(1), x.std(1, ddof=1), x.shape[1])]
        return scipy.stats.ttest_ind_from_stats(*summaries, equal_var=pooled)

    return test


def _improves(same: Floats, different: Floats) -> Outcome:
    everyone = np.concatenate([same, different], axis=1)
    change = everyone[..., TARGET] - everyone[..., SOURCE]
    n = change.shape[1]
    return _from_t(change.mean(axis=1) / change.std(axis=1) * np.sqrt(n - 1), n - 1)


def _learns(same: Floats, different: Floats) -> Outcome:
    above = np.concatenate([same, different], axis=1)[..., SOURCE] - 0.5
    n = above.shape[1]
    return _from_t(above.mean(axis=1) / above.std(axis=1) * np.sqrt(n - 1), n - 1)


class Test(NamedTuple):
    title: str
    run: Callable[[Floats, Floats], Outcome]


TESTS = {
    "z_all": Test("Correlation higher in the same subspace", _fisher_z),
    "r_same_all": Test("Positive correlation in the same subspace", _r_same),
    "gain_all": Test("Task {target} better in the same subspace", _groups_differ((0, 1, 0), False)),
    "F_interaction_all": Test("Task × subspace", _groups_differ((-1, 1, 0), True)),
    "F_subspace_all": Test("Subspace, over both tasks", _groups_differ((1, 1, 0), True)),
    "interference_subspace": Test(
        "Less interference in the same subspace", _groups_differ((0, 0, 1), False)
    ),
    "change": Test("Task {target} better than task {source}", _improves),
    "above_chance": Test("Accuracy above chance", _learns),
}
TRANSFER_TESTS = list(TESTS)[:5]


def power_table(
    cells: Cells, tests: Sequence[str], sizes: Sequence[int], replications: int, seed: int
) -> pd.DataFrame:
    """Power is the share of studies with p < .05 in the predicted direction."""
    rows = []
    for size in sizes:
        rng = seeded_rng(seed, "power", size)
        found, false = dict.fromkeys(tests, 0), dict.fromkeys(tests, 0)
        step = max(1, 500_000 // size)
        for start in range(0, replications, step):
            studies = min(step, replications - start)
            real = _draw(cells, size, studies, rng)
            mixed = _draw(_without_group_effect(cells), size, studies, rng)
            for name in tests:
                with np.errstate(all="ignore"):  # Scores that do not vary give no result.
                    sign, p = TESTS[name].run(*real)
                    null_p = TESTS[name].run(*_with_no_effect(name, mixed, rng))[1]
                found[name] += int(((sign > 0) & (p < ALPHA)).sum())
                false[name] += int((null_p < ALPHA).sum())
        rows += [
            {"test": name, "participants": size, "replications": replications}
            | rate(found[name], replications, "power", "ci")
            | rate(false[name], replications, "false_positive_rate", "false_positive_ci")
            for name in tests
        ]
    table = pd.DataFrame(rows)
    return table.sort_values("test", key=lambda names: names.map(list(tests).index), kind="stable")


def _draw(cells: Cells, size: int, studies: int, rng: np.random.Generator) -> list[Floats]:
    """The same-subspace and the different-subspace group, each (studies, people, 3)."""
    # Alternating, so that a size that does not divide evenly still balances the two groups.
    ranked = {key: [k for k in cells if k[1] == key[1]].index(key) for key in cells}
    groups = {"same": [np.empty((studies, 0, 3))], "different": [np.empty((studies, 0, 3))]}
    for place, key in enumerate(sorted(cells, key=lambda key: (ranked[key], key[1]))):
        count = size // len(cells) + (place < size % len(cells))
        groups[key[1]].append(cells[key][rng.integers(len(cells[key]), size=(studies, count))])
    return [np.concatenate(parts, axis=1) for parts in groups.values()]


def _without_group_effect(cells: Cells) -> Cells:
    """Both groups come from everyone who had that first subspace."""
    return {key: np.vstack([x for k, x in cells.items() if k[0] == key[0]]) for key in cells}


def _with_no_effect(test: str, groups: list[Floats], rng: np.random.Generator) -> list[Floats]:
    """Mixing the groups is enough for a test between them. The others need more."""
    changed = [group.copy() for group in groups]
    for group in changed:
        flipped = rng.random(group.shape[:2]) < 0.5
        if test == "r_same_all":
            group[..., TARGET] = rng.permuted(group[..., TARGET], axis=1)
        elif test == "change":
            group[flipped] = group[flipped][:, [TARGET, SOURCE, RETEST]]
        elif test == "above_chance":
            group[flipped] = 1 - group[flipped]
    return changed
