"""A mixed logistic model by Laplace's approximation, with no code of the product or its library."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import optimize, special, stats

# Two optimisers stop at slightly different places on a flat top. A singular fit also has several
# tops, of which this search finds one and glmer's bounded search another.
IF_SINGULAR = {"rtol": 0.02, "atol": 0.004}
WITHIN = {"rtol": 0.005, "atol": 0.001}


def design_factors(study, people, trials):
    """The trials, the fixed effects and the names of those that have random slopes."""
    rows = trials.join(people, on="participant")
    last = rows.groupby(["participant", "task"])["block"].transform("max")
    coded = {}
    if rows["task"].nunique() > 1:
        coded = {
            "task[2]": rows["task"] - 1.5,
            "subspace[same]": (rows["subspace"] == "same") - 0.5,
        }
    coded["first-map[Sub1]"] = (rows["map1"] == "Sub1") - 0.5
    terms = [names for size in (1, 2, 3) for names in combinations(coded, size)]
    fixed = {":".join(names): np.prod([coded[name] for name in names], axis=0) for names in terms}
    if study["arms"]:
        arm = fixed[f"arm[{max(study['arms'])}]"] = (rows["arm"] == max(study["arms"])) - 0.5
        fixed[f"task[2]:arm[{max(study['arms'])}]"] = coded["task[2]"] * arm
    if rows["rest"].nunique() > 1:
        fixed[f"breaks[{rows['rest'].max():g}-s]"] = (rows["rest"] == rows["rest"].max()) - 0.5
    fixed["progress"] = (rows["block"] - 1) / (last - 1) - 0.5
    return rows, pd.DataFrame(fixed, rows.index), [n for n in ("task[2]", "progress") if n in fixed]


def expected_mixed(rows, fixed, slopes, key="mixed"):
    counts = (
        rows["correct"]
        .groupby([rows["participant"], *(fixed[n] for n in fixed)])
        .agg(["sum", "size"])
    )
    cells, (k, n) = counts.index.to_frame(index=False), counts.to_numpy(float).T
    x, z = (np.column_stack([np.ones(len(k)), cells[names]]) for names in (list(fixed), slopes))
    member = pd.get_dummies(cells["participant"], dtype=float).to_numpy()
    size, lower = z.shape[1], np.tril_indices(z.shape[1])
    modes = np.zeros((member.shape[1], size))

    def at_modes(parameters):
        root = np.zeros((size, size))
        root[lower] = parameters[x.shape[1] :]
        loaded, offset = z @ root, x @ parameters[: x.shape[1]]
        products = (loaded[:, :, None] * loaded[:, None]).reshape(len(k), -1)
        for _ in range(100):
            log_odds = offset + (loaded * (member @ modes)).sum(axis=1)
            weights = n * (p := special.expit(log_odds)) * (1 - p)
            curvature = (member.T * weights @ products).reshape(-1, size, size) + np.eye(size)
            slope = member.T * (k - n * p) @ loaded - modes
            if abs(slope).max() < 1e-10:
                break
            modes[:] += np.linalg.solve(curvature, slope[..., None])[..., 0].clip(-0.5, 0.5)
        cost = n @ np.logaddexp(0, log_odds) - k @ log_odds + (modes**2).sum() / 2
        return cost + np.linalg.slogdet(curvature)[1].sum() / 2, loaded, weights, curvature

    start = np.append(np.zeros(x.shape[1]), np.eye(size)[lower] / 2)
    best = optimize.minimize(lambda at: at_modes(at)[0], start, method="BFGS", tol=1e-4).x
    _, loaded, weights, curvature = at_modes(best)
    shared = np.einsum("ri,r,rp,rq->ipq", member, weights, x, loaded, optimize=True)
    information = x.T * weights @ x - (shared @ np.linalg.solve(curvature, shared.mT)).sum(axis=0)
    diagonal = best[x.shape[1] :][lower[0] == lower[1]]
    within = IF_SINGULAR if abs(diagonal).min() < 0.01 else WITHIN
    errors, found = np.sqrt(np.diag(np.linalg.inv(information))), {}
    for name, b, error in zip(fixed, best[1:], errors[1:], strict=False):
        low, high = stats.norm.interval(0.95, b, error)
        row = {
            "value": b,
            "n": member.shape[1],
            "t": b / error,
            "p": stats.chi2.sf((b / error) ** 2, 1),
        }
        row |= {"ci_low": low, "ci_high": high, "effect_size": np.exp(b), "within": within}
        found[f"{key}_{name}"] = row | {
            "effect_ci_low": np.exp(low),
            "effect_ci_high": np.exp(high),
        }
    return found
