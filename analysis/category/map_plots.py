"""Maps of any number of features: as slices through their levels, or as samples of categories."""

from collections.abc import Mapping
from itertools import combinations, product

import numpy as np

from analysis.page.style import OPTION_COLOURS, Figure, grid_of_panels, map_tiles
from study.arrays import Floats, Integers
from study.category.design import CategoryStudy
from study.category.stimuli import Stimuli

_MOST_SLICES, _MOST_DOTS, _MOST_PANELS = 5, 1500, 12
_STEPS = 200  # of each feature, to find a bound
_UNITS = {"frequency": "cycles a degree", "contrast": "Michelson"}
_MARKERS = "o^sDvP*Xh"


def slices(study: CategoryStudy, names: list[str]) -> Figure:
    """A row for each map, of the first two features at some levels of the others."""
    stimuli, options = study.stimuli, max(len(task.options) for task in study.tasks)
    values = [*stimuli.values, (0,)][: max(2, len(stimuli.values))]
    labels, others = [*stimuli.feature_names, ""], [*product(*values[2:])]
    chosen = np.unique(np.linspace(0, len(others) - 1, _MOST_SLICES).round().astype(int))
    titles = [
        "\n".join(f"{name} = {x:g}" for name, x in zip(labels[2:], own, strict=False))
        for own in others
    ]
    rows: list[list[tuple[str, Floats]]] = []
    for name in names:
        p = study.chances(name)
        shown = (p[:, 0] if options == 2 else p.argmax(axis=1) + 1).reshape(-1, len(others))
        rows.append([("" if rows else titles[n], shown[:, n]) for n in chosen])
    sides = [(label, np.array(own)) for label, own in zip(labels, values[:2], strict=False)]
    if options == 2:
        return map_tiles(rows, "P(option 1)", names, sides)
    return map_tiles(rows, "Likeliest option", names, sides, options)


def samples(study: CategoryStudy, shown: Mapping[str, tuple[Floats, Integers]]) -> Figure:
    """`shown` has each map's stimuli and their right answers. Two features get the best bound."""
    stimuli, ends = study.stimuli, [*study.stimuli.ranges.values()]
    cells = [*product(shown, [*combinations(range(len(ends)), 2)] or [(0, 0)])][:_MOST_PANELS]
    figure, axes = grid_of_panels(len(cells), 3.2, 3)
    for panel, (name, (x, y)) in zip(axes, cells, strict=True):
        points, outcomes = (each[:_MOST_DOTS] for each in shown[name])
        up = points[:, y] if x != y else np.arange(len(points)) + 1
        for option in np.unique(outcomes):
            own, n = outcomes == option, int(option) - 1
            style = {"color": OPTION_COLOURS[n], "markersize": 2.5, "alpha": 0.7, "mew": 0}
            panel.plot(points[own, x], up[own], _MARKERS[n], **style, label=f"option {n + 1}")
        if len(ends) == 2:
            mesh = np.meshgrid(*(np.linspace(*each, _STEPS) for each in ends))
            p = study.maps[name].chances(np.column_stack([each.ravel() for each in mesh]))
            for option in range(p.shape[1] - 1) if len(p) > 1 else ():
                lead = p[:, option] - np.delete(p, option, axis=1).max(axis=1)
                panel.contour(*mesh, lead.reshape(_STEPS, -1), [0], colors="black", linewidths=0.8)
        panel.set(title=name, xlim=ends[x], xlabel=_label(stimuli, x), box_aspect=1)
        panel.set(
            **{"ylim": ends[y], "ylabel": _label(stimuli, y)} if x != y else {"ylabel": "Trial"}
        )
    return figure


def bound_caption(study: CategoryStudy) -> str:
    return " The line is the best bound." if len(study.stimuli.ranges) == 2 else ""


def _label(stimuli: Stimuli, feature: int) -> str:
    name = stimuli.feature_names[feature]
    return f"{name.capitalize()} ({_UNITS.get(name, '°')})"
