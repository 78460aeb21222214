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
    alpha: float = Option(0.05, help="The level of each two-sided test."),
    smallest_effect: list[str] | None = Option(
        None,
        metavar="[TEST=]SIZE",
        help="The smallest effect of interest: 0.05 for differences in accuracy, or one test's.",
    ),
    pool: int = Option(1000, help="People that a model simulates, to draw from."),
    out: Path | None = Option(
        None, help="Where to write.", show_default="beside the fits, else results/power"
    ),
    seed: options.Seed = 0,
    changes: options.Changes = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Draw power against sample size for each of a design's tests."""
    from analysis.sections.power import cautions, effects, verdicts

    beside = results or (data and results_folder(data))
    fitted = model and (results or (beside and (beside / "fits.csv").exists()))
    out = out or (beside if beside and not beside.is_file() else RESULTS / "power")
    with working(jobs, scheduler) as workers:
        table = subspace.power(
            out,
            model,
            beside if fitted else results,
            data,
            study=study,
            sizes=sizes,
            replications=replications,
            alpha=alpha,
            smallest_effect=smallest_effect,
            pool=pool,
            seed=seed,
            changes=changes,
            workers=workers,
        )
    say(table.attrs["basis"])
    show_frame(effects(table))
    show_frame(verdicts(table))
    for caution in cautions(table):
        say(f"WARNING: {caution}")
    say(f"Open {out / 'power.html'}")
