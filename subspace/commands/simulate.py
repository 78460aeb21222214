from pathlib import Path

from typer import Option

import subspace
from subspace import options
from subspace.places import SIMULATIONS
from subspace.terminal import say, show_frame, working


def command(
    study: options.Study = "menghi2021",
    reading: str = Option("paper", help="paper, archive, or all."),
    variant: str = Option("all", help="Any of minimal,increased,reduced-precision,blocks; or all."),
    runs: int | None = Option(
        None, help="Runs for each case.", show_default="the study's usual number"
    ),
    sweep: bool | None = Option(
        None, help="Also sweep max_starts.", show_default="when every variant is run"
    ),
    out: Path = Option(SIMULATIONS, help="Where to write."),
    seed: options.Seed = 0,
    changes: options.Changes = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Run the paper's simulations, and set them beside what was published."""
    from analysis.paradigm import analyses_of

    with working(jobs, scheduler) as workers:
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
    simulating = analyses_of(subspace.load_study(study).kind).simulating
    assert simulating, "`simulate` has refused a study that has none"
    show_frame(simulating.shown(summary))
    say(f"The tables are in {out}. Open {out / simulating.page}")
