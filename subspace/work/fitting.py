"""Learners fitted to a data set."""

from dataclasses import dataclass
from html import escape
from pathlib import Path

import pandas as pd

from analysis.stats.statistic import number
from modelling.bounds.model import BOUNDS
from modelling.bounds.stretches import bounds_by_stretch
from modelling.comparison import bound_warnings, compare, guessing_nats, places, unsettled_priors
from modelling.fitting.cohort import fit_cohort
from modelling.fitting.settings import fit_settings
from modelling.learner import Learner
from modelling.learners import Learners, find_learners
from modelling.own_files import files_record
from modelling.paradigm import fitting_of, lacks_features
from modelling.replaying import FITTED_TRIALS, fitted_trials
from modelling.sbl.settings import network_settings
from modelling.store import Store
from modelling.workers import Workers
from study.design.loading import StudyLike
from study.design.settings import Changes
from study.paradigm import exclusions, records_of
from study.reading.reader import DataLike, read_data
from study.result_folders import STORES, optional_folder
from study.results import Results
from subspace.places import check_apart

DEFAULT_MODELS, WITHOUT_FEATURES = ("sbl", "chance"), ("q-learning", "chance")


@dataclass(repr=False, eq=False)
class Fitted:
    """What `fit` returns. It serves as the `results` of any other function.

    Attributes
    ----------
    fits : pandas.DataFrame
        One row for each participant and learner, with its scores and parameters.
    predictions : pandas.DataFrame
        One row for each trial and learner.
    comparison : pandas.DataFrame
        One row a learner, best first.
    notes : list of str
        Anything to bear in mind, such as estimates at a bound.
    """

    fits: pd.DataFrame
    predictions: pd.DataFrame
    comparison: pd.DataFrame
    notes: list[str]
    results: Results
    learners: list[Learner]

    @property
    def states(self) -> pd.DataFrame:
        """For learners such as ``attention``, their inferred state on each trial."""
        return self.results.computed.get("states.csv", pd.DataFrame()).copy()

    @property
    def bounds(self) -> pd.DataFrame:
        """For decision bounds, each one's fit to each stretch of each person's tasks."""
        return self.results.computed.get("bounds.csv", pd.DataFrame()).copy()

    @property
    def summary(self) -> pd.DataFrame:
        """The comparison, as `subspace fit` prints it."""
        rows = [
            (
                r.model,
                *(number(x, 3) for x in (r.cv_nats, r.nats)),
                f"{r.best_for} of {r.participants}",
                number(r.protected_exceedance, 3),
            )
            for r in self.comparison.itertuples()
        ]
        columns = ["Model", "Held out", "In sample", "Best for", "Protected exceedance"]
        shown = pd.DataFrame(rows, columns=columns)
        if (errors := self.comparison["mc_error"]).notna().any():
            shown.insert(2, "MC error", [number(error, 4) for error in errors])
            shown.insert(0, "Rank", places(self.comparison))
        return shown

    @property
    def how_to_read(self) -> str:
        """The scale of the scores."""
        compared = self.fits[~self.fits["participant"].isin(self.results.settings["left_out"])]
        guessing = guessing_nats(self.fits if compared.empty else compared)
        return f"Nats a choice; lower is better, and guessing is {guessing:.3f}."

    def __repr__(self) -> str:
        notes = (f"Note: {note}." for note in self.notes)
        return "\n".join([self.how_to_read, self.summary.to_string(index=False), *notes])

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>Note: {escape(note)}.</p>" for note in self.notes)
        return f"<p>{self.how_to_read}</p>{self.summary.to_html(index=False)}{notes}"


