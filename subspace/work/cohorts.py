"""Simulated participants: a learner from `modelling`, in a session from `experiment`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from experiment.cohort import run_cohort
from experiment.launch import Player
from modelling import actor
from modelling.choice import all_parameters
from modelling.population import Population
from modelling.workers import Progress, stream
from study.errors import InputError, pick
from study.files import check_can_be_folder, checksum
from study.klein.design import KleinStudy
from study.loading import DEFAULT_STUDY, AnyStudy, load_study, seeded_study
from study.records import Session
from study.results import provenance_path, read_provenance, result_folder
from study.schedule import PlannedTrial
from subspace.work.klein_cohorts import DEFAULT_KLEIN_MODEL, klein_player
from subspace.work.populations import population_of

MAX_PARTICIPANTS = 10_000


def player(population: Population, fixed: Mapping[str, float] | None = None) -> Player:
    learner, settings = population.learner, population.settings
    known = {parameter.name: parameter for parameter in all_parameters(learner)}
    chosen = {pick(name, known, "--parameter"): value for name, value in (fixed or {}).items()}
    for name, value in chosen.items():
        if not known[name].low <= value <= known[name].high:
            raise InputError(
                f"--parameter {name}: use {known[name].low:g} to {known[name].high:g}."
            )

    def play(session: Session, schedule: Sequence[PlannedTrial]) -> list[int | None]:
        chance = stream(session.study.seed, "choices", session.participant)
        parameters = population.parameters(chance) | chosen
        session.source = {"model": learner.name, "parameters": parameters}
        levels = session.study.stimuli.levels
        return actor.play(learner, parameters, schedule, levels, settings, chance)

    return play


def default_model(study: AnyStudy) -> str:
    return DEFAULT_KLEIN_MODEL if isinstance(study, KleinStudy) else "sbl"


def player_for(
    study: AnyStudy,
    model: str | None,
    results: str | Path | None = None,
    fixed: Mapping[str, float] | None = None,
) -> Player:
    model = default_model(study) if model is None else model
    if not isinstance(study, KleinStudy):
        return player(population_of(model, results), fixed)
    if results is not None:
        raise InputError("--results: a Klein study has no fits to draw from. Leave it out.")
    return klein_player(model, fixed or {})


def cohort(
    data: str | Path,
    study: str | Path = DEFAULT_STUDY,
    model: str | None = None,
    participants: int | None = None,
    *,
    seed: int | None = None,
    booth: str = "",
    results: str | Path | None = None,
    changes: Sequence[str] = (),
    parameters: Mapping[str, float] | None = None,
    progress: Progress = lambda *_: None,
) -> list[str]:
    """Add simulated participants to `data`, by default enough to fill every cell. Returns IDs.

    With `results`, each takes the parameters fitted to someone there.
    """
    design = seeded_study(study, seed, changes)
    count = (
        design.participants_per_cell * len(design.cells) if participants is None else participants
    )
    if not 1 <= count <= MAX_PARTICIPANTS:
        raise InputError(f"--participants {count}: use 1 to {MAX_PARTICIPANTS:,}.")
    play, label = player_for(design, model, results, parameters), "Simulating participants"
    progress(label, 0, count)
    return run_cohort(
        Path(data), design, play, count, booth, lambda done: progress(label, done, count)
    )


def fresh_cohort(
    data: Path, seed: int, progress: Progress, study: str | Path = DEFAULT_STUDY
) -> None:
    """An example data set. It replaces an earlier one of its own making, and nothing else."""
    marker = provenance_path(data, "example")
    made = read_provenance(data, "example")["outputs"] if marker.exists() else {}
    check_can_be_folder(data)
    for file in (file for file in data.rglob("*") if file.is_file() and file != marker):
        hidden = any(part.startswith(".") for part in file.relative_to(data).parts)
        if not hidden and made.get(file.relative_to(data).as_posix()) != checksum(file):
            raise InputError(f"{file} is not the example's own, so it is kept. Give another --out.")
    settings = {"study": str(study), "model": default_model(load_study(study))}
    with result_folder(data, "example", settings, seed, {}) as folder:
        cohort(folder.path, study, seed=seed, progress=progress)
