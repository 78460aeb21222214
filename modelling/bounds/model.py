"""A decision bound as a model that can be fitted and simulated. Each task has its own."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from modelling.bounds import equations
from modelling.bounds.equations import CONJUNCTION, KINDS, LINEAR, QUADRANTS, SINGLE, Named
from modelling.bounds.shapes import FARTHEST, FLATTEST, STEEPEST, Choices
from modelling.learner import Learner
from modelling.parameters import Parameter, Varying
from modelling.trials import Trials
from study.arrays import Floats, Integers, Mask
from study.errors import InputError

MOST_PARAMETERS = 40  # of one task's bound
MOST_TASKS = 50
_TYPICAL_NOISE = 0.06
_SLIPS = Parameter("slips", -0.01, 1.01, 0.0)  # Its range is wider, since to make none is no limit.


def right_answers(trials: Trials) -> Integers:
    """The option that paid most on each trial, or -1 where the feedback does not say."""
    paid = trials.feedback
    if trials.feedback_after is not None:
        paid = np.einsum("ktk->tk", trials.feedback_after)
    known = np.nan_to_num(paid, nan=-np.inf)
    told = np.isfinite(known).sum(axis=1) > 1 if trials.reward_range else known.max(axis=1) == 1
    return np.where(told, known.argmax(axis=1), -1)


def categories_of(trials: Trials, rows: Mask) -> tuple[int, ...]:
    """The options that are right for something on these trials. Other keys are slips."""
    offered = np.flatnonzero(trials.offered[rows].any(axis=0))
    right = np.intersect1d(offered, right_answers(trials)[rows])
    return tuple((right if len(right) > 1 and not trials.reward_range else offered).tolist())


def _other_keys(trials: Trials, rows: Mask) -> Mask:
    """Those that could be pressed and are never right, such as another task's."""
    others = np.array(trials.offered[rows].any(axis=0))
    others[[*categories_of(trials, rows)]] = False
    return others


def choices_in(
    trials: Trials, rows: Mask, categories: tuple[int, ...], lapse: float, response: Integers
) -> Choices:
    """Those of these responses that are among the categories."""
    kept = rows & np.isin(response, categories)
    x, chosen = trials.derived(_shares)[kept], np.searchsorted(categories, response[kept])
    return Choices(x, chosen, categories, trials.options, lapse)


def _shares(trials: Trials) -> Floats:
    return trials.space.shares(trials.features)


def _tasks(trials: Trials) -> Iterator[tuple[str, Mask, tuple[int, ...]]]:
    """How each task's parameters' names end, its trials, and its categories."""
    for task in np.unique(trials.task):
        rows = trials.task == task
        yield f"_task{task}", rows, categories_of(trials, rows)


def _of_task(named: Named, ending: str) -> dict[str, float]:
    return {name.removesuffix(ending): x for name, x in named.items() if name.endswith(ending)}


def _parameters(
    kind: str, features: int, categories: Sequence[int], options: int
) -> Iterator[Parameter]:
    """A whole number's range is wider than its values, none of which is then at a limit."""

    def criterion(name: str, typical: float) -> Parameter:
        return Parameter(name, -FARTHEST, FARTHEST, typical)

    def option(name: str, place: int) -> Parameter:
        return Parameter(name, 0.5, options + 0.5, categories[min(place, len(categories) - 1)] + 1)

    count = len(categories)
    if kind == SINGLE:
        yield Parameter("feature", 0.5, features + 0.5, 1)
        yield from (criterion(f"criterion{n}", n / count) for n in range(1, count))
        yield from (option(f"region{n + 1}", n) for n in range(count))
    elif kind == CONJUNCTION:
        yield from (Parameter(f"feature{n}", 0.5, features + 0.5, n) for n in (1, 2))
        yield from (criterion(f"criterion{n}", 0.5) for n in (1, 2))
        yield from (option(name, n) for n, name in enumerate(QUADRANTS))
    else:
        for n, ending in enumerate(
            [f"_option{k + 1}" for k in categories] if options > 2 else [""]
        ):
            for name, term in equations.terms(kind, features).items():
                turned = np.cos(np.pi * (2 * n / count + term[0] / 2 + 1 / 4))
                yield Parameter(name + ending, -2, 2, float(turned) if len(term) == 1 else 0.0)
            yield criterion(f"offset{ending}", 0.0)
    # The search limits each weight, so a bound with several can be steeper than one with criteria.
    least = 1 / STEEPEST if kind in (SINGLE, CONJUNCTION) else 1 / STEEPEST / MOST_PARAMETERS**0.5
    yield Parameter("noise", least, 1 / FLATTEST, _TYPICAL_NOISE, log=True)


