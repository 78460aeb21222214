"""One learner fitted to one participant, and scored on choices that it was not fitted to."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modelling.bounds.model import Bound
from modelling.fitting.group_prior import GroupPrior, weak_prior
from modelling.fitting.information import standard_errors, weights_before_each_trial
from modelling.fitting.likelihood import Likelihood
from modelling.fitting.search import maximise
from modelling.fitting.settings import FitSettings
from modelling.learner import Draws, Learner, Progress
from modelling.peeking import check_at
from modelling.responding import closed_loop
from modelling.responses.response import Sampled, draw_noise
from modelling.responses.scorers import log_mean_exp
from modelling.trials import Trials
from modelling.workers import seeded_rng
from study.arrays import Floats, Integers, Mask
from study.errors import InputError

RUNS_A_TASK = 10
_RESAMPLES = 100


class Job(NamedTuple):
    learner: Learner
    trials: Trials  # with at least one response
    settings: FitSettings
    seed: str
    priors: Sequence[GroupPrior | None] = (None,) * 3  # for all choices, then for each fold


class Fit(NamedTuple):
    """All numbers and arrays, so that it can be stored as it is."""

    n_trials: int
    log_likelihood: float
    bic: float
    cv_log_likelihood: float  # NaN if a fold has no choices
    effective_copies: float  # NaN unless the learner is stochastic
    mc_error: float  # Monte Carlo standard errors of the two log likelihoods, or NaN likewise
    cv_mc_error: float
    joint_log_likelihood: float  # of choices, RTs and misses together, or NaN without RTs
    cv_joint_log_likelihood: float
    point: Floats  # the parameters, as shares of their ranges
    standard_errors: Floats  # in their own units
    value: Floats  # (trials,) or (trials, options), with copies weighted by earlier choices alone
    probabilities: Floats  # (trials, options), likewise
    state_names: NDArray[np.str_]
    states: Floats  # (names, trials)
    simulated: NDArray[np.int8]  # (replicates, trials): the fitted model's own responses
    simulated_rt: NDArray[np.float32]  # likewise, and empty without RTs
    by_copies: Floats  # rows of K, and the two scores with only K copies


def starting_points(job: Job) -> Floats:
    typical = [parameter.to_unit(parameter.typical) for parameter in job.learner.all_parameters]
    shape = job.settings.starts - 1, len(typical)
    others = seeded_rng(0, job.seed, "starts").uniform(0.02, 0.98, shape)
    if job.learner.rule.parameters:
        others[:, -1:] = typical[-1:]  # A response's last, such as the bias, is easy to find.
    return np.vstack([typical, others])


def jobs_for(
    learners: Sequence[Learner], people: Sequence[tuple[Trials, str]], settings: FitSettings
) -> list[Job]:
    """Each learner for each person in turn, from their trials and seed.

    What varies is fitted for a person's own tasks or phases, or for everyone's under a group prior.
    """
    if settings.group_prior:
        learners = [learner.on([trials for trials, _ in people]) for learner in learners]
    return [
        Job(each if settings.group_prior else each.on([trials]), trials, settings, seed)
        for trials, seed in people
        for each in learners
    ]


def fold_of(trials: Trials, longest_run: int) -> Mask:
    """Runs of a tenth of each task go to the folds in turn, so both have early and late trials."""
    odd = np.zeros(len(trials.task), bool)
    for task in np.unique(trials.task):
        own = trials.task == task
        run = min(max(own.sum() // RUNS_A_TASK, 1), longest_run)
        odd[own] = np.arange(own.sum()) // run % 2 == 1
    return odd


def folds_of(job: Job) -> list[Mask]:
    scored, odd = job.learner.rule.scored(job.trials), fold_of(job.trials, job.settings.fold_run)
    return [scored & odd, scored & ~odd]


def _best_for(job: Job, likelihood: Likelihood, fold: Mask) -> Floats:
    if isinstance(job.learner, Bound):
        return job.learner.best_point(job.trials, fold, job.settings.lapse)
    # A fold starts from the typical values alone: the fit to all choices has seen the other fold.
    weak = weak_prior(likelihood.parameters, job.settings.prior_sd)
    return maximise(likelihood, fold, starting_points(job)[:1], weak)


def held_out_score(job: Job) -> float:
    """Just a fit's `cv_log_likelihood`, with no group prior, in a small part of its time."""
    likelihood, folds = Likelihood(job.learner, job.trials, job.settings, job.seed), folds_of(job)
    if not all(map(np.any, folds)):
        return np.nan
    logs = [_whole_and_part(likelihood.of_choices(_best_for(job, likelihood, f)), f) for f in folds]
    return _held_out(logs, len(logs[0][0]))


