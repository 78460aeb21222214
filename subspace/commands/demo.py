from pathlib import Path
from typing import Annotated

from typer import Option

from subspace import options
from subspace.places import RESULTS
from subspace.terminal import progress, say

_RUNS = 400


def command(
    out: Annotated[Path, Option(help="Where to write.")] = RESULTS / "demo",
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
) -> None:
    """Simulate a cohort, fit it, run the paper's simulations and write the report."""
    say("The first run on a computer also compiles the network, which takes about ten seconds.")
    from modelling.workers import Workers
    from subspace.work.cohorts import fresh_cohort
    from subspace.work.fitting import fit
    from subspace.work.reporting import report
    from subspace.work.simulating import simulate

    with progress() as update:
        workers = Workers(jobs, update)
        fresh_cohort(out / "data", seed, update)
        fit(out / "data", out, seed=seed, workers=workers)
        simulate(out, readings=["all"], runs=_RUNS, seed=seed, workers=workers)
        report(out / "data", out, seed=seed, workers=workers)
    say(f"Done. The participants are simulated. Open {out / 'report.html'}")
