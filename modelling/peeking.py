"""A learner that peeks would win every comparison, so a user's own is tested before any."""

from collections.abc import Iterator, Mapping

import numpy as np

from modelling.fitting.settings import fit_settings
from modelling.learner import Draws, ImproperValues, Learner
from modelling.needs import is_plain
from modelling.own_learners import functions_of, place_of
from modelling.parameters import typical_values
from modelling.responses.response import draw_noise
from modelling.trials import NO_RESPONSE, Trials
from study.arrays import Integers
from study.errors import InputError

_WORDS = {"feedback": "outcome", "response": "choice", "rt": "RT"}
_passed: set[object] = set()


class _Crashed(InputError):
    """The learner's own code raised an error."""


def check_once(learner: Learner, *everyone: Trials) -> None:
    """On the first participant for whom it runs: one odd session must not stop the others' fits."""
    key = learner.name, learner.checksums, learner.all_parameters, everyone[0].space
    if not learner.source or key in _passed:
        return
    crashes = []
    for trials in everyone:
        try:
            check_across_parameters(learner, trials)
        except _Crashed as crash:
            crashes.append(crash)
        else:
            _passed.add(key)
            return
    raise crashes[0]


def check_across_parameters(learner: Learner, trials: Trials) -> None:
    """On the design that it is about to be used on, since it may be written for that one alone."""
    learner, rng = learner.on([trials]), np.random.default_rng(0)
    try:
        for number, named in enumerate(_parameter_sets(learner, rng)):
            try:
                check_at(learner, trials, named, rng)
            except (ArithmeticError, ImproperValues):
                if not number:  # It may fail at extremes that no fit will go to.
                    raise
        if learner.response:
            _check_response(learner, trials, rng)
    except InputError as error:
        if learner.name in error.with_flags:
            raise
        raise InputError(f"learner {learner.name}: {error.with_flags}") from None
    except Exception as error:  # Whatever goes wrong in the user's code is theirs to mend.
        codes = (getattr(each, "__code__", None) for each in functions_of(learner))
        files = [code.co_filename for code in codes if code]
        place = place_of(error, [*files, *(each.path for each in learner.files)])
        place = place or f"learner {learner.name}"
        raise _Crashed(f"{place}: {type(error).__name__}: {error}") from None


def _check_response(learner: Learner, trials: Trials, rng: np.random.Generator) -> None:
    """One whose probabilities add up to more than 1 would win every comparison too."""
    named = typical_values(learner.all_parameters) | {"lapse": fit_settings().lapse}
    values = learner.trajectories(trials, Draws(1, rng, {}), named)[0]
    rule = learner.rule.for_trials(trials)
    p = rule.probabilities(values, trials, **learner.rule_settings(trials, named))
    if np.shape(p) != trials.feedback.shape or not np.allclose(np.sum(p, axis=1), 1, atol=1e-3):
        raise InputError(
            f"{learner.name}'s probabilities of the options must add up to 1 on each trial. If its "
            "response scores RTs too, give it uses_rt = True and a method `probabilities`."
        )
    response, rt = learner.sample(values, draw_noise(learner.rule, rng, len(trials)), trials, named)
    made = np.asarray(response)
    are_options = made.dtype.kind == "i" and np.isin(made, range(NO_RESPONSE, trials.options)).all()
    if made.shape != (len(trials),) or not are_options or (learner.rule.uses_rt and rt is None):
        raise InputError(
            f"{learner.name}'s `sample` must give each trial's option, as a whole number from 0 "
            f"to {trials.options - 1}, and then the RTs or None."
        )


def _parameter_sets(learner: Learner, rng: np.random.Generator) -> Iterator[dict[str, float]]:
    parameters = learner.all_parameters if learner.own_rule else learner.own_parameters
    yield typical_values(parameters)
    spread = [*np.full((2, len(parameters)), [[0.05], [0.95]]), *rng.random((4, len(parameters)))]
    for shares in spread if parameters else ():
        yield {p.name: p.from_unit(x) for p, x in zip(parameters, shares, strict=True)}


def _next_offered(trials: Trials, response: Integers) -> Integers:
    steps = (np.arange(trials.options) - response[:, None] - 1) % trials.options
    return np.where(trials.offered, steps, trials.options).argmin(axis=1)


def check_at(
    learner: Learner, trials: Trials, named: Mapping[str, float], rng: np.random.Generator
) -> None:
    """Change the outcomes, choices or RTs from some trial on. No value up to it may change."""
    count, seen = len(trials), ~np.isnan(trials.feedback).all(axis=1)
    if not trials.answered.any():
        trials = trials.after(_next_offered(trials, rng.integers(0, trials.options, count)), None)
    if learner.filters_on_rt:  # With no contaminants, an RT could rule out every state.
        named = {"lapse": fit_settings().lapse, **named}
    if np.isnan(trials.rt).all():
        trials = trials.replacing(rt=rng.uniform(0.3, 2, count))
    another = np.where(trials.answered, _next_offered(trials, trials.response), NO_RESPONSE)
    mirrored = sum(trials.reward_range or (0, 1)) - trials.feedback
    others = {"feedback": mirrored, "response": another, "rt": trials.rt * 2}
    watched = [*_WORDS, "payoff", "choice"] if trials.options == 2 else [*_WORDS, "payoff"]
    if is_plain(trials):
        watched.append("outcome")

    def run(given: Trials) -> np.ndarray:
        # Copies, since a learner that wrote to these would spoil every later fit.
        copies = {name: getattr(given, name).copy() for name in _WORDS}
        shown = given.replacing(**copies, feedback_after=None)
        values = learner.as_given(shown, Draws(2, np.random.default_rng(1), {}), named)
        for name in watched:
            if not np.array_equal(getattr(shown, name), getattr(given, name), equal_nan=True):
                raise InputError(f"{learner.name} changes trials.{name}. Work on a copy of it.")
        by_option = values.ndim == 3 and not learner.filters_on_rt
        return np.where(trials.offered, values, 0) if by_option else values

    expected = run(trials)
    if not np.allclose(run(trials), expected, rtol=0, atol=1e-9):
        raise InputError(f"{learner.name}'s values change at random. Draw only from `draws.rng`.")
    # Besides trials at random, those where a task begins, or feedback stops or starts.
    edges = np.flatnonzero((np.diff(trials.task) != 0) | (np.diff(seen) != 0)) + 1
    cuts = {0, count - 1, *rng.permutation(edges)[:2], *rng.integers(0, count, 3)}
    for name, word in _WORDS.items():
        for cut in cuts:
            # Some are changed and some kept, so that whether two agree changes too.
            changed = (np.arange(count) > cut) & (rng.random(count) < 0.7)
            changed[cut] = True
            mixed = getattr(trials, name).copy()
            mixed[changed] = others[name][changed]
            history = {name: mixed}
            if name == "response":  # Another response brings its own feedback.
                brought = trials.after(mixed, None).feedback
                history["feedback"] = np.where(changed[:, None], brought, trials.feedback)
            found = run(trials.replacing(**history))
            if not np.allclose(found[:, : cut + 1], expected[:, : cut + 1], rtol=0, atol=1e-9):
                raise InputError(
                    f"{learner.name}'s value for a trial changes with that trial's {word} or a "
                    "later one. Predict first and learn after."
                )