def _values(trials: Trials, kind: str, named: Named) -> Floats:
    found, x = np.zeros(trials.feedback.shape), trials.derived(_shares)
    for task in np.unique(trials.task):
        rows, own = trials.task == task, _of_task(named, f"_task{task}")
        found[rows] = equations.chances(kind, x[rows], trials.options, own)
        if "slips" in own:
            others, slips = _other_keys(trials, rows), max(own["slips"], 0)
            found[rows] = (1 - slips) * found[rows] + slips * others / others.sum()
    offered = trials.offered / trials.offered.sum(axis=1, keepdims=True)
    return named["lapse"] * offered + (1 - named["lapse"]) * found


@dataclass(frozen=True)
class Bound(Learner):
    """It learns nothing, its parameters depend on the data, and it has a search of its own."""

    def call(self, function: Callable[..., Any], given: tuple[Any, ...], named: Named) -> Any:
        return function(given[0], self.name, named)

    def on(self, everyone: Sequence[Trials]) -> "Bound":
        parameters: dict[str, Parameter] = {}
        tasks: dict[str, dict[str, None]] = {}
        for trials in everyone:
            for ending, rows, categories in _tasks(trials):
                own = _parameters(self.name, trials.features.shape[1], categories, trials.options)
                for p in (*own, _SLIPS) if _other_keys(trials, rows).any() else own:
                    parameters[p.name] = p
                    tasks.setdefault(p.name, {})[ending.removeprefix("_task")] = None
        varies = tuple(Varying(name, "task", tuple(own)) for name, own in tasks.items())
        return replace(self, parameters=tuple(parameters.values()), varies=varies)

    def why_unsuited(self, everyone: Sequence[Trials]) -> str:
        if why := super().why_unsuited(everyone):
            return why
        features = everyone[0].features.shape[1]
        counts = [len(categories) for trials in everyone for *_, categories in _tasks(trials)]
        if features < 2 and self.name in (CONJUNCTION, LINEAR):
            return "it weighs two features, and the stimuli have one"
        if min(counts) < 2:
            return "a task offers only one option"
        if self.name == CONJUNCTION and max(counts) > len(QUADRANTS):
            return f"two criteria make four regions, and there are {max(counts)} categories"
        if (size := equations.free_parameters(self.name, features, max(counts))) > MOST_PARAMETERS:
            return f"it would have {size} parameters a task, over the limit of {MOST_PARAMETERS}"
        if (tasks := max(each.task_rows[1] for each in everyone)) > MOST_TASKS:
            return f"each task has a bound of its own, up to {MOST_TASKS}, and there are {tasks}"
        return ""

    def free_parameters(self, trials: Trials) -> int:
        return sum(
            equations.free_parameters(self.name, trials.features.shape[1], len(categories))
            + int(_other_keys(trials, rows).any())
            for _, rows, categories in _tasks(trials)
        )

    def best_point(self, trials: Trials, scored: Mask, lapse: float) -> Floats:
        """By maximum likelihood, as shares of the parameters' ranges."""
        named = self._fitted_to(trials, np.where(scored, trials.response, -1), lapse)
        return np.clip([p.to_unit(named[p.name]) for p in self.all_parameters], 0, 1)

    def _fitted_to(self, trials: Trials, response: Integers, lapse: float) -> dict[str, float]:
        from modelling.bounds.search import Search  # A report does not wait for numba.

        named = {p.name: p.typical for p in self.on([trials]).all_parameters}
        for ending, rows, categories in _tasks(trials):
            if len((data := choices_in(trials, rows, categories, lapse, response)).chosen):
                named |= {name + ending: x for name, x in Search(data).best(self.name).items()}
            if (others := _other_keys(trials, rows).sum()) and (made := sum(response[rows] >= 0)):
                beyond_lapses = 1 - len(data.chosen) / made - lapse * others / trials.options
                named[f"slips{ending}"] = float(np.clip(beyond_lapses / (1 - lapse), 0, 1))
        return named

    def drawn(
        self, trials: Trials, rng: np.random.Generator, spread: float, fitted: Named
    ) -> dict[str, float]:
        """A simulated person's: as `fitted`, or else near the best of its kind for the task."""
        if why := self.why_unsuited([trials]):
            raise InputError(f"{self.name} cannot do this task, because {why}.")
        ideal, named = self._fitted_to(trials, right_answers(trials), 0.02), dict[str, float]()
        for ending, rows, _ in _tasks(trials):
            own, theirs = _of_task(ideal, ending), _of_task(fitted, ending)
            if theirs.keys() != own.keys():
                theirs = _personal(self.name, own, trials.derived(_shares)[rows], rng, spread)
            named |= {name + ending: x for name, x in theirs.items()}
        return named

    def refuse_change(self, *_: Any, **named: Any) -> NoReturn:
        raise InputError(
            f"{self.name} takes no changes with +. Each task has a bound of its own, and "
            "--set bounds_by=session, or phase, or a number of trials, parts a task further."
        )

    freeing = fixing = varying = refuse_change


