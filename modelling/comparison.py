"""Which learner predicts people best."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from modelling.own_learners import FIT_COLUMNS
from modelling.selection import select
from study.errors import InputError


def compare(fits: pd.DataFrame, prior_count: float = 1.0) -> pd.DataFrame:
    """One row a model, best first, in nats a choice: lower is better, and guessing is 0.693.

    Each participant counts once. Models are ranked by the cross-validated score, over the
    participants who have one, or by BIC if nobody has.
    """
    wide = fits.pivot(index="participant", columns="model", values=list(FIT_COLUMNS)).astype(float)
    models = list(dict.fromkeys(fits["model"]))
    wide = wide[wide["log_likelihood"].notna().all(axis=1)]
    in_sample = -wide["log_likelihood"] / wide["n_trials"]
    held_out = (-wide["cv_log_likelihood"] / wide["n_trials"]).dropna()
    ranked_on = held_out if len(held_out) else wide["bic"]
    models.sort(key=lambda model: ranked_on[model].mean())
    if wide.empty:
        raise InputError("No participant has a fit of every model. Leave out the one that fails.")
    evidence = wide["cv_log_likelihood"].dropna() if len(held_out) else -wide["bic"] / 2
    selection = select(evidence[models].to_numpy(float), prior_count)
    rows = []
    for model in models:
        behind = held_out[model] - held_out[models[0]]
        margin = stdtrit(len(behind) - 1, 0.975) * behind.sem() if model != models[0] else np.nan
        rows.append(
            {
                "model": model,
                "participants": len(wide),
                "nats": in_sample[model].mean(),
                "cv_nats": held_out[model].mean(),
                "cv_behind_best": behind.mean(),
                "ci_low": behind.mean() - margin,
                "ci_high": behind.mean() + margin,
                "bic": wide["bic"][model].sum(),
                "best_for": int((ranked_on.idxmin(axis=1) == model).sum()),
                "effective_copies": wide["effective_copies"][model].astype(float).mean(),
            }
        )
    return pd.DataFrame(rows).assign(
        frequency=selection.frequency,
        exceedance=selection.exceedance,
        protected_exceedance=selection.protected_exceedance,
        omnibus_risk=selection.omnibus_risk,
    )


def bound_warnings(fits: pd.DataFrame) -> list[str]:
    """An estimate at a limit of its range is a limit, and not a measurement."""
    warnings = []
    for model, own in fits.groupby("model", sort=False):
        counts = own["at_bound"].fillna("").astype(str).str.split().explode().value_counts()
        if len(counts):
            which = ", ".join(f"{name} for {count}" for name, count in counts.items())
            warnings.append(f"{model} has estimates at a bound: {which} of {len(own)} participants")
    return warnings
