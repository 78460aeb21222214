"""Each way in which a kind of bound can be laid over the stimuli, in the kernels' terms.

A point is a slope, which is 1 / noise, and then each criterion times it. For a linear or quadratic
bound it is the weights and the offset, over the noise. Features here run from −½ to ½.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations, permutations, product
from typing import NamedTuple

import numpy as np

from modelling.bounds.equations import PROBIT_TO_LOGIT, QUADRANTS, expand, terms
from study.arrays import Floats, Integers

CUTS, CROSS, SOFTMAX = range(3)  # parallel criteria, two at right angles, or one z a category
STEEPEST, FLATTEST = 200.0, 0.1  # So noise runs from 0.005 to 10 times a feature's range.
FARTHEST = 50.0  # A criterion or offset is then 5 SDs away, whatever the noise.
_SLOPES = np.array([4.0, 14.0, 50.0, STEEPEST])


class Choices(NamedTuple):
    x: Floats  # (trials, features), each from 0 to 1
    chosen: Integers  # as a place in `categories`
    categories: tuple[int, ...]  # the options, from 0, between which the bound decides
    options: int
    lapse: float


class Shape(NamedTuple):
    design: Floats
    link: int
    gives: Integers  # each region's category
    starts: Floats  # (steepnesses, candidates, parameters)
    name: Callable[[Floats], dict[str, float]]  # a point, as `equations.chances` takes it
    features: tuple[int, ...] = ()  # those that it has criteria on

    @property
    def limits(self) -> tuple[Floats, Floats]:
        low, high = np.full((2, self.design.shape[2]), [[-STEEPEST], [STEEPEST]])
        if self.features:
            low[0] = FLATTEST
        return low, high


def single(data: Choices) -> Iterator[Shape]:
    count = len(data.categories)
    sizes = np.bincount(data.chosen, minlength=count)
    for feature, x in enumerate(data.x.T - 0.5):
        means = np.bincount(data.chosen, x, count) / np.maximum(sizes, 1)
        by_mean = np.lexsort((means, sizes == 0)).tolist()
        orders = [by_mean] + [
            [*by_mean[:n], by_mean[n + 1], by_mean[n], *by_mean[n + 2 :]] for n in range(count - 1)
        ]
        design = _criteria_design([x] * (count - 1))
        for order in map(np.array, permutations(by_mean) if count <= 4 else orders):
            if count == 2:
                cuts = _gaps(x, 64)[:, None]
            else:  # Each region holds as many stimuli as its option was chosen for.
                cuts = np.quantile(x, sizes[order].cumsum()[None, :-1] / len(x))
            regions = {f"region{n + 1}": data.categories[k] + 1 for n, k in enumerate(order)}
            name = partial(_named_criteria, {"feature": feature + 1} | regions)
            yield Shape(design, CUTS, order, _at_each_slope(cuts), name, (feature,))


def conjunction(data: Choices, nested: tuple[Shape, Floats] | None) -> Iterator[Shape]:
    for pair in combinations(range(data.x.shape[1]), 2):
        a, b = data.x.T[[*pair]] - 0.5
        design = _criteria_design([a, b])
        grid = 9 if len(data.categories) == 2 and len(a) < 150 else 5
        starts = _at_each_slope(np.array([*product(_gaps(a, grid), _gaps(b, grid))]))[:3]
        # Someone who all but guesses is fitted best by a shallow bound, far from the stimuli.
        shallow = [[0.5, *cuts] for cuts in product((-1.2, -0.6, 0, 0.6, 1.2), repeat=2)]
        starts = np.concatenate([starts, np.resize(shallow, starts[:1].shape)])
        if nested and (feature := nested[0].features[0]) in pair:
            slope, cut = nested[1]  # With its other criterion far off, it is that single bound.
            far = np.array([[slope, cut, -STEEPEST], [slope, cut, STEEPEST]])
            far = far if feature == pair[0] else far[:, [0, 2, 1]]
            starts = np.concatenate([starts, np.resize(far, starts[:1].shape)])
        for gives in _quadrant_maps(len(data.categories)):
            fixed = {"feature1": pair[0] + 1, "feature2": pair[1] + 1}
            fixed |= {q: data.categories[k] + 1 for q, k in zip(QUADRANTS, gives, strict=True)}
            name = partial(_named_criteria, fixed)
            yield Shape(design, CROSS, np.array(gives), starts, name, pair)


def weighted(
    kind: str, data: Choices, nested: tuple[Shape, Floats] | None, rng: np.random.Generator
) -> Shape:
    """A linear or a quadratic bound. The last category's weights are 0."""
    columns = np.column_stack([expand(kind, data.x), -np.ones(len(data.x))])
    rows, size = len(data.categories) - 1, columns.shape[1]
    design = np.einsum("jk,ti->tjki", np.eye(rows), columns).reshape(len(columns), rows, -1)
    # Bounds in any direction, each through one of the stimuli.
    drawn = rng.normal(size=(96 if rows == 1 else 1, rows, size))
    drawn /= np.abs(drawn[..., :-1]).max(axis=2, keepdims=True)
    through = columns[rng.integers(len(columns), size=drawn.shape[:2]), :-1]
    drawn[..., -1] = (drawn[..., :-1] * through).sum(axis=2)
    starts = np.array([0, *_SLOPES[1:3], 0])[:, None, None, None] * drawn
    if nested:
        shape, point = nested
        if shape.features:
            starts[-1, :, 0, [shape.features[0], -1]] = point[:, None] * (1 - 2 * shape.gives[1])
        else:
            known = point.reshape(rows, -1)
            starts[-1, ..., : known.shape[1] - 1], starts[-1, ..., -1] = known[:, :-1], known[:, -1]
    starts, name = starts.reshape(*starts.shape[:2], -1), partial(_named_weights, kind, data)
    if rows == 1:
        return Shape(np.ascontiguousarray(design), CUTS, np.array([1, 0]), starts, name)
    design = np.ascontiguousarray(PROBIT_TO_LOGIT * design)
    return Shape(design, SOFTMAX, np.arange(rows + 1), starts, name)


