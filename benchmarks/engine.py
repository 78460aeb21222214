"""The engine against plain NumPy and against scalar numba, on the same fits.

Run it from the repository's root: python -m benchmarks.engine
"""

import re
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np

from benchmarks.scalar_network import climb_all
from modelling.sbl import equations
from modelling.sbl.engine import line
from modelling.sbl.engine.ascent import Posteriors, Problems, fit_all
from modelling.sbl.engine.functions import ACTIVATIONS
from modelling.sbl.engine.workspace import COUNT_ROWS, PAID, TRIALS, new_workspace
from study.arrays import Floats, stimulus_grid
from study.design.loading import load_study

FITS, PLAIN_FITS, ROUNDS = 2000, 40, 5
GRID = np.column_stack(stimulus_grid(5)).astype(float)
INPUTS = np.column_stack([GRID, np.full(25, 6.0)])
PRECISION = np.array([0.4] * 3 + [0.2] * 4 + [0.5] * 4 + [1] + [0.2] * 4 + [0.5])
ENGINE_ORDER = [0, 1, 2, 11, 3, 4, 5, 6, 12, 13, 14, 15, 7, 8, 9, 10, 16]


class Task:
    """One fit each from `FITS` starting points, each on its own 100 trials of a map."""

    def __init__(self, name: str, activation: str) -> None:
        rng = np.random.default_rng(0)
        self.net = equations.Architecture(1, 4, activation)
        trials = rng.multinomial(100, np.full(25, 1 / 25), FITS)
        option1 = rng.binomial(trials, load_study().maps[name].probabilities(5))
        self.trials, self.option1 = trials.astype(float), option1.astype(float)
        self.starts = rng.standard_normal((FITS, 17)) / np.sqrt(PRECISION)

    def plain(self, fits: slice) -> Floats:
        prior, found = equations.Gaussian(np.zeros(17), PRECISION), []
        for k in range(FITS)[fits]:
            batch = equations.Counts(INPUTS, self.trials[k], self.option1[k])
            mean = equations.climb(self.starts[k], self.net, batch, prior)
            found.append(equations.accuracy(mean, self.net, batch))
        return np.array(found)

    def scalar(self, fits: slice) -> Floats:
        own = self.starts[fits], self.trials[fits], self.option1[fits]
        return climb_all(*own, INPUTS, PRECISION, self.net.activation == "gelu")

    def engine(self, fits: slice) -> Floats:
        starts = np.ascontiguousarray(self.starts[fits][:, None, ENGINE_ORDER])
        precision = np.tile(PRECISION[ENGINE_ORDER], (len(starts), 1))
        counts = np.zeros((len(starts), 1, 25, COUNT_ROWS))
        counts[:, 0, :, TRIALS], counts[:, 0, :, PAID] = self.trials[fits], self.option1[fits]
        problems = Problems(GRID, counts, 0 * precision, precision, starts, 0.6, 63, 0.001)
        fitted = Posteriors(0 * precision, 0 * precision, np.zeros(len(starts)))
        kinds = np.array([ACTIVATIONS.index(self.net.activation)])
        fit_all(new_workspace(1, 4, 6, kinds, 25), problems, fitted)
        return fitted.accuracy

    def two_cores(self, fits: slice) -> Floats:
        chunks = [slice(start, start + 100) for start in range(FITS)[fits][::100]]
        with ThreadPoolExecutor(2) as pool:
            return np.concatenate(list(pool.map(self.engine, chunks)))


def seconds(work: Callable[[slice], Floats], fits: int) -> float:
    began = time.perf_counter()
    work(slice(fits))
    return time.perf_counter() - began


def compare(name: str, activation: str) -> None:
    task = Task(name, activation)
    ours = task.engine(slice(FITS))
    agree = [
        np.mean(np.abs(work(slice(fits)) - ours[:fits]) < 0.002)
        for work, fits in ((task.plain, PLAIN_FITS), (task.scalar, FITS))
    ]
    pieces = [(task.plain, PLAIN_FITS), (task.engine, PLAIN_FITS)]
    pieces += [(work, FITS) for work in (task.scalar, task.engine, task.two_cores)]
    # In turn, and the best of several rounds, so that a busy moment favours nobody.
    rounds = [[seconds(*piece) for piece in pieces] for _ in range(ROUNDS)]
    plain, engine_few, scalar, engine, two = np.min(rounds, axis=0)
    print(f"{name}, {activation} units: {engine / FITS * 1e6:.0f} µs a fit")
    print(
        f"  {plain / engine_few:5.1f} × NumPy and SciPy   (accuracy within 0.002 in {agree[0]:.0%})"
    )
    print(f"  {scalar / engine:5.1f} × scalar numba      (accuracy within 0.002 in {agree[1]:.0%})")
    print(f"  {engine / two:5.2f} × itself, on two cores")


def vector_instructions() -> Counter[str]:
    cost = numba.njit(lambda space: line.cost(space, 0.5))
    cost(new_workspace(1, 4, 6, np.array([1]), 25))
    code = next(iter(cost.inspect_asm().values()))
    found = re.findall(r"(?:fmadd\d+|mul)pd.*%([xyz]mm)|fm(?:la|ul)\S*\s+v\d+(\.2d)", code)
    return Counter(x86 or arm for x86, arm in found)


if __name__ == "__main__":
    compare("Sub1", "gelu")
    compare("Sub2", "linear")
    print("Vector multiplications in the line search, by register:", dict(vector_instructions()))
