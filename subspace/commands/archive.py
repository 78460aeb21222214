from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import subspace
from subspace.places import ARCHIVE
from subspace.terminal import say


def command(
    source: Annotated[Path, Argument(help="sbj.zip, its unpacked folder, or a folder holding it.")],
    data: Path = Option(ARCHIVE, help="The data folder."),
) -> None:
    """Turn Menghi, Kacar and Penny's archive into our files."""
    archive = subspace.import_archive(source, data)
    for title, lines in (
        ("Passed over", archive.passed_over),
        ("Not in the archive", archive.gaps),
    ):
        if lines:
            say("\n  ".join([f"{title}:", *lines]))
    say(repr(archive))
