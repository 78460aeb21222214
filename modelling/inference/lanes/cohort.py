"""A learner joined with a response, and run on everyone."""

import math
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from modelling.compiling import helper, inlined, kernel
from modelling.inference.lanes import responses, rote, spreading
from modelling.inference.lanes.parts import (
    Layout,
    Options,
    begin,
    chances,
    learn,
    likelihood,
    predict,
)
from modelling.learners import attention, configural, habit, q_learning, similarity
from modelling.parameters import Parameter
from modelling.responses.diffusion import Diffusion
from modelling.responses.logistic import Logistic, OwnRule
from modelling.responses.passage import exponential
from modelling.responses.race import Race
from modelling.sbl.engine.functions import sigmoid  # noqa: F401  Its edits must reach the cache.
from modelling.sbl.engine.lanes import WIDTH, filled, if_positive, load, logarithm, store
from modelling.trials import NO_RESPONSE, Trials
from study.arrays import Floats, Integers, Mask

# By the functions that give their values and any habit.
LEARNERS: dict[Any, Any] = {
    (similarity.values, None): spreading.Similarity,
    (similarity.values, habit.drives): spreading.Habit,
    (attention.values, None): spreading.Attention,
    (q_learning.values, None): rote.QLearning,
    (configural.values, None): rote.QLearning,
}
RESPONSES: dict[type, Any] = {
    Logistic: responses.Softmax,
    OwnRule: responses.OwnRule,
    Diffusion: responses.Diffusion,
    Race: responses.Race,
}
# A step is of one trial in one state. If it opens the state, `_ANCHOR` is a trial that has its
# parameters, and `_BEFORE` is any state that it follows on from.
_TRIAL, _STATE, _IS_OWN, _ANCHOR, _BEFORE = range(5)
_BATCH = 16  # steps
_VAST = 1e75  # A product is brought back within this, since a log on every trial would be dear.
_WORTH_A_THREAD = 2e-4  # seconds


class Cohort(NamedTuple):
    steps: Any
    ends: Integers  # of each person's steps, after a 0
    states: int  # the most that anyone has
    options: Options
    response: Integers
    scored: Mask
    seen: Floats  # (trials, 2 × options), as `parts` describes it
    paid_after: Floats  # (trials, responses, options)
    paid_if_missed: Floats
    ranges: Floats  # for each free row: the low end, the span, and whether those are of its log
    constants: Floats


@inlined
def _pick(cohort: Any, t: int, values: Floats, noise: Any, seen: Floats) -> Any:
    """Draw each lane's response from the chances in `values`, and fill `seen` with what follows."""
    options, picked = len(cohort.options), filled(1.0 * NO_RESPONSE)
    for k in range(options):
        store(seen, k, filled(math.nan))
        store(seen, options + k, filled(cohort.paid_if_missed[t, k]))
    for k in range(options):
        left = noise - load(values, k)
        is_it = if_positive(noise, if_positive(left, 0.0, 1.0), 0.0)
        picked, noise = if_positive(is_it, 1.0 * k, picked), left
        for j in range(options):
            paid = if_positive(is_it, cohort.paid_after[t, k, j], load(seen, options + j))
            store(seen, j, if_positive(is_it, 1.0 * (j == k), load(seen, j)))
            store(seen, options + j, paid)
    return picked


@helper
def _person(learner: Any, response: Any, cohort: Any, who: int, work: Any, noise: Floats) -> Any:
    """The log likelihood. Any `noise`, (trials, lanes), is replaced by the model's responses."""
    (p, state, seen, values), free = work, len(cohort.ranges)
    for row in range(free):
        x = cohort.ranges[row, 0] + cohort.ranges[row, 1] / (1.0 + exponential(0.0 - load(p, row)))
        store(p, row, exponential(x) if cohort.ranges[row, 2] else x)
    product, scaled, steps = filled(1.0), filled(0.0), cohort.steps
    for first in range(cohort.ends[who], cohort.ends[who + 1], _BATCH):
        count = min(_BATCH, cohort.ends[who + 1] - first)
        for n in range(count):
            step = steps[np.uint64(first + n)]
            t, at = np.uint32(step[_TRIAL]), step[_STATE] * learner.rows
            if step[_ANCHOR] >= 0:
                begin(learner, p, step[_ANCHOR], state, at, step[_BEFORE] * learner.rows)
            predict(learner, p, t, state, at, values[n])
            if step[_IS_OWN] or not len(noise):
                for k in range(2 * len(cohort.options)):
                    store(seen, k, filled(cohort.seen[t, k]))
            if len(noise) and step[_IS_OWN] and cohort.scored[t]:
                chances(response, p, t, values[n])
                store(noise, t, _pick(cohort, t, values[n], load(noise, t), seen))
            learn(learner, p, t, state, at, seen)
        # In a loop of their own, the responses do not wait for each other.
        for n in range(0 if len(noise) else count):
            step = steps[np.uint64(first + n)]
            if step[_IS_OWN]:
                t = np.uint32(step[_TRIAL])
                product *= likelihood(response, p, t, values[n], cohort.response[t])
        way = if_positive(product - _VAST, 1.0, if_positive(1 / _VAST - product, -1.0, 0.0))
        product *= if_positive(way, 1 / _VAST**2, if_positive(0.0 - way, _VAST**2, 1.0))
        scaled += way
    return logarithm(product) + scaled * math.log(_VAST**2)