def _quadrant_maps(categories: int) -> Iterator[tuple[int, ...]]:
    """Both features matter, and no category is in two quadrants that only touch at the corner."""
    for gives in product(range(categories), repeat=4):
        crossed = gives[0] == gives[3] or gives[1] == gives[2]
        if len(set(gives)) == categories and (
            sum(gives) % 2 == 1 if categories == 2 else not crossed
        ):
            yield gives


def _gaps(x: Floats, most: int) -> Floats:
    """Places between the values of a feature, and just beyond them."""
    values = np.unique(x)
    between = np.concatenate(
        [values[:1] - 0.02, (values[1:] + values[:-1]) / 2, values[-1:] + 0.02]
    )
    if len(between) <= most:
        return between
    return between[((np.arange(most) + 0.5) / most * len(between)).astype(int)]


def _criteria_design(features: Sequence[Floats]) -> Floats:
    design = np.zeros((len(features[0]), len(features), len(features) + 1))
    design[:, :, 0], design[:, :, 1:] = np.column_stack(features), -np.eye(len(features))
    return design


def _at_each_slope(cuts: Floats) -> Floats:
    return _SLOPES[:, None, None] * np.column_stack([np.ones(len(cuts)), cuts])


def _named_criteria(fixed: dict[str, int], point: Floats) -> dict[str, float]:
    cuts = np.clip(point[1:] / point[0] + 0.5, -FARTHEST, FARTHEST)
    criteria = {f"criterion{n}": float(cut) for n, cut in enumerate(cuts, 1)}
    return {**fixed, **criteria, "noise": float(1 / point[0])}


def _named_weights(kind: str, data: Choices, point: Floats) -> dict[str, float]:
    """The weights have a length of 1, so that a line's offset and noise are distances."""
    names = [*terms(kind, data.x.shape[1]), "offset"]
    table = np.append(point, np.zeros(len(names))).reshape(-1, len(names))
    length = max(float(np.linalg.norm(table[:, :-1])), FLATTEST)
    table = np.clip(table / length, -FARTHEST, FARTHEST)
    endings = [f"_option{option + 1}" for option in data.categories] if data.options > 2 else [""]
    return {
        name + ending: float(x)
        for ending, row in zip(endings, table, strict=False)
        for name, x in zip(names, row, strict=True)
    } | {"noise": 1 / length}