def _optima(
    job: Job, likelihood: Likelihood, folds: list[Mask]
) -> tuple[list[Floats], GroupPrior | None]:
    """The best points for all the choices and then for each fold's, and any prior on the first."""
    if isinstance(job.learner, Bound):
        return [_best_for(job, likelihood, own) for own in (job.trials.answered, *folds)], None
    starts, answered = starting_points(job), likelihood.scorer.scored
    weak = weak_prior(likelihood.parameters, job.settings.prior_sd)
    if group := job.priors[0]:
        pairs = zip([answered, *folds], job.priors, strict=True)
        return [maximise(likelihood, own, starts, prior or weak) for own, prior in pairs], group
    of_folds = [_best_for(job, likelihood, fold) for fold in folds]
    if not job.learner.weak_priors:
        return [maximise(likelihood, answered, starts), *of_folds], None
    starts = np.array([starts[0], *of_folds])[: job.settings.starts]
    return [maximise(likelihood, answered, starts, weak), *of_folds], weak


def fit_participant(job: Job) -> Fit:
    learner, settings = job.learner, job.settings
    likelihood = Likelihood(learner, job.trials, settings, job.seed)
    answered, folds = job.trials.answered, folds_of(job)
    (best, *of_folds), prior = _optima(job, likelihood, folds)
    by_trial, values = likelihood.of_choices(best), likelihood.values(best)
    if not np.isfinite(by_trial).all():
        raise InputError("its response rules out a choice that was made. Allow for lapses")
    if learner.source:  # It may peek only at the values that a fit finds.
        check_at(learner, likelihood.trials, likelihood.named(best), seeded_rng(0, job.seed))
    tested = list(zip(folds, of_folds, strict=True)) if all(map(np.any, folds)) else []
    # Each copy's log likelihood of all the choices, and of the fold that was fitted.
    fold_logs = [_whole_and_part(likelihood.of_choices(point), fold) for fold, point in tested]
    totals = by_trial.sum(axis=1)
    sizes = sorted({min(2**power, len(values)) for power in range(15)})
    by_copies = np.array([(k, _pooled(totals, k), _held_out(fold_logs, k)) for k in sizes])
    _, log_likelihood, held_out = by_copies[-1]
    mc_error, cv_mc_error = _errors(totals, fold_logs, job.seed)
    maximised, joint, cv_joint = log_likelihood, np.nan, np.nan
    if learner.rule.uses_rt:
        by_trial = likelihood.by_trial(best)
        maximised = joint = _pooled(by_trial.sum(axis=1), len(values))
        both = [_whole_and_part(likelihood.by_trial(point), fold) for fold, point in tested]
        cv_joint = _held_out(both, len(values))
    simulated, simulated_rt = left_to_itself(job, likelihood, best)

    weights, states = weights_before_each_trial(by_trial), likelihood.states(best)
    # Only values from before any choice rule give a prediction error.
    value = np.einsum("ct,ct...->t...", weights, likelihood.as_given(best))
    value = np.full(len(answered), np.nan) if learner.own_rule else value
    value = states.pop("value", value)
    size = learner.free_parameters(job.trials) if isinstance(learner, Bound) else len(best)
    return Fit(
        n_trials=int(answered.sum()),
        log_likelihood=log_likelihood,
        bic=size * np.log(likelihood.scorer.scored.sum()) - 2 * maximised,
        cv_log_likelihood=held_out,
        effective_copies=1 / (log_mean_exp(totals)[1] ** 2).sum() if learner.stochastic else np.nan,
        mc_error=mc_error,
        cv_mc_error=cv_mc_error,
        joint_log_likelihood=joint,
        cv_joint_log_likelihood=cv_joint,
        point=best,
        standard_errors=standard_errors(likelihood, best, prior),
        value=value,
        state_names=np.array([*states], str),
        states=np.array([*states.values()], float),
        probabilities=(weights[..., None] * likelihood.probabilities(best)).sum(axis=0),
        simulated=simulated.astype(np.int8),
        simulated_rt=simulated_rt.astype(np.float32),
        by_copies=by_copies,
    )


