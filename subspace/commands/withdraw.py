from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from subspace import options
from subspace.places import RESULTS, existing_data
from subspace.terminal import say


def command(
    participant: Annotated[
        str, Argument(metavar="ID", help="Their participant ID, or Prolific ID.")
    ],
    reason: str = Option("no reason given", help="Why. It is shown in the report."),
    erase: bool = Option(False, "--erase", help="Also delete their data and its copies, for good."),
    data: options.Data = None,
    study: options.StudyOfData = None,
    copy_to: Path | None = Option(
        None, help="Where the copy is now.", show_default="where the session put it"
    ),
) -> None:
    """Record a withdrawal, which frees the cell and leaves the data out of everything."""
    from study.records.locks import participant_lock
    from study.records.roster import find_participant
    from study.records.tickets import participant_called
    from study.records.withdrawal import withdraw

    data = existing_data(data, study)
    paths = find_participant(data, participant_called(data, participant))
    with participant_lock(data, paths.participant, patience=5):
        done = withdraw(paths, reason, erase=erase, copy_to=copy_to, results=RESULTS)
    erased = done.notice.erased
    for folder in done.changed:
        say(f"{folder}: withdrawn{', and erased' if erased else '; the data are kept'}.")
    for title, places in (("NOT DONE", done.unreached), ("Left as it was", done.left)):
        for place, cure in places.items():
            say(f"{title}: {place}\n  {cure}")
    if erased:
        say(
            "Copies made by hand outside the data folder, and results or exports made by other "
            "users or on other computers, are not known here."
        )
    if done.unreached:
        raise Exit(1)
