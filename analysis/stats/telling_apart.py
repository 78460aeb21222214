"""How often a study would pick the learner that made its data, from one pool of fitted people.

Studies are drawn from the pool with replacement. The pool is itself a sample, and power depends on
it through its dz. So the same studies are run again with the pool shifted to each end of that dz's
bootstrap interval.
"""

from itertools import product

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from study.arrays import Floats

FEWEST = 8  # participants
WANTED = (80, 90)  # percent
_ENDS = {"": "power", "_ci_low": "ci_high", "_ci_high": "ci_low"}  # More power needs fewer people.
_BOOTSTRAPS = 2000
_AT_ONCE = 1_000_000  # draws in memory


def telling_apart(
    gains: Floats, most: int, replications: int, rng: np.random.Generator, alpha: float
) -> pd.DataFrame:
    """A row for every size up to `most`. `gains` are each person's, for the true learner.

    `power` is the share of studies whose t interval lies above 0, and `wrong` the share below.
    `participants_for_80` is the size from which power stays at 80%, or NaN if none here does.
    """
    mean, sd, sizes = gains.mean(), gains.std(ddof=1), np.arange(FEWEST, most + 1)
    again = (rng.choice(gains, len(gains)) for _ in range(_BOOTSTRAPS))
    means, sds = np.array([(each.mean(), each.std(ddof=1)) for each in again]).T
    ends = np.quantile(means / np.where(sds > 0, sds, np.inf), [0.025, 0.975])
    counts, step = np.zeros((4, len(sizes))), max(_AT_ONCE // most, 1)
    for done in range(0, replications, step):
        drawn = rng.choice(gains - mean, (min(step, replications - done), most))
        error, square = (np.cumsum(x, axis=1)[:, FEWEST - 1 :] / sizes for x in (drawn, drawn**2))
        sem = np.sqrt(np.maximum(square - error**2, 0) / (sizes - 1))
        margin = stdtrit(sizes - 1, 1 - alpha / 2) * sem
        counts[:3] += [(error + true > margin).sum(axis=0) for true in (mean, *ends * sd)]
        counts[3] += (error + mean < -margin).sum(axis=0)
    power, low, high, wrong = counts / replications
    # The replications' own error is independent of the pool's. It is Agresti and Coull's.
    share = (counts[0] + 2) / (replications + 4)
    own = ndtri(0.975) * np.sqrt(share * (1 - share) / (replications + 4))
    columns = {
        "participants": sizes,
        "power": power,
        "ci_low": (power - np.hypot(power - low, own)).clip(0),
        "ci_high": (power + np.hypot(high - power, own)).clip(max=1),
        "wrong": wrong,
        "gain": mean,
        "dz": mean / sd if sd else 0.0,
        "dz_ci_low": ends[0],
        "dz_ci_high": ends[1],
    }
    curve = pd.DataFrame(columns)
    for percent, (end, name) in product(WANTED, _ENDS.items()):
        stays = curve[name][::-1].cummin() >= percent / 100
        curve[f"participants_for_{percent}{end}"] = curve["participants"][stays].min()
    return curve
