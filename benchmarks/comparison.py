"""The main learners and the yardstick on twelve public data sets, as docs/findings/comparison.md.

uv run python -m benchmarks.comparison OUT [--people N] [--sets A,B] [--models A,B]

SUBSPACE_ARCHIVE and SUBSPACE_OTHER_LABS say where the data are. Each person's scores are kept in
OUT, so a run goes on where it was cut off. Use a new OUT after any change to a learner.
"""

import argparse
import os
import shutil
import sys
import time
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import subspace
from modelling.comparison import paired_margin
from study.files import replace_file

EXAMPLES = Path(__file__).parents[1] / "docs" / "examples"
# Each set's folder of settings in EXAMPLES, and its trials.
SETS = {
    "Menghi": None,
    "Flesch 1a": ("flesch2018", "flesch2018_exp1a.csv"),
    "Speekenbrink": ("speekenbrink2010", "speekenbrink2010_wpt.csv"),
    "Nosofsky": ("nosofsky1994", "nosofsky1994_shj.csv"),
    "Quiescence": ("menghi_quiescence", "more/menghi_quiescence.csv"),
    "Flesch 1b": ("flesch2018_exp1b", "more/flesch2018_exp1b.csv"),
    "Lewandowsky": ("lewandowsky2011", "more/lewandowsky2011_shj.csv"),
    "Conaway": ("conaway2017", "more/conaway2017_xor.csv"),
    "Unlearning": ("crossley_unlearning", "more/crossley_unlearning.csv"),
    "Switching": ("crossley_switching", "more/crossley_switching.csv"),
    "Collins": ("collins2012", "more/collins2012_set_size.csv"),
    "Miletić": ("miletic2021", "more/miletic2021_bandit.csv"),
}
MODELS = ["attention", "habit", "gcm+habit", "working-memory+habit", "q-learning+habit"]
MODELS += ["sbl+habit", "chance+habit", "hidden-rule", "gcm", "similarity", "alcove", "sustain"]
MODELS += ["sbl", "prototype", "working-memory", "q-learning", "bound-linear", "chance"]
YARDSTICK = "yardstick"
COLUMNS = ["participant", "model", "nats", "mc_error", "at_bound"]
SETTINGS = {"replicates": 1}  # The predictive checks take most of the time, and change no score.
AT_ONCE = 12  # people, whose fits are then saved


def read(name: str, out: Path) -> subspace.Dataset:
    folder = out / "data" / name
    if (source := SETS[name]) is None:
        if not folder.exists():
            subspace.import_archive(os.environ["SUBSPACE_ARCHIVE"], folder)
        return subspace.read_data(folder)
    shutil.copytree(EXAMPLES / source[0], folder, dirs_exist_ok=True)
    shutil.copyfile(Path(os.environ["SUBSPACE_OTHER_LABS"], source[1]), folder / "trials.csv")
    return subspace.read_data(folder, "observed")


def in_nats(fits: pd.DataFrame) -> pd.DataFrame:
    nats, errors = -fits["cv_log_likelihood"], fits.get("cv_mc_error", np.nan)
    scores = fits.assign(nats=nats / fits["n_trials"], mc_error=errors / fits["n_trials"])
    return scores.reindex(columns=COLUMNS)


def saved(file: Path) -> pd.DataFrame:
    if not file.exists():
        return pd.DataFrame(columns=COLUMNS)
    return pd.read_csv(file, dtype={"participant": str}, encoding="utf-8")


def save(file: Path, more: pd.DataFrame) -> None:
    scores = pd.concat([saved(file), more]) if file.exists() else more
    replace_file(file, scores.to_csv(index=False).encode())


def scores_of(data: subspace.Dataset, model: str, jobs: int | None) -> pd.DataFrame:
    """A learner that does not suit the data has rows with no scores."""
    fit = partial(subspace.fit, data, changes=SETTINGS, workers=subspace.Workers(jobs=jobs))
    if model == YARDSTICK:  # It is fitted only beside two learners, and these suit any data.
        fitted = fit(models="chance,chance+bias=0")
        return in_nats(fitted.results.computed["yardstick.csv"].assign(model=YARDSTICK))
    try:
        fitted = fit(models=model)
    except subspace.InputError as error:
        if "was skipped" not in str(error):
            raise
        return pd.DataFrame({"participant": [p.id for p in data.participants], "model": model})
    if len(fitted.fits) < len(data.participants):
        raise SystemExit("\n".join(fitted.notes))
    return in_nats(fitted.fits)


