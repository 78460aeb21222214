"""The best bound of a kind for some choices.

With lapses, the likelihood has a broad optimum and often sharp ones, which put a few choices down
to lapses and part the rest cleanly. So many bounds of each steepness are scored, and the best are
climbed. Steeper bounds are then drawn around the optima, until that finds nothing better.
"""

from typing import NamedTuple

import numpy as np

from modelling.bounds import kernels, shapes
from modelling.bounds.equations import CONJUNCTION, LINEAR, QUADRATIC, SINGLE
from modelling.bounds.shapes import STEEPEST, Choices, Shape
from study.arrays import Floats

_MOST_SEARCHED = 1000  # trials. With more, only the last climb sees them all.
_CLIMBED = 3  # of each steepness
_MOST_ROUNDS = 5
_SAME = 0.01  # nats between two optima


class Optimum(NamedTuple):
    log_likelihood: float
    shape: int
    point: Floats
    information: Floats


class Search:
    """A bound starts from the best of the simpler kind within it, so it is never the worse."""

    def __init__(self, data: Choices) -> None:
        self._data, self._found = data, dict[str, tuple[Shape, Floats]]()
        self._lapses = data.lapse, data.lapse / data.options
        self._rows = np.arange(len(data.chosen))
        if len(self._rows) > _MOST_SEARCHED:
            self._rows = np.random.default_rng(0).permutation(self._rows)[:_MOST_SEARCHED]
        self._chosen = data.chosen[self._rows]

    def best(self, kind: str) -> dict[str, float]:
        shape, point = self._best(kind)
        return shape.name(point)

    def _best(self, kind: str) -> tuple[Shape, Floats]:
        if kind not in self._found:
            rng = np.random.default_rng(0)
            whole = self._shapes(kind, rng)
            sampled = len(self._rows) < len(self._data.chosen)
            every = [s._replace(design=s.design[self._rows]) for s in whole] if sampled else whole
            optima = self._optima(every, rng)[:_CLIMBED]
            if sampled:
                optima = [self._climb(whole, o.shape, o.point, all_rows=True) for o in optima]
            best = _distinct(optima)[0]
            self._found[kind] = whole[best.shape], best.point
        return self._found[kind]

    def _shapes(self, kind: str, rng: np.random.Generator) -> list[Shape]:
        if kind == SINGLE:
            return [*shapes.single(self._data)]
        if kind == QUADRATIC:
            return [shapes.weighted(kind, self._data, self._best(LINEAR), rng)]
        nested = self._best(SINGLE) if len(self._data.categories) == 2 else None
        if kind == CONJUNCTION:
            return [*shapes.conjunction(self._data, nested)]
        return [shapes.weighted(kind, self._data, nested, rng)]

    def _optima(self, every: list[Shape], rng: np.random.Generator) -> list[Optimum]:
        optima = []
        for steepness in range(max(len(shape.starts) for shape in every)):
            tried = [
                (score, number, point)
                for number, shape in enumerate(every)
                if steepness < len(shape.starts)
                for score, point in self._leaders(shape, shape.starts[steepness], 2)
            ]
            tried.sort(key=lambda each: -each[0])
            optima += [self._climb(every, number, point) for _, number, point in tried[:_CLIMBED]]
        # The fewer the choices, the more optima there are, and the less each try costs.
        draws = int(np.clip(10_000 / len(self._rows), 16, 128))
        optima, best = _distinct(optima), -np.inf
        for _ in range(_MOST_ROUNDS):
            if optima[0].log_likelihood < best + _SAME:
                break
            best = optima[0].log_likelihood
            for optimum in [each for each in optima[:_CLIMBED] if each.log_likelihood > best - 5]:
                shape = every[optimum.shape]
                for points in _around(optimum, shape, draws, rng):
                    for _, point in self._leaders(shape, points, 1 if shape.features else 2):
                        optima.append(self._climb(every, optimum.shape, point))
            optima = _distinct(optima)
        return optima

    def _leaders(self, shape: Shape, points: Floats, count: int) -> list[tuple[float, Floats]]:
        if (points[:2] == points[-2:]).all():  # They are one or two, repeated.
            points = points[:2]
        given = shape.design, shape.link, shape.gives, self._chosen, *self._lapses
        scores = kernels.scores(*given, np.ascontiguousarray(points))
        _, first = np.unique(-scores, return_index=True)
        return [(scores[n], points[n]) for n in first[:count] if scores[n] > -np.inf]

    def _climb(
        self, every: list[Shape], number: int, start: Floats, all_rows: bool = False
    ) -> Optimum:
        shape, size = every[number], len(start)
        chosen, (low, high) = self._data.chosen if all_rows else self._chosen, shape.limits
        point, system = np.clip(start, low, high), np.empty((size + 2, size))
        given = shape.design, shape.link, shape.gives, chosen, *self._lapses
        score = kernels.climb(*given, point, low, high, system)
        return Optimum(score, number, point, system[:size])


def _distinct(optima: list[Optimum]) -> list[Optimum]:
    """The best first."""
    kept: list[Optimum] = []
    for each in sorted(optima, key=lambda each: -each.log_likelihood):
        if not kept or each.log_likelihood < kept[-1].log_likelihood - _SAME:
            kept.append(each)
    return kept


def _around(optimum: Optimum, shape: Shape, draws: int, rng: np.random.Generator) -> list[Floats]:
    """Bounds that the choices leave plausible, made steeper by each of a few factors."""
    point, found = optimum.point, []
    spread = 10 + 0.2 * np.abs(point).max()
    # Only the lower triangle of the information is filled, and only that is read.
    scales, axes = np.linalg.eigh(optimum.information + np.eye(len(point)) / spread**2)
    for factor in (1.5, 5, 30):
        drawn = point + 1.5 * (rng.normal(size=(draws, len(point))) / np.sqrt(scales)) @ axes.T
        room = STEEPEST / np.abs(drawn).max(axis=1, keepdims=True)
        found.append(np.clip(drawn * np.minimum(factor, room), *shape.limits))
    return found
