"""The commands that plan a study."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import subspace
from subspace import options, places
from subspace.terminal import say, show_frame, show_table, warn, working


def design(
    study: Annotated[str, Argument(help="A shipped study, such as retest, or a TOML file.")],
    changes: options.Changes = None,
    out: Path | None = options.out("results/<study>-design"),
) -> None:
    """Check a study, and preview its cells, length, maps and screens."""
    from analysis.page.blocks import Paragraph, Table

    previewed = subspace.design(study, out, changes)
    blocks = previewed.section.blocks
    summary, *paragraphs = (block for block in blocks if isinstance(block, Paragraph))
    say(f"{study} is a valid study. {summary.text}\n")
    for block in blocks:
        if isinstance(block, Table) and not block.folded:
            show_frame(block.shown, block.caption)
    warn(*(paragraph.text for paragraph in paragraphs if paragraph.warning))
    say(f"Open {previewed.page} to see the screens.")


def recover(
    models: str | None = Option(
        None,
        help="Learners' names or .py files, with commas between, or all.",
        show_default="those fitted, else configural,similarity,subspace",
    ),
    results: Path | None = Option(
        None, help="Simulate from the fits in this folder.", show_default="typical values"
    ),
    data: Path | None = Option(None, help="Use the fits, or replay the trials, of these data."),
    study: options.StudyOfFits = None,
    participants: int | None = Option(
        None, help="Simulated by each model.", show_default="one for each fit, else 40"
    ),
    out: Path | None = options.out("--results, else results/recovery"),
    seed: options.Seed = 0,
    changes: options.FitChanges = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Check that fitting finds the parameters, and the model, that made simulated data."""
    from analysis.sections.recovery import shown_parameters

    # With a study named as well, data that have no fits yet only lend their trials.
    if data and not results and ((places.results_folder(data) / "fits.csv").exists() or not study):
        results = places.results_folder(data)
    place = places.simulated_folder(out, results, data, study, "recovery", "recover")
    with place as out, working(jobs, scheduler) as workers:
        found = subspace.recover(
            out,
            models,
            results,
            participants,
            data=data,
            study=study,
            seed=seed,
            changes=changes,
            workers=workers,
        )
    show_frame(shown_parameters(found.recovery).shown)
    right = found.confusion[found.confusion["generator"] == found.confusion["best"]]
    show_table(
        ["Made the data", "Picked as best"],
        ([r.best, f"{r.share:.0%}"] for r in right.itertuples()),
    )
    say(f"Open {out / 'recovery.html'}")


def power(
    model: str | None = Option(
        None,
        "--model",
        "--models",
        help="Assume this learner's effects, and not people's. Or two, as a,b, to tell apart.",
        show_default="the study's two, else the best in --results",
    ),
    results: Path | None = Option(
        None, help="Assume the effects of a model as fitted in this folder."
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
        help="The smallest effect of interest: 0.05 in accuracy, d=0.5 in SDs, or one test's.",
    ),
    pool: int = Option(1000, help="People that a model simulates, to draw from."),
    out: Path | None = options.out("beside the fits, else results/power"),
    seed: options.Seed = 0,
    changes: options.RuleChanges = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Draw power against sample size for a design's tests, or to tell two learners apart."""
    from analysis.sections.power import cautions, power_tables
    from analysis.sections.telling_apart import apart_cautions, apart_tables

    beside = results or (data and places.results_folder(data))
    fitted = model and (results or (beside and (beside / "fits.csv").exists()))
    place = places.simulated_folder(out, beside, None, study, "power", "power")
    with place as out, working(jobs, scheduler) as workers:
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
    of_two = "generator" in table
    for each in (apart_tables if of_two else power_tables)(table):
        show_frame(each.shown, each.caption)
    say(table.attrs["basis"])
    for caution in (apart_cautions if of_two else cautions)(table):
        say(f"WARNING: {caution}")
    say(f"Open {out / 'power.html'}")
