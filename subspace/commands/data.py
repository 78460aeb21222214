"""The commands that make, merge, withdraw and export data."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import subspace
from study.errors import InputError
from subspace import options, places
from subspace.terminal import say, say_list, working


def collect(
    sources: Annotated[list[Path], Argument(metavar="SOURCE...", help="The booths' data folders.")],
    data: options.NewData = None,
) -> None:
    """Merge booths' data folders into one. The sources are not changed."""
    from study.records import collecting

    if data is None:
        session = collecting.first_session(sources)
        data = places.data_folder(session.study.name, session.origin)
    result = collecting.collect(sources, data)
    say(
        f"{data}: {len(result.added)} added, {len(result.updated)} brought up to date, "
        f"{len(result.identical)} already there."
    )
    say(*result.notes)
    if result.running:
        say(f"Still running, so left for next time: {', '.join(result.running)}.")
    for source, name in result.renamed.items():
        say(f"{source} differs from the file of that name here, so it came as {name}.")
    say_list("Passed over, as no one participant's:", result.passed_over)


def withdraw(
    participant: Annotated[
        str, Argument(metavar="ID", help="Their participant ID, or Prolific ID.")
    ],
    reason: str = Option("no reason given", help="Why. It is shown in the report."),
    erase: bool = Option(
        False, "--erase", help="Also delete their data, from its copies, results and exports too."
    ),
    data: options.Data = None,
    study: options.StudyOfData = None,
    copy_to: Path | None = Option(
        None, help="Where the copy is now.", show_default="where the session put it"
    ),
) -> None:
    """Record a withdrawal, which frees the cell and leaves the data out of everything."""
    from study.reading.withdrawn import FileWithdrawal
    from study.records.payments import NAMES_THE_ERASED, files_naming
    from study.records.schema import id_key, records_by_id
    from study.records.tickets import participant_called, was_erased
    from subspace.work.withdrawing import withdrawal

    data = places.existing_data(data, study)
    called = participant_called(data, participant)
    if was_erased(data, participant) and id_key(called) not in records_by_id(data):
        say(f"{participant} was erased already, and nothing ties that ID to a session now.")
        say("To finish what was left undone then, give the participant ID that was printed.")
        for file in files_naming(data, participant):
            say(f"Left as it was: {file}\n  {NAMES_THE_ERASED}")
        return
    done = withdrawal.withdraw(data, participant, reason, erase=erase, study=study, copy_to=copy_to)
    erased = done.notice.erased
    for place in done.changed:
        if isinstance(done.notice, FileWithdrawal):
            say(f"{place}: {done.notice.participant} is withdrawn. Keep this file with the data.")
        else:
            say(f"{place}: withdrawn{', and erased' if erased else '; the data are kept'}.")
    for place, deeds in done.erased.items():
        say_list(f"Erased from: {place}", deeds)
    say_list("To make again what was removed, run:", done.remakes)
    for title, cures in (("NOT DONE", done.unreached), ("Left as it was", done.left)):
        for place, cure in cures.items():
            say(f"{title}: {place}\n  {cure}")
    if erased:
        say(
            "Copies that were made by hand elsewhere, and results or exports that other users or "
            "computers put elsewhere, are not known here."
        )
    if done.unreached:
        raise Exit(1)


def cohort(
    study: options.Study = "menghi2021",
    model: str | None = Option(
        None, help="The learner that makes the choices.", show_default="the study's usual one"
    ),
    participants: int | None = Option(
        None, help="How many to add.", show_default="enough to fill every cell"
    ),
    data: options.NewData = None,
    booth: options.Booth = "",
    results: Path | None = Option(None, help="Draw parameters from the fits in this folder."),
    parameter: list[str] | None = Option(
        None, metavar="NAME=VALUE", help="Give everyone this value of a parameter; repeatable."
    ),
    seed: options.StudySeed = None,
    changes: options.Changes = None,
) -> None:
    """Send simulated participants through the session flow, with no screen."""
    from study.design.loading import seeded_study
    from study.records.roster import read_roster, study_to_join

    design = seeded_study(study, seed, changes)
    data = data or places.data_folder(design.name, "simulated")
    notes = study_to_join(data, read_roster(data), design, "simulated").notes
    with working() as workers:
        added = subspace.cohort(
            data,
            design,
            model,
            participants,
            booth=booth,
            results=results,
            parameters=dict(map(_name_and_value, parameter or ())),
            progress=workers.progress,
        )
    say(*notes)
    say(f"Simulated participants added to {data}: {len(added)} ({added[0]} to {added[-1]}).")


def _name_and_value(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        return name, float(value)
    except ValueError:
        raise InputError(f"--parameter {text}: write it as name=number, such as bias=0.") from None


def import_(
    source: Annotated[Path, Argument(help="sbj.zip, its unpacked folder, or a folder holding it.")],
    data: Path = Option(places.ARCHIVE, help="The data folder."),
) -> None:
    """Turn Menghi, Kacar and Penny's archive into our files."""
    archive = subspace.import_archive(source, data)
    say_list("Passed over:", archive.passed_over)
    say_list("Not in the archive:", archive.gaps)
    say(repr(archive))


def export(
    kind: Annotated[
        str,
        Argument(
            metavar="bids|excel|coding|bundle",
            help="A BIDS data set, one Excel workbook, a blind sheet for raters, or a ZIP file of "
            "data, results and commands for OSF.",
        ),
    ],
    data: options.Data = None,
    out: Path | None = Option(
        None,
        help="The folder to write to, or the name of the .xlsx, .csv or .zip file.",
        show_default=f"{options.RESULTS_OF_DATA}, with /bids for BIDS",
    ),
    study: options.StudyOfData = None,
    free_text: bool = Option(
        False, "--free-text", help="Add all typed answers, and sessions' times, booths and notes."
    ),
    include: list[str] | None = Option(
        None,
        metavar="NAME,NAME",
        help="Add these columns of your own files, covariates or typed answers.",
        show_default="only what is analysed",
    ),
    results: Path | None = Option(
        None,
        help="The results to put in a bundle, or the fits of --model.",
        show_default=options.RESULTS_OF_DATA,
    ),
    model: str | None = Option(
        None, help="For BIDS, a fitted learner whose regressors go into events.tsv."
    ),
    discarded_volumes: int | None = Option(
        None,
        help="For BIDS, how many volumes sent a trigger but are not in a run's stored images.",
        show_default="the study's",
    ),
    repetition_time: float | None = Option(
        None, help="In seconds. BIDS may need it for sessions that recorded one trigger a run."
    ),
) -> None:
    """Export data as BIDS, a workbook, a sheet for raters, or a bundle with their results."""
    exported = subspace.export(
        kind,
        places.existing_data(data, study),
        out,
        study=study,
        free_text=free_text,
        include=",".join(include or ()),
        results=results,
        model=model,
        discarded_volumes=discarded_volumes,
        repetition_time=repetition_time,
    )
    say(f"Wrote {exported.summary} to {exported.path}.")
    say(*exported.notes)
