"""The decision bounds, as plain equations (Ashby and Gott's decision bound theory).

Each feature x runs from 0 to 1 over its range, and `noise` is an SD in those units. Before lapses:

    single        P(beyond criterion j) = Φ((x(feature) − criterion j) / noise)
                  The options region1, region2, … are chosen from low to high.
    conjunction   Two features are each judged so, independently. Each of the four quadrants has
                  its option, such as low_high where the first is low and the second high.
    linear        h = Σ weight i (x i − ½) − offset, and P(option 1) = Φ(h / noise)
    quadratic     h also has a weight for each square and product of the x i − ½.

With more than two options each has its own h. A task's two then compete by Φ of the difference,
and more by a softmax of 1.702 h / noise, which for two is within 0.01 of that.
"""

import re
from collections.abc import Mapping
from itertools import combinations_with_replacement

import numpy as np
import scipy

from study.arrays import Floats
from study.errors import InputError

SINGLE, CONJUNCTION, LINEAR, QUADRATIC = KINDS = (
    "bound-single",
    "bound-conjunction",
    "bound-linear",
    "bound-quadratic",
)
GUESSING = "chance"
COLUMNS = (  # of bounds.csv, before the parameters
    *("participant", "task", "condition", "stretch", "first_row", "last_row", "n_trials"),
    *("n_slips", "model", "log_likelihood", "n_parameters", "bic", "weight", "best"),
)
QUADRANTS = ("low_low", "low_high", "high_low", "high_high")
PROBIT_TO_LOGIT = 1.702
Named = Mapping[str, float]


def terms(kind: str, features: int) -> dict[str, tuple[int, ...]]:
    """Each weight's name, and the features whose product it weighs."""
    found: list[tuple[int, ...]] = [(n,) for n in range(features)]
    if kind == QUADRATIC:
        found += combinations_with_replacement(range(features), 2)
    return {"weight" + "x".join(str(n + 1) for n in term): term for term in found}


def expand(kind: str, x: Floats) -> Floats:
    """(trials, terms)"""
    return np.column_stack([(x[:, t] - 0.5).prod(axis=1) for t in terms(kind, x.shape[1]).values()])


def free_parameters(kind: str, features: int, categories: int) -> int:
    """For BIC. By custom, which feature is used and which option goes where are not counted."""
    if kind in (SINGLE, CONJUNCTION):
        return categories if kind == SINGLE else 3
    return (categories - 1) * (len(terms(kind, features)) + 1)


def chances(kind: str, x: Floats, options: int, named: Named) -> Floats:
    """(trials, options): of each choice, before lapses."""
    found, noise = np.zeros((len(x), options)), named["noise"]
    if kind == SINGLE:
        regions = [name for name in named if name.startswith("region")]
        cuts = sorted(named[f"criterion{n}"] for n in range(1, len(regions)))
        feature = x[:, _index(named, "feature", x.shape[1])]
        below = scipy.special.ndtr((np.array([-np.inf, *cuts, np.inf]) - feature[:, None]) / noise)
        for n, share in enumerate(np.diff(below).T, 1):
            found[:, _index(named, f"region{n}", options)] += share
    elif kind == CONJUNCTION:
        a, b = (
            scipy.special.ndtr(
                (x[:, _index(named, f"feature{n}", x.shape[1])] - named[f"criterion{n}"]) / noise
            )
            for n in (1, 2)
        )
        shares = (1 - a) * (1 - b), (1 - a) * b, a * (1 - b), a * b
        for name, share in zip(QUADRANTS, shares, strict=True):
            found[:, _index(named, name, options)] += share
    else:
        expanded, names, z = expand(kind, x), terms(kind, x.shape[1]), {}
        for option in range(options):
            ending = f"_option{option + 1}" if options > 2 else ""
            if options == 2 and option == 1:
                z[option] = np.zeros(len(x))
            elif f"offset{ending}" in named:
                weights = [named[name + ending] for name in names]
                z[option] = (expanded @ weights - named[f"offset{ending}"]) / noise
        each = np.column_stack([*z.values()])
        two = len(z) == 2
        found[:, [*z]] = (
            scipy.special.ndtr(each - each[:, ::-1])
            if two
            else scipy.special.softmax(PROBIT_TO_LOGIT * each, 1)
        )
    return found


def _index(named: Named, name: str, count: int) -> int:
    if not 1 <= (number := round(named[name])) <= count:
        raise InputError(f"Give the bound's {name} as a whole number from 1 to {count}.")
    return number - 1


def features_by_weight(kind: str, features: int, named: Named) -> list[int]:
    """From 0: those that the bound uses, the weightiest first."""
    if kind in (SINGLE, CONJUNCTION):
        return [round(x) - 1 for name, x in sorted(named.items()) if name.startswith("feature")]
    sizes, known = np.zeros(features), terms(kind, features)
    for name, x in named.items():
        sizes[[*known.get(re.sub("_option.*", "", name), ())]] += x**2
    return np.argsort(-sizes, kind="stable").tolist()
