"""The one interface of a learner, used alike for simulating and for fitting."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from modelling.arguments import Arguments, unread_arguments
from modelling.needs import NEEDS, is_paired
from modelling.parameters import (
    BIAS,
    FACTORS,
    INVERSE_TEMPERATURE,
    Parameter,
    Varying,
    expanded,
    typical_values,
)
from modelling.responses.logistic import Logistic, OwnRule, towards_option1
from modelling.responses.response import Response, Sampled
from modelling.responses.timed import Timed
from modelling.trials import Trials
from study.arrays import Floats
from study.errors import InputError, pick


@dataclass
class Progress:
    """Kept between the passes of a closed loop, so that a costly learner need not begin again."""

    kept: Any = None
    finished: bool = True  # If not, its later values are yet to come, and it wants another pass.


class Draws(NamedTuple):
    """What a stochastic learner is given besides the trials."""

    copies: int
    rng: np.random.Generator
    network: Mapping[str, Any]  # changes to the network's settings
    progress: Progress | None = None


class OwnFile(NamedTuple):
    """A user's file, as it was when it was read."""

    path: Path
    checksum: str
    in_bundle: str  # where a bundle must have it, if anywhere


class Habit(NamedTuple):
    """What a person's earlier choices add to the drive towards each option, whatever the values."""

    drives: Callable[..., Floats]  # (trials, options), from the trials and these parameters
    parameters: tuple[Parameter, ...]
    by_trial: tuple[str, ...]
    unsuited: Callable[[Sequence[Trials]], str]


class ImproperValues(InputError):
    """A learner gave values that its response cannot take."""


