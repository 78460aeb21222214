"""Withdrawing someone from a lab's own files, which stay as they are."""

from collections.abc import Iterator
from pathlib import Path

from study.design.loading import load_study
from study.errors import InputError, message_of
from study.files import checksum, folder_of
from study.formats import format_of
from study.reading.cells import id_in
from study.reading.columns import mapped
from study.reading.dataset import fingerprint
from study.reading.discovery import may_be_notes, sibling, trial_files
from study.reading.labels import natural_order
from study.reading.log import ReadingLog
from study.reading.opening import open_file
from study.reading.sheet import Sheet
from study.reading.stored import is_stored
from study.reading.withdrawn import (
    NOTICES_FILE,
    WHOLE_FOLDER,
    FileWithdrawal,
    Withdrawn,
    read_notices,
    row_code,
    rows_of,
    write_notices,
)
from study.records import schema
from study.records.withdrawal import NO_REASON, Outcome, answer_codes, joined_reasons
from study.registry import PARADIGMS
from subspace.work.withdrawing.person import Person, as_read

_MOST_SHOWN = 6


def withdraw_from_files(
    data: Path, participant: str, reason: str, *, erase: bool, study: str | None
) -> tuple[Outcome, Person]:
    files = trial_files(data)[0]
    unread: dict[Path, str] = {}
    sheets, covering = list(_sheets(files, study, unread)), Withdrawn(data, files)
    theirs = [(sheet, rows) for sheet in sheets if (rows := rows_of(sheet, participant)).any()]
    for sheet in sheets:
        covering.recognise(sheet)
    key = schema.id_key(participant)
    earlier = [each for each in covering.covering if schema.id_key(each.participant) == key]
    if not theirs and not earlier:
        raise InputError(next(iter(unread.values()), "") or _not_there(data, participant, sheets))

    spelt = (id_in(sheet.columns["participant"][int(rows.argmax())]) for sheet, rows in theirs)
    notice = FileWithdrawal(
        participant=next(spelt, participant),
        reason=NO_REASON,
        time=schema.timestamp(),
        erased=False,
    )
    if earlier:
        notice = earlier[0].model_copy()
    elif person := as_read(data, study, participant) or as_read(data, "observed", participant):
        notice.fingerprint = fingerprint(person)
        notice.answer_codes = answer_codes(person.id, person.answers.itertuples())
    notice.reason = joined_reasons(*(each.reason for each in earlier), reason)
    notice.erased = erase or any(each.erased for each in earlier)
    names = [sheet.path.name for sheet, _ in theirs] + ([WHOLE_FOLDER] if data.is_dir() else [])
    notice.files = sorted({*names, *(name for each in earlier for name in each.files)})
    codes = (row_code(sheet, rows) for sheet, rows in theirs)
    notice.row_codes = sorted({*codes, *(code for each in earlier for code in each.row_codes)})

    done = Outcome(notice)
    for folder in dict.fromkeys([folder_of(data), *(sheet.path.parent for sheet, _ in theirs)]):
        others = [each for each in read_notices(folder) if each not in earlier]
        try:
            write_notices(folder, [*others, notice])
        except OSError as error:
            raise InputError(
                f"{folder / NOTICES_FILE} cannot be written ({error.strerror}). A withdrawal is "
                "noted beside the data, so allow writing there, or work on a copy of the folder."
            ) from None
        done.changed.append(folder / NOTICES_FILE)
    alone = [sheet.path for sheet, rows in theirs if rows.all()]
    if notice.erased:
        for sheet, rows in theirs:
            cure = "Delete it" if rows.all() else f"Delete their {rows.sum():,} rows"
            if is_stored(sheet.path) and not rows.all():
                cure += ", and anything of theirs in its other variables"
            done.left[sheet.path] = f"It is your own file, and still holds their data. {cure}."
            for answers in sibling(sheet.path, "_").parent.glob("*_questionnaire.*"):
                if rows.all() and sibling(sheet.path, f"_questionnaire{answers.suffix}") == answers:
                    done.left[answers] = "It is your own file of their answers. Delete it."
        done.left |= {file: f"It may hold rows of theirs: {why}" for file, why in unread.items()}
    checksums = {sheet.path.name: checksum(sheet.path) for sheet, _ in theirs}
    known = dict.fromkeys(notice.files, "") | checksums
    return done, Person(notice, data, notice.fingerprint, known, {file.name for file in alone})


def _sheets(files: list[Path], study: str | None, unread: dict[Path, str]) -> Iterator[Sheet]:
    """Only the IDs are needed, so any kind of study whose columns fit will do."""
    kinds = dict.fromkeys([load_study(study).kind] if study else PARADIGMS)
    for file in files:
        errors = []
        for form in map(format_of, kinds):
            try:
                yield mapped(*open_file(file, form, ReadingLog()), form)
                break
            except InputError as error:
                errors.append(message_of(error))
        else:
            if not may_be_notes(file) or len(files) == 1:
                unread[file] = errors[0]


def _not_there(data: Path, participant: str, sheets: list[Sheet]) -> str:
    cells = {cell for sheet in sheets for cell in sheet.columns["participant"]}
    ids = sorted(filter(None, {*map(id_in, cells)}), key=natural_order)
    shown = ", ".join(ids[:_MOST_SHOWN]) + (", …" if len(ids) > _MOST_SHOWN else "")
    return (
        f"{data} has no participant {participant}, so nothing has changed. Its IDs are: {shown}. "
        "Check the ID and --data."
    )