def refuse_pooling(learners: Sequence[Learner], what: str) -> None:
    if bound := next((each.name for each in learners if isinstance(each, Bound)), ""):
        raise InputError(
            f"{what} takes people's parameters to scatter round one mean, and those of {bound} do "
            "not, since people use different features and sides. Fit the bounds by themselves, "
            "with `subspace fit --models bounds`."
        )


def _personal(
    kind: str, ideal: dict[str, float], x: Floats, rng: np.random.Generator, spread: float
) -> dict[str, float]:
    """They really use each feature of their bound, even where the task rewards no such rule."""
    own = ideal | {"noise": _TYPICAL_NOISE * float(np.exp(rng.normal(0, spread)))}
    if kind == CONJUNCTION:
        for n in (1, 2):
            limits = np.quantile(x[:, round(own[f"feature{n}"]) - 1], [0.25, 0.75])
            own[f"criterion{n}"] = float(np.clip(own[f"criterion{n}"], *limits))
    elif kind == SINGLE:
        if "criterion2" not in own:
            limits = np.quantile(x[:, round(own["feature"]) - 1], [0.25, 0.75])
            own["criterion1"] = float(np.clip(own["criterion1"], *limits))
    else:
        weights = [name for name in own if name.startswith("weight")]
        ranked = equations.features_by_weight(kind, x.shape[1], own)
        if kind == LINEAR:
            # The second feature counts at least two thirds as much as the first, about its mean.
            first, second = (f"weight{n + 1}" for n in ranked[:2])
            endings = [name.removeprefix("offset") for name in own if name.startswith("offset")]
            for ending in endings:
                now, least = own[second + ending], abs(own[first + ending]) * 2 / 3
                own[second + ending] = raised = float(np.copysign(max(abs(now), least), now))
                own[f"offset{ending}"] += (raised - now) * float(x[:, ranked[1]].mean() - 0.5)
        length = float(np.linalg.norm([own[name] for name in weights])) or 1.0
        own |= {n: value / length for n, value in own.items() if n.startswith(("weight", "offset"))}
        if "offset" in own:
            sums = equations.expand(kind, x) @ [own[n] for n in equations.terms(kind, x.shape[1])]
            own["offset"] = float(np.clip(own["offset"], *np.quantile(sums, [0.25, 0.75])))
    for name, value in own.items():
        if name.startswith(("criterion", "offset")) and value:
            own[name] = value + float(rng.normal(0, 0.08 * spread))
    return own


def _bound(kind: str) -> Bound:
    """Until it meets the data, its parameters are those for two features and two options."""
    parameters = tuple(_parameters(kind, 2, (0, 1), 2))
    varies = tuple(Varying(p.name, "task") for p in parameters)
    needs = "features", "fixed options"
    return Bound(kind, _values, parameters, own_rule=True, varies=varies, needs=needs)


BOUNDS: Mapping[str, Bound] = {kind: _bound(kind) for kind in KINDS}
