from pathlib import Path
from typing import Annotated

from typer import Option

from subspace import options
from subspace.places import SIMULATIONS
from subspace.terminal import progress, say, show_table

_SHOWN = ("task1_accuracy", "same_accuracy", "different_accuracy", "r_same", "r_different")


def command(
    study: options.Study = "menghi2021",
    reading: Annotated[str, Option(help="paper, archive, or all.")] = "paper",
    variant: Annotated[
        str, Option(help="Any of minimal,increased,reduced-precision,blocks; or all.")
    ] = "all",
    runs: Annotated[
        int | None, Option(help="Runs for each case.", show_default="1000; for Klein, 200")
    ] = None,
    sweep: Annotated[
        bool | None, Option(help="Also sweep max_starts.", show_default="when every variant is run")
    ] = None,
    out: Annotated[Path, Option(help="Where to write.")] = SIMULATIONS,
    seed: options.Seed = 0,
    changes: options.Changes = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Run the paper's simulations, and set them beside what was published."""
    from analysis.stats.statistic import number
    from modelling.workers import Workers
    from subspace.work.simulating import simulate

    with progress() as update:
        summary = simulate(
            out,
            study,
            options.listed(reading),
            options.listed(variant),
            runs,
            seed=seed,
            changes=changes or (),
            sweep=sweep,
            workers=Workers(jobs, update, scheduler),
        )
    if "learner" in summary:
        show_table(
            ["Learner", "Published", "Best order", "Worst", "Mean", "First pass"],
            (
                [r.learner, r.published, r.best, r.worst, number(r.mean), number(r.first_pass)]
                for r in summary.itertuples()
            ),
        )
        say(f"The table is in {out / 'klein.csv'}. Open {out / 'klein.html'}")
        return
    cases = summary.set_index("measure").groupby(["reading", "variant", "task1"], sort=False)
    show_table(
        ["Reading", "Variant", "First map", "Task 1", "Same", "Different", "r same", "r diff."],
        ([*key, *(number(own["value"][name], 3) for name in _SHOWN)] for key, own in cases),
    )
    say(f"Each run is in {out / 'runs.csv'}. Open {out / 'simulations.html'}")
