from pathlib import Path
from typing import Annotated

from typer import Option

from subspace import options
from subspace.places import RESULTS, results_folder
from subspace.terminal import progress, say, show_table


def command(
    models: Annotated[
        str | None,
        Option(
            help="Learners' names with commas between, or all.",
            show_default="those fitted, else configural,similarity,subspace",
        ),
    ] = None,
    results: Annotated[
        Path | None,
        Option(help="Simulate from the fits in this folder.", show_default="typical values"),
    ] = None,
    data: Annotated[Path | None, Option(help="Use the fits of these data.")] = None,
    study: options.StudyOfFits = None,
    participants: Annotated[
        int | None,
        Option(help="Simulated by each model.", show_default="one for each fit, else 40"),
    ] = None,
    out: Annotated[
        Path | None, Option(help="Where to write.", show_default="--results, else results/recovery")
    ] = None,
    seed: options.Seed = 0,
    changes: options.Changes = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Check that fitting finds the parameters, and the model, that made simulated data."""
    from analysis.sections.recovery import shown_parameters
    from modelling.workers import Workers
    from subspace.work.recovering import recover

    results = results or (data and results_folder(data))
    out = out or (results if results and results.is_dir() else RESULTS / "recovery")
    with progress() as update:
        found = recover(
            out,
            options.listed(models or ""),
            results,
            participants,
            data=data,
            study=study,
            seed=seed,
            changes=changes or (),
            workers=Workers(jobs, update, scheduler),
        )
    shown = shown_parameters(found.recovery).shown
    show_table(list(shown), shown.itertuples(index=False))
    right = found.confusion[found.confusion["generator"] == found.confusion["best"]]
    show_table(
        ["Made the data", "Picked as best"],
        ([r.best, f"{r.share:.0%}"] for r in right.itertuples()),
    )
    say(f"Open {out / 'recovery.html'}")