@kernel
def _rows(count: int) -> Floats:
    """Of zeros. One that straddled two lines of the processor's cache would be twice as slow."""
    flat = np.zeros((count + 1) * WIDTH)
    start = -np.int64(flat.ctypes.data // 8) % WIDTH
    return flat[start : start + count * WIDTH].reshape(count, WIDTH)


@kernel
def _run(
    learner: Any,
    response: Any,
    cohort: Any,
    who: Integers,
    unbounded: Floats,
    noise: Floats,
    found: Floats,
    first: int,
    last: int,
) -> None:
    """Fill these columns of `found`, (points, who), from (points, who, values)."""
    (points, _, free), options = unbounded.shape, len(cohort.options)
    p, state = _rows(free + len(cohort.constants)), _rows(cohort.states * learner.rows)
    values = _rows(_BATCH * (3 * options + 1)).reshape(_BATCH, 3 * options + 1, WIDTH)
    work = p, state, _rows(2 * options), values
    for row in range(len(cohort.constants)):
        store(p, free + row, filled(cohort.constants[row]))
    for n in range(first, last):
        for block in range(0, points, WIDTH):
            for lane in range(WIDTH):
                for row in range(free):
                    p[row, lane] = unbounded[min(block + lane, points - 1), n, row]
            store(p, 0, _person(learner, response, cohort, who[n], work, noise))
            for lane in range(min(WIDTH, points - block)):
                found[block + lane, n] = p[0, lane] if math.isfinite(p[0, lane]) else -math.inf


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads)


def _paid_after(trials: Trials) -> Floats:
    if trials.feedback_after is None:
        return np.repeat(trials.payoff[:, None], trials.options, axis=1)
    return trials.replacing(feedback=trials.feedback_after).payoff.swapaxes(0, 1)


def _paid_if_missed(trials: Trials) -> Floats:
    return trials.payoff if trials.feedback_after is None else trials.payoff * np.nan


@dataclass
class OnLanes:
    parts: tuple[Any, Any, Cohort]
    threads: int
    _quickest: float = math.inf  # seconds for one person, which decides only how many threads work

    @classmethod
    def of(cls, layout: Layout, rows: Sequence[Parameter], threads: int) -> "OnLanes | None":
        """None for a model that has no form here, or for trials that its form does not take."""
        model = layout.learner
        learner = LEARNERS.get((model.values, model.habit and model.habit.drives))
        response = RESPONSES.get(type(model.rule))
        is_usual = not model.source and getattr(model.rule, "reads", "values") == "values"
        if not (learner and response and is_usual and (laid_out := learner.of(layout))):
            return None
        (learner, steps, ends), response = laid_out, response.of(layout)
        if any(p.name not in layout.asked for p in (*model.parameters, *model.rule.parameters)):
            return None
        chose = layout.joined(lambda trials: trials.response, np.int64)
        picked = np.where(chose[:, None] < 0, np.nan, chose[:, None] == np.arange(layout.options))
        seen = np.hstack([picked, layout.by_option(lambda trials: trials.payoff, np.nan)])
        ends_of = np.array([np.log([p.low, p.high]) if p.log else [p.low, p.high] for p in rows])
        ranges = np.column_stack([ends_of[:, 0], np.diff(ends_of), [float(p.log) for p in rows]])
        states, after = int(steps[:, _STATE].max()) + 1, layout.by_option(_paid_after, np.nan)
        constants = np.array(layout.constants, float)
        scored = layout.joined(model.rule.scored, bool)
        if_missed = layout.by_option(_paid_if_missed, np.nan)
        history = chose, scored, seen, after, if_missed
        cohort = Cohort(steps, ends, states, layout.numbered, *history, ranges, constants)
        return cls((learner, response, cohort), threads)

    def log_likelihoods(self, who: Integers, unbounded: Floats) -> Floats:
        """(points, who), from (points, who, values)."""
        found, began = np.empty(unbounded.shape[:2]), time.perf_counter()
        given = *self.parts, who, np.ascontiguousarray(unbounded), _NO_NOISE, found
        threads = int(min(self.threads, len(who), self._quickest * len(who) / _WORTH_A_THREAD))
        if threads < 2 or math.isinf(self._quickest):
            _run(*given, 0, len(who))
            self._quickest = min(self._quickest, (time.perf_counter() - began) / len(who))
            return found
        ends = [len(who) * n // threads for n in range(threads + 1)]
        pool = _pool(self.threads - 1)
        others = [pool.submit(_run, *given, *ends[n : n + 2]) for n in range(1, threads)]
        _run(*given, *ends[:2])
        for each in others:
            each.result()
        return found

    def simulate(self, unbounded: Floats, rng: np.random.Generator) -> Integers:
        """Everyone's responses end to end, for up to eight of (points, people, values)."""
        scored, (points, people) = self.parts[2].scored, unbounded.shape[:2]
        noise, given = 1 - rng.random((len(scored), WIDTH)), np.ascontiguousarray(unbounded)
        _run(*self.parts, np.arange(people), given, noise, np.empty((points, people)), 0, people)
        return np.where(scored, noise.T[:points].astype(np.int64), NO_RESPONSE)


_NO_NOISE = np.empty((0, WIDTH))
