"""The shapes that stand for operators, as polygons, so that no font is needed to draw them."""

import numpy as np

from study.arrays import Floats


def _round(corners: int, inner: float = 1.0) -> Floats:
    """Clockwise from the top, with every other corner drawn in to `inner`."""
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    radii = np.where(np.arange(corners) % 2, inner, 1.0)
    return np.column_stack([radii * np.sin(angles), radii * np.cos(angles)])


def _mirrored(*right_half: tuple[float, float]) -> Floats:
    return np.array([*right_half, *((-x, y) for x, y in reversed(right_half) if x)])


def _heart() -> Floats:
    t = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    height = 13 * np.cos(t) - 5 * np.cos(2 * t) - 2 * np.cos(3 * t) - np.cos(4 * t)
    return np.column_stack([np.sin(t) ** 3, (height + 2.5) / 16])


def _moon() -> Floats:
    t = np.linspace(0, np.pi, 30)
    outer = np.column_stack([0.6 - 1.2 * np.sin(t), np.cos(t)])
    inner = np.column_stack([0.6 - 0.5 * np.sin(t), np.cos(t)])
    return np.vstack([outer, inner[-2:0:-1]])


def _flower() -> Floats:
    petals = 0.55 + 0.45 * np.abs(np.cos(np.linspace(0, 6 * np.pi, 96, endpoint=False)))
    return _round(96) * petals[:, None]


def _dome() -> Floats:
    t = np.linspace(0, np.pi, 30)
    return np.column_stack([np.cos(t), np.sin(t) - 0.5])


# Each is (corners, 2), within ±1. None is an arrow, which would hint at a direction.
SHAPES: dict[str, Floats] = {
    "circle": 0.9 * _round(60),
    "square": _mirrored((0.8, 0.8), (0.8, -0.8)),
    "triangle": _mirrored((0, 0.9), (1, -0.8)),
    "diamond": _round(4) * (0.65, 1),
    "star": _round(10, 0.42),
    "cross": _mirrored((0.3, 1), (0.3, 0.3), (1, 0.3), (1, -0.3), (0.3, -0.3), (0.3, -1)),
    "heart": _heart(),
    "moon": _moon(),
    "hourglass": _mirrored((0.75, 0.95), (0.1, 0), (0.75, -0.95)),
    "crown": _mirrored((0, 0.8), (0.42, 0), (1, 0.7), (0.75, -0.7)),
    "flower": _flower(),
    "dome": _dome(),
    "bolt": np.array(
        [(0.45, 1), (0.15, 0.2), (0.7, 0.2), (-0.45, -1), (-0.15, -0.2), (-0.7, -0.2)]
    ),
    "sun": _round(24, 0.6),
    "arch": _mirrored((0.9, 0.85), (0.9, -0.85), (0.4, -0.85), (0.4, 0.3)),
    "bar": _mirrored((1, 0.25), (1, -0.25)),
}
