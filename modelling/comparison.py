"""Which learner predicts people best."""

from typing import Any

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike, NDArray

from modelling.parameters import FIT_COLUMNS
from modelling.selection import select
from study.errors import InputError
from study.results import Results


def compare(
    fits: pd.DataFrame, prior_count: float = 1.0, yardstick: pd.DataFrame | None = None
) -> pd.DataFrame:
    """One row a model, best first, in nats a choice: lower is better.

    Each participant counts once. Models are ranked by the cross-validated score, over the
    participants who have one, or by BIC if nobody has. Models that Monte Carlo error could
    reorder share a rank. The intervals allow for the best having been picked from the same data.
    The BIC of a model of RTs is of other data, so is left out beside a model of choices alone.
    """
    fits = fits.reindex(columns=["participant", "model", *FIT_COLUMNS])  # Old fits lack errors.
    wide = fits.pivot(index="participant", columns="model", values=list(FIT_COLUMNS)).astype(float)
    models = list(dict.fromkeys(fits["model"]))
    wide = wide[wide["log_likelihood"].notna().all(axis=1)]
    in_sample = -wide["log_likelihood"] / wide["n_trials"]
    held_out = held_out_nats(fits)
    if not (timed := wide["joint_log_likelihood"].notna().any()).all() and timed.any():
        if held_out.empty:
            raise InputError(
                "The sessions are too short to cross-validate, and BIC cannot compare a model of "
                "RTs with one of choices alone. Fit the two kinds apart."
            )
        wide.loc[:, [("bic", model) for model in timed.index[timed]]] = np.nan
    ranked_on = held_out if len(held_out) else wide["bic"]
    models.sort(key=lambda model: ranked_on[model].mean())
    if wide.empty:
        raise InputError("No participant has a fit of every model. Leave out the one that fails.")
    evidence = wide["cv_log_likelihood"].dropna() if len(held_out) else -wide["bic"] / 2
    selection = select(evidence[models].to_numpy(float), prior_count)
    errors = (wide["cv_mc_error"] / wide["n_trials"]).loc[held_out.index]
    errors = (errors**2).sum(min_count=1) ** 0.5 / max(len(errors), 1)
    flexible = pd.Series(np.nan, held_out.index)
    # One that does not say what it learnt from had more to go on than the learners.
    if yardstick is not None and "learnt_from" in yardstick:
        own = yardstick.set_index("participant")
        flexible = (-own["cv_log_likelihood"] / own["n_trials"]).reindex(held_out.index)
    behind, margin = behind_best(held_out[models])
    gaps = held_out.sub(flexible, axis=0)
    gap, gap_margin = gaps.mean(), paired_margin(gaps, len(models))
    columns = {
        "participants": len(wide),
        "nats": in_sample.mean(),
        "cv_nats": held_out.mean(),
        "cv_behind_best": behind,
        "ci_low": behind - margin,
        "ci_high": behind + margin,
        "bic": wide["bic"].sum(min_count=1),
        "best_for": ranked_on.idxmin(axis=1).value_counts().reindex(models, fill_value=0),
        "effective_copies": wide["effective_copies"].mean(),
        "frequency": selection.frequency,
        "exceedance": selection.exceedance,
        "protected_exceedance": selection.protected_exceedance,
        "omnibus_risk": selection.omnibus_risk,
        "mc_error": errors,
        "rank": _ranks(ranked_on[models].mean(), errors[models]),
        "yardstick_nats": flexible.mean(),
        "behind_yardstick": gap,
        "yardstick_ci_low": gap - gap_margin,
        "yardstick_ci_high": gap + gap_margin,
    }
    return pd.DataFrame(columns, pd.Index(models, name="model")).reset_index()


def behind_best(nats: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """How far each of (participants, models) is behind the first, and the others' margins."""
    behind = nats.sub(nats.iloc[:, 0], axis=0)
    return behind.mean(), paired_margin(behind.iloc[:, 1:], nats.shape[1] - 1)


def guessing_nats(fits: pd.DataFrame) -> float:
    """The score of an even guess. The fits record it unless there are always two options."""
    return fits["guessing_nats"].mean() if "guessing_nats" in fits else np.log(2)


def held_out_nats(fits: pd.DataFrame, score: str = "cv_log_likelihood") -> pd.DataFrame:
    """(participants, models), for those who have a score under every model."""
    nats = fits[["participant", "model"]].assign(nats=-fits[score].astype(float) / fits["n_trials"])
    return nats.pivot(index="participant", columns="model", values="nats").dropna()


def paired_margin(differences: pd.Series | pd.DataFrame, rivals: int = 1) -> Any:
    """Half of a 95% interval. Any of the `rivals` could have led, each on one side alone."""
    tail = 0.025 / max(1, rivals / 2)
    return scipy.special.stdtrit(differences.count() - 1, 1 - tail) * differences.sem()


def separated(scores: ArrayLike, errors: ArrayLike) -> NDArray[np.bool_]:
    """Whether each row's model beats each column's by over twice the gap's Monte Carlo error."""
    scores, errors = np.asarray(scores), np.nan_to_num(errors)
    return scores - scores[:, None] > 2 * np.hypot.outer(errors, errors)


def _ranks(scores: ArrayLike, errors: ArrayLike) -> list[int]:
    """A new rank begins only where every model above is separated from every model below."""
    ahead, ranks = separated(scores, errors), [1]
    for place in range(1, len(ahead)):
        ranks.append(place + 1 if ahead[:place, place:].all() else ranks[-1])
    return ranks


def places(ranking: pd.DataFrame) -> list[str]:
    """Each model's rank, with = where it is shared."""
    ranks = ranking["rank"].tolist()
    return [f"{rank}=" if ranks.count(rank) > 1 else str(rank) for rank in ranks]


def bound_warnings(fits: pd.DataFrame) -> list[str]:
    """An estimate at a limit of its range is a limit, and not a measurement."""
    warnings = []
    for model, own in fits.groupby("model", sort=False):
        counts = own["at_bound"].fillna("").astype(str).str.split().explode().value_counts()
        if len(counts):
            which = ", ".join(f"{name} for {count}" for name, count in counts.items())
            warnings.append(f"{model} has estimates at a bound: {which} of {len(own)} participants")
    return warnings


def unsettled_priors(fits: Results) -> list[str]:
    if not fits.has("group_prior.csv"):
        return []
    rounds = fits.table("group_prior.csv").query("not converged").groupby("model")["rounds"].max()
    return [
        f"{model}, the group prior was still moving after {count} rounds, so its fits are "
        "provisional. `subspace infer` needs no such approximation"
        for model, count in rounds.items()
    ]
