"""The hierarchical posterior of learners' parameters in a data set."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.sections.inference import ABOUT_TERMS, effect_tables, evidence_table, group_table
from modelling.inference.cohort import infer_cohort
from modelling.inference.settings import Run, inference_settings
from modelling.inference.summaries import Posterior
from modelling.inference.superseded import keep_superseded
from modelling.inference.variables import Covariates
from modelling.learners import Learners, find_learners
from modelling.own_files import files_record
from modelling.paradigm import lacks_features
from modelling.store import Store
from modelling.workers import Workers
from study.design.loading import StudyLike
from study.design.settings import Changes
from study.errors import pick
from study.paradigm import exclusions
from study.reading.reader import DataLike, read_data
from study.result_folders import STORES, optional_folder
from study.results import Results
from subspace.places import check_apart

_MAIN = ("group.csv", "people.csv", "evidence.csv")


class NotConverged(UserWarning):
    """The chains have not mixed, so the numbers from them cannot be trusted."""


@dataclass(repr=False)
class Inferred:
    """What `infer` returns. It serves as the `inference` of `report` and `analyse`.

    Attributes
    ----------
    group : pandas.DataFrame
        One row for each term of each parameter, as in group.csv.
    people : pandas.DataFrame
        One row for each participant and parameter, as in people.csv.
    evidence : pandas.DataFrame
        One row a learner, best first.
    converged : bool
        Whether R-hat and the effective draws met their targets.
    warnings, notes : list of str
        Why the results cannot be trusted, and what else to bear in mind.
    remarks : list of str
        Both of those and how to read the terms, as `subspace infer` prints them.
    """

    group: pd.DataFrame
    people: pd.DataFrame
    evidence: pd.DataFrame
    warnings: list[str]
    notes: list[str]
    results: Results
    _posteriors: dict[str, Posterior]

    @property
    def converged(self) -> bool:
        return bool(self.group["converged"].all())

    def posterior(self, model: str | None = None) -> Any:
        """The draws, for ArviZ, with a `log_likelihood` for each participant.

        Parameters
        ----------
        model : str, optional
            The default is the first that was named.

        Returns
        -------
        xarray.DataTree
        """
        name = pick(model, self._posteriors, "model") if model else next(iter(self._posteriors))
        return self._posteriors[name].for_arviz()

    @property
    def summary(self) -> list[pd.DataFrame]:
        """The tables that `subspace infer` prints."""
        compared = [evidence_table(self.evidence)] if len(self.evidence) > 1 else []
        return [*effect_tables(self.group), group_table(self.group), *compared]

    @property
    def remarks(self) -> list[str]:
        notes = [f"Note: {note}." for note in self.notes]
        return [ABOUT_TERMS, *notes, *(f"WARNING: {text}" for text in self.warnings)]

    def __repr__(self) -> str:
        return "\n".join([*(each.to_string(index=False) for each in self.summary), *self.remarks])

    def _repr_html_(self) -> str:
        tables = (each.to_html(index=False) for each in self.summary)
        return "".join([*tables, *(f"<p>{escape(text)}</p>" for text in self.remarks)])


def infer(
    data: DataLike,
    out: str | Path | None = None,
    model: Learners | None = None,
    effects: str | Sequence[str] | None = None,
    *,
    covariates: Covariates | None = None,
    study: StudyLike | None = None,
    seed: int = 0,
    changes: Changes = (),
    workers: Workers | None = None,
) -> Inferred:
    """Sample the group's and everyone's parameters together, and any effects on them.

    Parameters
    ----------
    data : Dataset, pandas.DataFrame or path
        The trials: see `read_data`. Only those whom the analysis rules include are used.
    out : path, optional
        A folder for group.csv, people.csv and the draws. A run that was stopped goes on from
        there, and an earlier answer to another question moves to earlier-inferences. Without it,
        nothing is written.
    model : str, Learner or a list of them, optional
        As `fit` takes them. Several are compared by their evidence. The default is similarity,
        or for stimuli with no features q-learning.
    effects : str or list of str, optional
        Formulas such as ``"learning_rate ~ condition * task + age"``. Every parameter gets the
        terms of them all, unless it is ruled out, as by ``"bias ~ 1"``.
    covariates : pandas.DataFrame or path, optional
        One row a participant, with further variables for the formulas.
    study : str, path, mapping or Study, optional
        The design, for trials that do not record it.
    seed : int
        Fixes everything that is random.
    changes : mapping, str or list of str
        Changes to the priors and the sampler, such as ``{"prior.effect_sd": 0.5}``.
    workers : Workers, optional
        Where the work runs. The default is every core.

    Returns
    -------
    Inferred

    Examples
    --------
    >>> data = subspace.cohort(study="quick", model="similarity", participants=8)
    >>> found = subspace.infer(data, model="chance", effects="bias ~ task")
    >>> found.group["term"].tolist()
    ['mean', 'task[2]', 'spread', 'spread_within']
    """
    learners = find_learners("similarity" if model is None else model)
    settings = inference_settings(changes)
    formulas = [effects] if isinstance(effects, str) else list(effects or ())
    dataset = read_data(data, study)
    if model is None and lacks_features(dataset):
        learners = find_learners("q-learning")
    check_apart(out, dataset)
    left_out = list(exclusions(dataset))
    recorded: dict[str, Any] = {
        "inference": settings.model_dump(),
        "models": {learner.name: learner.source for learner in learners},
        "stochastic": [learner.name for learner in learners if learner.stochastic],
        "effects": formulas,
        "files": files_record(out, learners, covariates),
        "study": dataset.study.model_dump(mode="json", exclude={"online"}),
        "left_out": left_out,
    }
    results = Results("infer", recorded, seed, dataset.checksums, people=dataset.identities)
    included = [person for person in dataset.participants if person.id not in left_out]
    with optional_folder(out, results, _MAIN) as folder:
        store = None if out is None else Store(Path(out, STORES["infer"]))
        run = Run(settings, seed, workers or Workers(), store)
        found = infer_cohort(dataset, included, learners, formulas, covariates, run)
        results.computed = found.tables
        recorded |= {"notes": found.notes, "warnings": found.warnings, "level": found.level}
        recorded["held"] = {name: each.model.held for name, each in found.posteriors.items()}
        recorded["uses_rt"] = any(
            learner.rule.uses_rt for learner in learners if learner.name in found.posteriors
        )
        notes = [*dataset.notes, *found.notes]
        if folder and out is not None:
            draws = [posterior.draws() for posterior in found.posteriors.values()]
            results.computed["draws.csv"] = pd.concat(draws)
            for name, posterior in found.posteriors.items():
                posterior.for_arviz().to_netcdf(folder / f"posterior-{name}.nc")
            if kept := keep_superseded(Path(out), results):
                notes.append(f"the last run asked another question. Its files are now in {kept}")
    if left_out:
        notes.append(f"left out by the analysis rules: {', '.join(left_out)}")
    if store and store.reused:
        notes.append(f"went on from the stored chains of {', '.join(store.reused)}")
    for text in found.warnings:
        warnings.warn(text, NotConverged, stacklevel=2)
    group, people, evidence = (found.tables[name].copy() for name in _MAIN)
    return Inferred(group, people, evidence, found.warnings, notes, results, found.posteriors)
