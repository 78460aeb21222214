from typing import Annotated

from typer import Option

from subspace import options
from subspace.places import existing_data, results_folder
from subspace.terminal import progress, say, show_table


def command(
    data: options.Data = None,
    models: Annotated[
        str, Option(help="Learners' names with commas between, or all.")
    ] = "sbl,chance",
    out: options.Out = None,
    study: options.StudyOfData = None,
    seed: options.Seed = 0,
    changes: options.Changes = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Fit learners to each participant's choices, and compare them."""
    from analysis.stats.statistic import number
    from modelling.workers import Workers
    from subspace.work.fitting import fit

    data = existing_data(data, study)
    out = out or results_folder(data)
    with progress() as update:
        fitted = fit(
            data,
            out,
            options.listed(models),
            study=study,
            seed=seed,
            changes=changes or (),
            workers=Workers(jobs, update, scheduler),
        )
    say("Nats a choice; lower is better, and guessing is 0.693.")
    show_table(
        ["Model", "Held out", "In sample", "Best for", "Protected exceedance"],
        (
            [
                row.model,
                number(row.cv_nats, 3),
                number(row.nats, 3),
                f"{row.best_for} of {row.participants}",
                number(row.protected_exceedance, 3),
            ]
            for row in fitted.comparison.itertuples()
        ),
    )
    for note in fitted.notes:
        say(f"Note: {note}.")
    say(f"Wrote fits.csv, predictions.csv and comparison.csv to {out}.")
