"""The one writer of participants' records: real, piloted, simulated or imported."""

from collections.abc import Iterable
from pathlib import Path

from study.delimited import csv_bytes
from study.design import Study
from study.errors import InputError
from study.files import append_to_file, check_can_be_folder, replace_file
from study.records import (
    AnswerRow,
    Origin,
    Session,
    TrialRow,
    id_key,
    read_session,
    record_paths,
)


class RecordWriter:
    """Creates a participant's folder and adds to it. A call returns once its rows are on disk.

    `durable=False` skips waiting for the disk, for data that can simply be made again.
    """

    def __init__(self, data: Path, session: Session, *, durable: bool = True) -> None:
        self.session = session
        self.paths = record_paths(data, session.participant)
        self._durable = durable
        check_id_is_free(data, session.participant)
        try:
            self.paths.folder.mkdir(parents=True)
        except FileExistsError:
            raise _id_taken(self.paths.folder) from None
        self.save_session()
        append_to_file(self.paths.trials, csv_bytes([TrialRow._fields]), durable=durable)
        append_to_file(self.paths.answers, csv_bytes([AnswerRow._fields]), durable=durable)

    def add_trials(self, rows: Iterable[TrialRow]) -> None:
        append_to_file(self.paths.trials, csv_bytes(rows), durable=self._durable)

    def add_answers(self, rows: Iterable[AnswerRow]) -> None:
        append_to_file(self.paths.answers, csv_bytes(rows), durable=self._durable)

    def save_session(self) -> None:
        content = self.session.model_dump_json(indent=2) + "\n"
        replace_file(self.paths.session, content.encode(), durable=self._durable)


def used_ids(data: Path) -> dict[str, Path]:
    """Participants' folders by `id_key`."""
    return {id_key(folder.name[4:]): folder for folder in data.glob("[sS][uU][bB]-*")}


def check_id_is_free(data: Path, participant: str) -> None:
    if folder := used_ids(data).get(id_key(participant)):
        raise _id_taken(folder)


def _id_taken(folder: Path) -> InputError:
    return InputError(f"{folder} exists, and is never overwritten. Give another --participant.")


def sessions_to_join(data: Path, study: Study, origin: Origin) -> list[Session]:
    """The sessions already in `data`, once it is clear that new ones may be put beside them."""
    check_can_be_folder(data)
    sessions = [read_session(path) for path in sorted(data.glob("sub-*/sub-*_session.json"))]
    for session in sessions:
        if (session.origin == "real") != (origin == "real"):
            raise InputError(
                f"{data} holds {session.origin} data, which {origin} data must not be mixed with. "
                "Give another --data folder."
            )
        if differences := study.differences(session.study):
            raise InputError(
                f"{data} holds participant {session.participant}, whose study differs from this "
                f"one in: {', '.join(differences)}. Give another --data folder."
            )
    return sessions
