"""Are people's strategies classed rightly? `python -m benchmarks.strategies [sorting|crossley]`

`sorting` classes made-up people on Gaussian categories, and counts the report's false alarms.
`crossley` compares with that study's own bounds, in more/ under SUBSPACE_OTHER_LABS.
"""

import os
import shutil
import sys
from contextlib import suppress
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import subspace
from analysis.category.strategies import association
from analysis.stats.statistic import Unavailable
from modelling.bounds.equations import CONJUNCTION, GUESSING, KINDS, LINEAR, QUADRATIC, SINGLE
from modelling.bounds.model import BOUNDS
from modelling.bounds.stretches import bounds_by_stretch, fit_stretches
from modelling.fitting.settings import fit_settings
from modelling.population import SPREAD
from modelling.responding import respond

PEOPLE, TRIALS, SETS = 100, 100, 400


def gaussian_categories(rng: np.random.Generator, degrees: float) -> subspace.Trials:
    """Two long thin clouds side by side. One feature parts them at 0°, and both at 45°."""
    first, turn = rng.random(TRIALS) < 0.5, np.radians(degrees)
    x = rng.normal(0, [4, 18], (TRIALS, 2)) + np.outer(np.where(first, 9, -9), [1, 0])
    x = 50 + x @ [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]
    return subspace.Trials.from_features(x.clip(0, 100), first, ranges=[[0, 100]] * 2)


def classed(kind: str, degrees: float, rng: np.random.Generator, noisier: float = 1) -> str:
    trials, settings = gaussian_categories(rng, degrees), fit_settings()
    named = BOUNDS[kind].drawn(trials, rng, SPREAD, {})
    named["noise_task1"] *= noisier
    played = respond(BOUNDS[kind], named, trials, settings, rng)
    rows = fit_stretches(played, [({}, played.answered)], KINDS, settings.lapse)
    return next(row["model"] for row in rows if row["best"])


def sorting() -> None:
    rng, pools = np.random.default_rng(0), {}
    for degrees, kind, noisier in product((0, 45), (SINGLE, LINEAR), (1, 2)):
        if noisier == 1 or degrees:
            own = pd.Series([classed(kind, degrees, rng, noisier) for _ in range(PEOPLE)])
            pools[degrees, kind, noisier] = own
            print(f"{degrees}°, {kind}, noise × {noisier}:", own.value_counts().to_dict())
    for degrees in (0, 45):
        own = pd.Series([classed(CONJUNCTION, degrees, rng) for _ in range(PEOPLE // 2)])
        print(f"{degrees}°, {CONJUNCTION}:", own.value_counts().to_dict())
    usual, noisy = (pd.concat([pools[45, k, n] for k in (SINGLE, LINEAR)]) for n in (1, 2))
    everyone = pd.concat([usual, noisy])
    for name, sources in {"alike": (everyone, everyone), "one noisier": (usual, noisy)}.items():
        alarms = np.zeros(2)
        for _ in range(SETS):
            found = pd.Series([*rng.choice(sources[0], 30), *rng.choice(sources[1], 15)])
            groups, bounded = pd.Series([0] * 30 + [1] * 15), found != GUESSING
            with suppress(Unavailable):
                alarms[0] += association(groups, found).clear
                alarms[1] += association(groups[bounded], found[bounded] == SINGLE).clear
        print(f"Groups of 30 and 15, {name}: strategy_or_noise and one_feature", alarms / SETS)


def crossley() -> None:
    more = Path(os.environ["SUBSPACE_OTHER_LABS"], "more")
    with TemporaryDirectory() as folder:
        shutil.copytree("docs/examples/crossley_switching", folder, dirs_exist_ok=True)
        rows = pd.read_csv(more / "crossley_switching.csv").query("trial > 448")
        rows.to_csv(Path(folder, "trials.csv"), index=False)
        data, settings = subspace.read_data(folder, "observed"), fit_settings({"bounds_by": 112})
        ours = bounds_by_stretch(data, KINDS, settings, subspace.Workers(1))
    keys, theirs = ["participant", "task"], pd.read_csv(more / "crossley_switching_bounds.csv")
    one = theirs.set_index(["participant", "cue"])["best_model"].str.startswith("uni")
    ours = ours[ours["weight"] > 0].astype({"participant": int})
    bounds = ours[ours["model"] != GUESSING]
    by_112 = bounds["n_parameters"] * np.log(112) - 2 * bounds["log_likelihood"]
    cases = {
        "The four bounds": bounds,
        "With guessing, counted as not two features": ours,
        "With their BIC, which counts both cues' 112 trials": bounds.assign(bic=by_112),
        "One feature against linear alone": bounds[bounds["model"].isin([SINGLE, LINEAR])],
    }
    for name, table in cases.items():
        best = table.sort_values("bic").groupby(keys)["model"].first().reindex(one.index)
        agree = best.isin([CONJUNCTION, LINEAR, QUADRATIC]) != one
        both = agree.groupby("participant").all().mean()
        print(f"{name}: {agree.mean():.1%} of {len(agree)} agree, and both cues for {both:.1%}.")
        print("  Ours:", best.value_counts().to_dict())
        print("  Where they differ:", best[~agree].value_counts().to_dict())


if __name__ == "__main__":
    for part in sys.argv[1:] or ("sorting", "crossley"):
        {"sorting": sorting, "crossley": crossley}[part]()
