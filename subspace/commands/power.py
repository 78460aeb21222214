from pathlib import Path

from typer import Option

import subspace
from subspace import options
from subspace.places import RESULTS, results_folder
from subspace.terminal import say, show_frame, working


def command(
    model: str | None = Option(
        None, help="Simulate with this learner.", show_default="the best fitted, else subspace"
    ),
    results: Path | None = Option(
        None, help="Use the fits in this folder.", show_default="typical parameters"
    ),
    data: Path | None = Option(
        None, help="Resample these participants; with --model, use their fits."
    ),
    study: options.StudyOfFits = None,
    sizes: str = Option("20,40,80,120,160,240,320,480", help="Total numbers of participants."),
    replications: int = Option(2000, help="Simulated studies of each size."),
    pool: int = Option(1000, help="People that a model simulates, to draw from."),
    out: Path | None = Option(
        None, help="Where to write.", show_default="beside the fits, else results/power"
    ),
    seed: options.Seed = 0,
    changes: options.Changes = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Draw power against sample size for each transfer test."""
    from analysis.sections.power import verdicts

    beside = results or (data and results_folder(data))
    out = out or (beside if beside and not beside.is_file() else RESULTS / "power")
    with working(jobs, scheduler) as workers:
        table = subspace.power(
            out,
            model,
            beside if model else results,
            data,
            study=study,
            sizes=sizes,
            replications=replications,
            pool=pool,
            seed=seed,
            changes=changes,
            workers=workers,
        )
    show_frame(verdicts(table).drop(columns="Statistic"))
    say(f"Open {out / 'power.html'}")