def _whole_and_part(by_trial: Floats, fold: Mask) -> tuple[Floats, Floats]:
    return by_trial.sum(axis=1), by_trial[:, fold].sum(axis=1)


def left_to_itself(job: Job, likelihood: Likelihood, point: Floats) -> tuple[Integers, Floats]:
    """(replicates, trials): the fitted model's responses and any RTs. It sees its earlier ones."""
    learner, trials, named = job.learner, job.trials, likelihood.named(point)
    rng = seeded_rng(0, job.seed, "replicates")
    noise = draw_noise(learner.rule, rng, job.settings.replicates, len(trials))
    # These follow the participant's earlier responses, which most learners ignore.
    values, settings = likelihood.values(point), likelihood.settings(point)
    played: list[Sampled]
    if learner.rule.uses_rt:
        rule = likelihood.scorer.response
        played = [rule.sample(values[n % len(values)], x, **settings) for n, x in enumerate(noise)]
    else:
        played = [(each, None) for each in likelihood.scorer.replicates(values, noise, settings)]

    def values_on(shown: Trials, replicate: int = 0, progress: Progress | None = None) -> Floats:
        own = Draws(1, seeded_rng(replicate, job.seed), job.settings.network, progress)
        return learner.trajectories(shown, own, named)[0]

    missed, other_rt = ~likelihood.scorer.scored, 2 * trials.rt if learner.rule.uses_rt else None
    others = (trials.response + 1) % trials.options, played[0][0]
    follows = learner.follows_responses(trials) and not all(
        np.array_equal(values_on(trials), values_on(trials.after(other, other_rt, missed)))
        for other in others
    )

    def sample(replicate: int, progress: Progress, shown: Trials) -> Sampled:
        own = values_on(shown, replicate, progress) if follows else values[replicate % len(values)]
        return learner.sample(own, noise[replicate], shown, named)

    if follows or learner.habit:
        for n, guess in enumerate(played):
            progress = Progress()
            played[n] = closed_loop(partial(sample, n, progress), trials, missed, guess, progress)
    responses, times = zip(*played, strict=True)
    return np.array(responses), np.array([rt for rt in times if rt is not None], float)


def _errors(totals: Floats, folds: list[tuple[Floats, Floats]], seed: str) -> tuple[float, float]:
    """How much the two scores would move with other copies: their SDs, resampling these ones."""
    if len(totals) == 1:
        return np.nan, np.nan
    picked = seeded_rng(0, seed, "resampled").integers(len(totals), size=(_RESAMPLES, len(totals)))

    def pooled(logs: Floats) -> Floats:
        best = (own := logs[picked]).max(axis=1)
        return best + np.log(np.exp(own - best[:, None]).mean(axis=1))

    held_out = sum(pooled(every) - pooled(fitted) for every, fitted in folds)
    return float(np.std(pooled(totals))), float(np.std(held_out)) if folds else np.nan


def _pooled(logs: Floats, copies: int) -> float:
    """The log mean likelihood of this many copies, averaged over separate sets of them."""
    sets = logs[: len(logs) // copies * copies].reshape(-1, copies)
    return float(np.logaddexp.reduce(sets, axis=1).mean() - np.log(copies))


def _held_out(folds: list[tuple[Floats, Floats]], copies: int) -> float:
    """Parameters and the copies' weights come from one fold, and are scored on the other."""
    # log p(held out | fitted) = log p(all) − log p(fitted)
    scores = [_pooled(every, copies) - _pooled(fitted, copies) for every, fitted in folds]
    return sum(scores) if scores else np.nan
