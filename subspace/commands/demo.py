from pathlib import Path

from typer import Option

import subspace
from subspace import options
from subspace.places import RESULTS
from subspace.terminal import say, working

_RUNS = 400


def command(
    out: Path = Option(RESULTS / "demo", help="Where to write."),
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
) -> None:
    """Simulate a cohort, fit it, run the paper's simulations and write the report."""
    say("The first run on a computer also compiles the network, which takes about ten seconds.")
    from subspace.work.cohorts import fresh_cohort

    with working(jobs) as workers:
        fresh_cohort(out / "data", seed, workers.progress)
        subspace.fit(out / "data", out, seed=seed, workers=workers)
        subspace.simulate(out, readings=["all"], runs=_RUNS, seed=seed, workers=workers)
        subspace.report(out / "data", out, seed=seed, workers=workers)
    say(f"Done. The participants are simulated. Open {out / 'report.html'}")