def fit(
    data: DataLike,
    out: str | Path | None = None,
    models: Learners | None = None,
    *,
    study: StudyLike | None = None,
    seed: int = 0,
    changes: Changes = (),
    workers: Workers | None = None,
) -> Fitted:
    """Fit learners to each participant's choices, and compare them.

    Parameters
    ----------
    data : Dataset, pandas.DataFrame or path
        The trials: see `read_data`.
    out : path, optional
        A folder for fits.csv, predictions.csv and comparison.csv. Without it, nothing is written.
    models : str, Learner or a list of them, optional
        Names such as ``"similarity,chance"`` or ``"all"``, .py files, or your own learners.
        The default is the study's `models`, else sbl and chance, or for stimuli with no features
        q-learning and chance.
    study : str, path, mapping or Study, optional
        The design, for trials that do not record it.
    seed : int
        Fixes everything that is random.
    changes : mapping, str or list of str
        Changes to the fitting settings, such as ``{"starts": 8}``.
    workers : Workers, optional
        Where the work runs. The default is every core.

    Returns
    -------
    Fitted

    Examples
    --------
    >>> data = subspace.cohort(study="quick", model="similarity", participants=4)
    >>> subspace.fit(data, models="similarity,chance", changes="starts=2").fits.shape[0]
    8
    """
    learners = find_learners(DEFAULT_MODELS if models is None else models)
    settings = fit_settings(changes)
    dataset = read_data(data, study)
    if models is None and dataset.study.models:
        learners = find_learners(dataset.study.models)
    elif models is None and lacks_features(dataset):
        learners = find_learners(WITHOUT_FEATURES)
    check_apart(out, dataset)
    replays = fitting_of(dataset.study).replays
    recorded: dict[str, object] = {
        "fitting": settings.model_dump(),
        "models": {learner.name: learner.source for learner in learners},
        "files": files_record(out, learners),
        "own_rules": [x.name for x in learners if x.source and (x.own_rule or x.has_own_response)],
        "network_defaults": network_settings().model_dump(),
        "study": dataset.study.model_dump(mode="json", exclude={"online"}),
    }
    results = Results("fit", recorded, seed, dataset.checksums, people=dataset.identities)
    records, left_out = records_of(dataset.study.kind), list(exclusions(dataset))
    with optional_folder(out, results, ("fits.csv", "predictions.csv", "comparison.csv")):
        store = None if out is None else Store(Path(out, STORES["fit"]))
        found = fit_cohort(dataset, learners, settings, seed, workers or Workers(), store)
        recorded["notes"], recorded["caveats"] = found.notes, found.caveats
        # Everyone is fitted, so that a change of exclusion rule needs no new fit.
        recorded["left_out"] = left_out
        compared = found.fits[~found.fits["participant"].isin(left_out)]
        ranked = found.fits if compared.empty else compared
        comparison = compare(ranked, settings.prior_count, found.yardstick)
        results.computed = {f"{name}.csv": getattr(found, name) for name in found._fields[:-2]}
        for name in ("states.csv", "response_times.csv", "yardstick.csv", "group_prior.csv"):
            if results.computed[name].empty:
                del results.computed[name]
        results.computed["comparison.csv"] = comparison
        if kinds := [name for name in BOUNDS if (found.fits["model"] == name).any()]:
            stretches = bounds_by_stretch(dataset, kinds, settings, workers or Workers())
            results.computed["bounds.csv"] = stretches
        if replays:
            results.computed[FITTED_TRIALS] = fitted_trials(dataset)
    notes = [*dataset.notes, *found.notes, *found.caveats, *bound_warnings(found.fits)]
    notes += [f"for {note}" for note in unsettled_priors(results)]
    if (flexible := comparison["yardstick_nats"].dropna()).size:
        what = "the yardstick, which has no theory and is fitted to the same choices"
        notes.insert(0, f"{what}, scores {flexible[0]:.3f}")
    finished = [person for person in dataset.participants if person.session and person.finished]
    if cut := [p.id for p in finished if not records.has_planned_trials(p, dataset.study)]:
        notes.append(f"marked complete, but without all of the study's trials: {', '.join(cut)}")
    if left_out and compared.empty:
        notes.append("the analysis rules exclude everyone, so all are compared regardless")
    elif left_out:
        notes.append(f"fitted, but excluded from the comparison: {', '.join(left_out)}")
    if store and store.reused:
        notes.append(f"finished fits used again: {len(store.reused)}")
    # Copies, so that a user's changes to these tables never reach a report.
    tables = found.fits.copy(), found.predictions.copy(), comparison.copy()
    return Fitted(*tables, notes, results, learners)