def fit_set(name: str, out: Path, models: list[str], most: int | None, jobs: int | None) -> None:
    """People are taken in one random order, so a larger sample holds every smaller one."""
    data, file = read(name, out), out / f"{name}.csv"
    order = np.random.default_rng(0).permutation(len(data.participants))
    people = [data.participants[number] for number in order[:most]]
    for start, model in product(range(0, len(people), AT_ONCE), [YARDSTICK, *models]):
        done = set(saved(file).query("model == @model")["participant"])
        some = people[: start + AT_ONCE][-AT_ONCE:]  # The yardstick needs ten, even at the end.
        if left := [person for person in some if person.id not in done]:
            doing = f"{name}: {model}, from person {start + 1}"
            print(f"{time.process_time():.1f} s. {doing}", file=sys.stderr, flush=True)
            own = replace(data, participants=some if model == YARDSTICK else left)
            found = scores_of(own, model, jobs).query("participant not in @done")
            save(file, found.assign(people=len(data.participants)))


def short(x: float) -> str:
    return f"{round(x, 3) + 0:.3f}".replace("0.", ".", 1).replace("-", "−")


def difference(nats: pd.DataFrame, first: str, second: str) -> str:
    if first not in nats or second not in nats:
        return ""
    mean, margin = (gaps := nats[first] - nats[second]).mean(), paired_margin(gaps)
    return f"{short(mean)} [{short(mean - margin)}, {short(mean + margin)}]"


def markdown(table: pd.DataFrame) -> str:
    rows = [["", *table], ["---"] * (table.shape[1] + 1), *table.fillna("").itertuples()]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def show(files: dict[str, Path], models: list[str]) -> None:
    """A set's scores are all of the same people: those who have every model that suits it."""
    scores, gaps, notes = {}, {}, []
    for name, file in files.items():
        fits = saved(file).query("model in @models or model == @YARDSTICK")
        nats = fits.pivot(index="participant", columns="model", values="nats")
        skipped = set(fits.loc[fits["nats"].isna(), "model"])
        nats, everyone = nats.drop(columns=[*skipped]).dropna(), int(fits["people"].max())
        ranked = nats.mean().drop(YARDSTICK).sort_values().index
        best, other = ranked[0], ranked.drop("sbl+habit", errors="ignore")[0]
        people = f"{len(nats)}" + (f" of {everyone}" if len(nats) < everyone else "")
        means = nats.mean().map(short)
        means[best] = f"**{means[best]}**"
        scores[name] = {"People": people, "The yardstick": means[YARDSTICK]}
        scores[name] |= {f"`{model}`": means.get(model) for model in models}
        gaps[name] = {
            "Best learner": f"`{best}`",
            "Best − yardstick": difference(nats, best, YARDSTICK),
            "`sbl+habit` − `sbl`": difference(nats, "sbl+habit", "sbl"),
            "− `chance+habit`": difference(nats, "sbl+habit", "chance+habit"),
            "− best other": difference(nats, "sbl+habit", other),
            "− yardstick": difference(nats, "sbl+habit", YARDSTICK),
        }
        errors = fits[fits["participant"].isin(nats.index)].groupby("model")["mc_error"]
        error = errors.apply(np.linalg.norm).max() / len(nats)
        notes.append(f"{name}: Monte Carlo errors are up to {error:.4f}.")
    print(markdown(pd.DataFrame(scores)), markdown(pd.DataFrame(gaps).T), *notes, sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--people", type=int, help="at most this many of each set; 0 only prints")
    parser.add_argument("--sets", type=lambda names: names.split(","), default=[*SETS])
    parser.add_argument("--models", type=lambda names: names.split(","), default=MODELS)
    parser.add_argument("--jobs", type=int)
    given = parser.parse_args()
    for name in given.sets if given.people != 0 else ():
        fit_set(name, given.out, given.models, given.people, given.jobs)
    files = {name: given.out / f"{name}.csv" for name in given.sets}
    show({name: file for name, file in files.items() if file.exists()}, given.models)


if __name__ == "__main__":
    main()