@dataclass(frozen=True)
class Learner:
    """A model of learning, for `fit`, `infer`, `cohort`, `recover` and `power`.

    Parameters
    ----------
    name : str
    values : callable
        ``values(trials, **parameters)`` gives what each option is expected to pay, from 0 to 1, as
        (trials, options). With two options it may give just P(option 1) on each trial. It uses
        earlier trials alone. It may use their choices, and is then simulated on its own. With a
        `response`, it gives what that takes, in either shape.
    parameters : tuple of Parameter
    stochastic : bool
        If so, it is called as ``values(trials, draws, **parameters)``, draws from ``draws.rng``,
        and gives a row for each of ``draws.copies``.
    typical_inverse_temperature : float
        Where fits of the logistic rule start, and what simulated participants are drawn around.
    learns : bool
        If not, as for guessing, the logistic rule has only its bias.
    unsuited : callable, optional
        From a list of everyone's trials, why it cannot be fitted to them, or "" if it can.
    needs : tuple of str
        Any of "two options", "right answers", "features" and "fixed options". It is skipped, with
        the reason, on data that lack one.
    own_rule : bool
        If so, `values` gives the probabilities of *choosing*. A learner that infers a hidden
        state needs this. It gets only those of ``inverse_temperature``, ``bias`` and ``lapse`` that
        it names as arguments, and the first two are fitted only if it uses them.
    response : Response, optional
        What turns the values into choices. The default is a softmax, which for two options is the
        logistic rule.
    weak_priors : bool
        If so, the parameters that are reported are fitted with weak priors, as the folds' are.
    jagged : bool
        If so, its likelihood jumps as its parameters change, and fits begin with a wider search.
    optional : tuple of Parameter
        Arguments of `values` that keep their defaults, unless they are freed, fixed or varied.
    by_trial : tuple of str
        The parameters that `values` can take as an array, with one value for each trial.
    states : callable, optional
        Called like `values`, it gives named arrays for states.csv, with one entry a trial.
    hidden_states : callable, optional
        For ``+diffusion`` and ``+race``, so that RTs inform a hidden state. It is called like
        `values`, with ``likelihood_of`` too, which turns each state's chance of option 1 into the
        likelihood of each trial's choice and RT. It gives each state's probability before each
        trial, and those chances. All are (states, trials).
    typical_copies : int
        How many runs a stochastic learner's likelihood is averaged over, unless `copies` is set.

    Examples
    --------
    >>> def values(trials, slope):
    ...     return 1 / (1 + np.exp(slope * (trials.u2 - trials.u1)))
    >>> bigger = subspace.Learner("bigger", values, (subspace.Parameter("slope", -3, 3, 1),))
    >>> subspace.cohort(study="quick", model=bigger, participants=2).participants
    [<Participant 001: 100 trials>, <Participant 002: 100 trials>]
    >>> bigger.varying("slope", "task").fixing("bias", 0).name
    'bigger+slope~task+bias=0'
    """

    name: str
    values: Callable[..., Floats]
    parameters: tuple[Parameter, ...] = ()
    stochastic: bool = False
    typical_inverse_temperature: float = 3.0
    learns: bool = True
    source: str = ""  # for a user's own, a checksum of its file
    unsuited: Callable[[Sequence[Trials]], str] | None = None
    typical_copies: int = 32
    own_rule: bool = False
    weak_priors: bool = False
    optional: tuple[Parameter, ...] = ()
    by_trial: tuple[str, ...] = ()
    states: Callable[..., Mapping[str, Floats]] | None = None
    sees_choices: bool = False  # A user's own is always taken to, and need not say so.
    fixed: tuple[tuple[str, float], ...] = ()
    varies: tuple[Varying, ...] = ()
    files: tuple[OwnFile, ...] = ()  # for a user's own, its file and the helpers that it imports
    response: Response | None = None
    needs: tuple[str, ...] = ()
    habit: Habit | None = None  # Its parameters are among `parameters` and `optional`.
    hidden_states: Callable[..., tuple[Floats, Floats]] | None = None
    jagged: bool = False
    adapt: Callable[["Learner", Sequence[Trials]], "Learner"] | None = None  # the last step of `on`

    @property
    def checksums(self) -> tuple[str, ...]:
        """Of a user's code, wherever it is kept."""
        return (self.source, *(file.checksum for file in self.files))

    @cached_property
    def rule(self) -> Response:
        """Its `response`, or else the one that its other fields describe."""
        if self.response:
            return self.response
        temperature = INVERSE_TEMPERATURE._replace(typical=self.typical_inverse_temperature)
        usual = (temperature, BIAS) if self.learns else (BIAS,)
        if self.own_rule:
            used = self.asked_for.keys() - unread_arguments(self.values)
            return OwnRule(tuple(p for p in usual if p.name in used))
        return Logistic(usual)

    @cached_property
    def asked_for(self) -> dict[str, float]:
        """The usual rule's settings that a learner with its own names, and has not defined."""
        if not self.own_rule:
            return {}
        own = {p.name for p in (*self.parameters, *self.optional)}
        asked = inspect.signature(self.values).parameters.keys() - own
        usual = {INVERSE_TEMPERATURE.name: self.typical_inverse_temperature, BIAS.name: 0.0}
        return {name: x for name, x in (usual | {"lapse": 0.0}).items() if name in asked}

    @property
    def rule_parameters(self) -> tuple[Parameter, ...]:
        """Those of the response that are free."""
        return tuple(p for p in self.rule.parameters if p.name not in dict(self.fixed))

    @cached_property
    def all_parameters(self) -> tuple[Parameter, ...]:
        """Those that are fitted: its own, any habit's, and then the response's."""
        habits = [p for p in self.parameters if p.name in self._of_habit.defaults]
        return (*self.own_parameters, *expanded((*habits, *self.rule_parameters), self.varies))

    def needs_closed_loop(self, trials: Trials) -> bool:
        """Whether its responses on these trials may depend on its own earlier ones."""
        return self.habit is not None or self.follows_responses(trials)

    def follows_responses(self, trials: Trials) -> bool:
        """Whether its values may, too."""
        sees = self.sees_choices or bool(self.source) or self._asks_for_habit
        return sees or trials.feedback_after is not None

    def joining(self, part: str) -> "Learner":
        """The same learner, with ``"habit"``, ``"diffusion"`` or ``"race"`` joined to it."""
        learners = import_module(f"{__package__}.learners")  # The parts are built on this module.
        return learners.with_changes(self, [pick(part, learners.parts(), "part")], "part")

    def freeing(self, parameter: str) -> "Learner":
        """The same learner, with one of its optional parameters fitted too."""
        p = self._find(parameter)
        if p not in self.optional:
            raise InputError(
                f"{self.name} already fits {p.name}. Write {p.name}~task to let it differ by task, "
                f"or {p.name}={p.typical:g} to fix it."
            )
        others = tuple(each for each in self.optional if each != p)
        name = f"{self.name}+{p.name}"
        return replace(self, name=name, parameters=(*self.parameters, p), optional=others)

    def fixing(self, parameter: str, value: float) -> "Learner":
        """The same learner, with this parameter held at a value, and not fitted."""
        # What varies by the learner's own design can be held too, but not what was asked to vary.
        asked = f"{parameter}~" in self.name
        varies = tuple(each for each in self.varies if asked or each.parameter != parameter)
        p = replace(self, varies=varies)._find(parameter)
        may_be_zero = p.log and p.name != "boundary"
        if not (p.low <= value <= p.high or (may_be_zero and value == 0)):
            raise InputError(f"{self.name}: fix {p.name} at {p.low:g} to {p.high:g}.")
        return replace(
            self,
            name=f"{self.name}+{p.name}={value:.12g}",
            parameters=tuple(each for each in self.parameters if each != p),
            optional=tuple(each for each in self.optional if each != p),
            fixed=(*self.fixed, (p.name, float(value))),
            varies=varies,
        )

    def varying(self, parameter: str, by: str) -> "Learner":
        """The same learner, with this parameter fitted for each ``"task"`` or ``"phase"``."""
        p, by = self._find(parameter), pick(by, FACTORS, f"{self.name}+{parameter}")
        free = self.freeing(p.name) if p in self.optional else self
        name = f"{self.name}+{p.name}~{by}"
        return replace(free, name=name, varies=(*self.varies, Varying(p.name, by)))

    def _find(self, parameter: str) -> Parameter:
        varied = {each.parameter for each in self.varies}
        every = (*self.parameters, *self.rule_parameters, *self.optional)
        known = {p.name: p for p in every if p.name not in varied}
        return known[pick(parameter, known, f"the parameters of {self.name}")]

    def on(self, everyone: Sequence[Trials]) -> "Learner":
        """With what varies given one value for each task or phase of these trials."""
        varies = tuple(each.on(everyone) for each in self.varies)
        learner = replace(self, varies=varies) if varies else self
        return self.adapt(learner, everyone) if self.adapt else learner

    @property
    def has_own_response(self) -> bool:
        """Whether a user wrote its response, which may then take any values."""
        return bool(self.response) and not isinstance(self.response, Timed)

    @property
    def filters_on_rt(self) -> bool:
        """Whether its values are hidden states, and depend on its response's parameters too."""
        return bool(self.hidden_states and self.own_rule and self.response)

    @property
    def own_parameters(self) -> tuple[Parameter, ...]:
        """Those that are fitted, apart from the response's and any habit's."""
        own = [p for p in self.parameters if p.name not in self._of_habit.defaults]
        return expanded(own, self.varies)

    def rule_settings(self, trials: Trials, named: Mapping[str, float]) -> dict[str, Any]:
        """The response's arguments, from all the parameters and the lapse."""
        settings = {"lapse": named["lapse"]} | self._of_rule.on(trials, named)
        if self.habit and not self._asks_for_habit:
            settings["habit"] = self._of_habit.call(self.habit.drives, (trials,), named)
        return settings

    def call(
        self, function: Callable[..., Any], given: tuple[Any, ...], named: Mapping[str, float]
    ) -> Any:
        """`values` or `states`, from the trials, any draws, and the parameters by name."""
        given = (given[0].as_seen, *given[1:])
        if self.habit and self._asks_for_habit:
            drives = self._of_habit.call(self.habit.drives, given[:1], named)
            function = partial(function, habit=drives)
        return self._of_values.call(function, given, named)

    @cached_property
    def _of_rule(self) -> Arguments:
        """All that the response takes, but for the lapse."""
        taken = () if self.own_rule and not self.response else self.rule.parameters
        return Arguments(typical_values(taken), dict(self.fixed), self.varies)

    @cached_property
    def _of_habit(self) -> Arguments:
        taken, by_trial = (self.habit.parameters, self.habit.by_trial) if self.habit else ((), ())
        return Arguments(typical_values(taken), dict(self.fixed), self.varies, by_trial)

    @cached_property
    def _asks_for_habit(self) -> bool:
        """One that infers a hidden state from the choices must know what else drove them."""
        names = inspect.signature(self.values).parameters if self.habit and self.own_rule else ()
        return "habit" in names and "habit" not in self._of_values.defaults

    @cached_property
    def _of_values(self) -> Arguments:
        """All that `values` takes, but for a habit."""
        held = {name: x for name, x in self.fixed if name not in self._of_rule.defaults}
        if self.filters_on_rt:
            held |= self._of_rule.defaults | {"lapse": 0.0}
        every = typical_values(self.parameters) | self.asked_for | held
        own = {name: x for name, x in every.items() if name not in self._of_habit.defaults}
        return Arguments(own, dict(self.fixed), self.varies, self.by_trial)

    def run(self, trials: Trials, named: Mapping[str, float]) -> Floats:
        """The `trajectories` of a learner that is not stochastic, unchecked, for inner loops."""
        values = np.ascontiguousarray(self.call(self.values, (trials,), named), float)
        if values.ndim == 1 and is_paired(trials):
            return values.reshape(1, len(trials.response))
        if values.shape == trials.feedback.shape or self.filters_on_rt:
            return self.for_rule(values[None], trials)
        return self.for_rule(values.reshape(1, len(trials.response)), trials)

    def trajectories(self, trials: Trials, draws: Draws, parameters: Mapping[str, float]) -> Floats:
        """The values as its rule takes them, with a row for each copy."""
        return self.for_rule(self.as_given(trials, draws, parameters), trials)

    def as_given(self, trials: Trials, draws: Draws, parameters: Mapping[str, float]) -> Floats:
        """(copies, trials) or (copies, trials, options). Only a stochastic learner has several."""
        if self.source:  # A user's own might call a shipped learner twice, with the same draws.
            draws = draws._replace(progress=None)
        given, copies = ((trials, draws), draws.copies) if self.stochastic else ((trials,), 1)
        values = np.ascontiguousarray(self.call(self.values, given, parameters), float)
        if self.filters_on_rt:
            return values[None]
        shapes = [(len(trials),), trials.feedback.shape]
        if copies == 1 and values.shape in shapes:
            values = values[None]
        if len(values) != copies or values.shape[1:] not in shapes:
            raise InputError(f"learner {self.name} must give one value for each trial.")
        if values.ndim == 2 and trials.options > 2 and not self.has_own_response:
            raise InputError(
                f"learner {self.name} gives one value a trial, and there are {trials.options} "
                'options. Give one for each option, or give it needs=("two options",).'
            )
        used = values[:, trials.offered] if values.ndim == 3 else values
        if self.has_own_response:
            if np.isnan(used).any():
                raise ImproperValues(f"learner {self.name} must give numbers, and gave NaN.")
        elif not -1e-9 <= used.min() <= used.max() <= 1 + 1e-9:
            what = "values like trials.payoff" if trials.reward_range else "probabilities"
            raise ImproperValues(f"learner {self.name} must give {what}, from 0 to 1.")
        return values

    def for_rule(self, values: Floats, trials: Trials) -> Floats:
        """Between two options only the difference counts, and the rule for that is quicker."""
        if self.response or (values.ndim == 2) == is_paired(trials):
            return values
        if values.ndim == 2:
            return np.stack([values, 1 - values], axis=-1)
        return 0.5 + 0.5 * towards_option1(values)

    def sample(
        self, values: Floats, noise: Floats, trials: Trials, named: Mapping[str, float]
    ) -> Sampled:
        """From one copy's values. There are RTs only if the response models them."""
        rule = self.rule.for_trials(trials)
        response, rt = rule.sample(values, noise, **self.rule_settings(trials, named))
        return response, rt if self.rule.uses_rt else None

    def why_unsuited(self, everyone: Sequence[Trials]) -> str:
        checks = [*(NEEDS[need] for need in self.needs), self.rule.unsuited, self.unsuited]
        checks.append(self.habit.unsuited if self.habit else None)
        return next((why for check in checks if check and (why := check(everyone))), "")


def suited(
    learners: Sequence[Learner], everyone: Sequence[Trials]
) -> tuple[list[Learner], list[str]]:
    """The learners that can be fitted to these people's trials, and why each other is skipped."""
    reasons = {each.name: each.why_unsuited(everyone) for each in learners}
    notes = [f"{name} was skipped, because {why}" for name, why in reasons.items() if why]
    if len(notes) == len(learners):
        raise InputError(f"{'; '.join(notes)}. Name another learner, such as q-learning.")
    return [each for each in learners if not reasons[each.name]], notes
