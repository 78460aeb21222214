from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from subspace import options
from subspace.places import existing_data
from subspace.terminal import say


def command(
    participant: Annotated[str, Argument(metavar="ID", help="Who is withdrawing.")],
    reason: str = Option("no reason given", help="Why. It is shown in the report."),
    erase: bool = Option(False, "--erase", help="Also delete their data and its copy, for good."),
    data: options.Data = None,
    study: options.StudyOfData = None,
    copy_to: Path | None = Option(
        None, help="Where the copy is now.", show_default="where the session put it"
    ),
) -> None:
    """Record a withdrawal, which frees the cell and leaves the data out of everything."""
    from study.records.locks import participant_lock
    from study.records.roster import find_participant
    from study.records.withdrawal import withdraw

    data = existing_data(data, study)
    paths = find_participant(data, participant)
    with participant_lock(data, participant):
        folders = withdraw(paths, reason, erase=erase, copy_to=copy_to)
    for folder in folders:
        say(f"{folder}: withdrawn{', and erased' if erase else '; the data are kept'}.")
    if erase:
        say(
            "Results, exports and booths' folders made before now still hold their data. Run "
            "`subspace fit`, `report` and `export` again, and withdraw them in the booth too."
        )
