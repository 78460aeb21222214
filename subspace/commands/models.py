"""The commands that model and report."""

import gc
import warnings
from pathlib import Path

from typer import Option

import subspace
from study.errors import InputError
from subspace import options, places
from subspace.terminal import say, show_frame, working

_DEMO_RUNS = 400


def demo(
    out: Path = Option(places.RESULTS / "demo", help="Where to write."),
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
) -> None:
    """Simulate a cohort, fit it, run the paper's simulations and write the report."""
    say("The first run on a computer also compiles the network, which takes about ten seconds.")
    from subspace.work.cohorts import fresh_cohort

    with working(jobs) as workers:
        fresh_cohort(out / "data", seed, workers.progress)
        subspace.fit(out / "data", out, seed=seed, workers=workers)
        subspace.simulate(out, readings=["all"], runs=_DEMO_RUNS, seed=seed, workers=workers)
        subspace.report(out / "data", out, seed=seed, workers=workers)
    say(f"Done. The participants are simulated. Open {out / 'report.html'}")


def simulate(
    study: options.Study = "menghi2021",
    reading: str = Option(
        "paper", help="Follow the paper's text (paper), the authors' code (archive), or all."
    ),
    variant: str = Option(
        "all", help="The networks: any of minimal,increased,reduced-precision,blocks; or all."
    ),
    runs: int | None = Option(
        None, help="Runs for each case.", show_default="the study's usual number"
    ),
    sweep: bool | None = Option(
        None, help="Also sweep max_starts.", show_default="when every variant is run"
    ),
    out: Path | None = options.out("results/simulations"),
    seed: options.Seed = 0,
    changes: options.NetworkChanges = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Run the paper's simulations, and set them beside what was published."""
    from analysis.paradigm import analyses_of

    design = subspace.load_study(study)
    place = places.study_folder(
        out, places.SIMULATIONS.name, places.simulating_command(design), study
    )
    with place as out, working(jobs, scheduler) as workers:
        summary = subspace.simulate(
            out,
            study,
            reading,
            variant,
            runs,
            seed=seed,
            changes=changes,
            sweep=sweep,
            workers=workers,
        )
    simulating = analyses_of(design.kind).simulating
    assert simulating, "`simulate` has refused a study that has none"
    show_frame(simulating.shown(summary))
    say(f"The tables are in {out}. Open {out / simulating.page}")


def fit(
    data: options.Data = None,
    models: str | None = Option(
        None,
        help="Learners' names or .py files, with commas between, or all, or bounds.",
        show_default="the study's, else sbl,chance, or with no features q-learning,chance",
    ),
    out: Path | None = options.out(),
    study: options.StudyOfData = None,
    seed: options.Seed = 0,
    changes: options.FitChanges = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Fit learners to each participant's choices, and compare them."""
    data = places.existing_data(data, study)
    out = out or places.results_folder(data)
    with working(jobs, scheduler) as workers:
        fitted = subspace.fit(
            data, out, models, study=study, seed=seed, changes=changes, workers=workers
        )
    show_frame(fitted.summary, fitted.how_to_read)
    say(*(f"Note: {note}." for note in fitted.notes))
    say(f"Wrote fits.csv, predictions.csv and comparison.csv to {out}.")
    if len(fitted.bounds):
        say("bounds.csv has the bounds of each stretch. `subspace report` tables and draws them.")


def infer(
    data: options.Data = None,
    model: str | None = Option(
        None,
        "--model",
        "--models",
        help="A learner, or several with commas between.",
        show_default="similarity, or with no features q-learning",
    ),
    effect: list[str] | None = Option(
        None,
        metavar="FORMULA",
        help='As in "learning_rate ~ condition"; repeatable. The other parameters may differ in '
        'the same ways, unless given as in "bias ~ 1".',
    ),
    covariates: Path | None = Option(
        None, help="A CSV or workbook with one row a participant, and variables for --effect."
    ),
    out: Path | None = options.out(),
    study: options.StudyOfData = None,
    seed: options.Seed = 0,
    changes: options.PriorChanges = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Estimate the group's parameters, and how they differ between conditions."""
    from subspace.work.inferring import NotConverged

    data = places.existing_data(data, study)
    out = out or places.results_folder(data)
    said_below = warnings.catch_warnings(action="ignore", category=NotConverged)
    with working(jobs, scheduler) as workers, said_below:
        found = subspace.infer(
            data,
            out,
            model,
            effect,
            covariates=covariates,
            study=study,
            seed=seed,
            changes=changes,
            workers=workers,
        )
    for table in found.summary:
        show_frame(table)
    say(f"Wrote group.csv, people.csv and the draws to {out}. `subspace report` plots them.")
    say(*found.remarks)


def report(
    data: options.Data = None,
    results: Path | None = Option(
        None, help="Where fits and simulations are.", show_default=options.RESULTS_OF_DATA
    ),
    out: Path | None = options.out("--results"),
    study: options.StudyOfData = None,
    fits: bool = Option(True, help="Show the fits and posteriors, if there are any."),
    coding: Path | None = Option(
        None, help="Rated strategy descriptions.", show_default="coding.csv in --results or --data"
    ),
    seed: options.Seed = 0,
    changes: options.RuleChanges = None,
    jobs: options.Jobs = None,
) -> None:
    """Write the statistics and figures as one HTML page. With no data, a cohort is simulated."""
    if results and out and results != out and not results.exists():
        raise InputError(f"--results {results}: there is no such folder. Check the path.")
    gc.set_threshold(5_000_000)  # A report makes many objects, and little garbage.
    from analysis.page.drawing_ahead import drawing_ahead

    with working(jobs) as workers, drawing_ahead(workers.cores):
        if not (data := data or places.the_data_set(study)):
            from subspace.work.cohorts import fresh_cohort

            out = out or results or places.RESULTS / "example"
            say("There are no data under data/, so this report is of a simulated cohort.")
            fresh_cohort(data := out / "data", seed, workers.progress, study or "menghi2021")
            results = results or out
        if not results:
            has_fits = out and any((out / name).exists() for name in ("fits.csv", "group.csv"))
            results = out if out and has_fits else places.results_folder(data)
        out = out or results
        statistics = subspace.report(
            data,
            out,
            results,
            study=study,
            fits=fits,
            coding=coding,
            seed=seed,
            changes=changes,
            workers=workers,
        )
    if missing := int(statistics["value"].isna().sum()):
        say(f"{missing} of {len(statistics)} statistics cannot be computed yet; the page says why.")
    say(f"Open {out / 'report.html'}")
