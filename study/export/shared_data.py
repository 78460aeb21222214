"""A copy of a data folder that can be made public, and that gives the same results."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from study.errors import InputError
from study.export.people import shared_demographics
from study.files import file_name
from study.reading.dataset import Dataset, Participant
from study.reading.delimited import as_typed, csv_bytes, read_sheet
from study.reading.discovery import sibling
from study.reading.surveys import known_items
from study.records.schema import IN_A_BROWSER, Session, answer_code
from study.results import provenance_text

WITHHELD = "withheld"
_OF_THE_RIG = ("refresh_hz", "timed_by", "browser", "full_screen", "sized_by_card", "too_quick")


def shared_files(data: Dataset, free_text: bool) -> Iterator[tuple[str, bytes]]:
    """Each file's path in the data folder, and its content. Trial files are as they were."""
    if data.withdrawals and not all(person.session for person in data.participants):
        raise InputError(
            f"{data.path} may still hold rows of someone who withdrew, and a bundle packs your own "
            "files as they are. Copy the others' rows to a new folder, and give that as --data."
        )
    for name in [*data.checksums, *["analysis.toml"] * (data.folder / "analysis.toml").is_file()]:
        yield name, (data.folder / name).read_bytes()
    public = shared_demographics(data.participants, data.study.demographics, private=free_text)
    items = known_items(data.participants, data.study)
    typed = ["description", *(name for name, item in items.items() if item.kind == "text")]
    for person in data.participants:
        stem = sibling(person.file, "_").relative_to(data.folder).as_posix()
        if person.session:
            yield f"{stem}session.json", _session(person.session, public, free_text)
        if len(person.answers):
            yield f"{stem}questionnaire.csv", _answers(person, () if free_text else typed)


def _session(session: Session, demographics: dict[str, Any], free_text: bool) -> bytes:
    stored: dict[str, Any] = session.model_dump(mode="json", exclude={"copy_to", "earlier_copies"})
    source: dict[str, Any] = {
        key: session.source[key] for key in ("archive", "parameters") if key in session.source
    }
    if "model" in session.source:
        source["model"] = file_name(str(session.source["model"]))
    stored |= {"study": session.study.shareable(), "source": source}
    if not free_text:
        stored |= {
            "started": None,
            "finished": None,
            "warnings": [],
            "rig": _rig(session.rig),
            "demographics": {n: x for n, x in session.demographics.items() if n in demographics},
            "interruptions": [
                {"after_trial": each.after_trial, "reason": _reason(each.reason)}
                for each in session.interruptions
            ],
        }
    return provenance_text(stored).encode()


def _reason(reason: str) -> str:
    """Others may quote an experimenter's note, or an error with a path in it."""
    return reason if reason in IN_A_BROWSER.values() else WITHHELD


def _rig(rig: dict[str, Any]) -> dict[str, Any]:
    """What the report uses."""
    kept: dict[str, Any] = {key: rig[key] for key in _OF_THE_RIG if key in rig}
    if "profile" in rig:
        kept["profile"] = {"distance_cm": rig["profile"]["distance_cm"]}
    if "resumed_on" in rig:
        kept["resumed_on"] = [_rig(each) for each in rig["resumed_on"]]
    return kept | ({"override": WITHHELD} if rig.get("override") else {})


def _answers(person: Participant, withheld: Collection[str]) -> bytes:
    table = person.answers.drop(columns="mark").astype({"valid": int, "correct": "Int64"})
    typed = table["question"].isin(withheld) & (table["answer"].map(str.strip) != "")
    table["answer"], table["task"] = (
        table["answer"].mask(typed, WITHHELD),
        table["task"].astype(object).replace(0, ""),
    )
    rows = table.astype(object).where(table.notna(), "").to_numpy().tolist()
    return csv_bytes([["participant", *table], *([person.id, *row] for row in rows)])


def shared_ratings(path: Path, data: Dataset, free_text: bool) -> bytes:
    """The raters' sheet, with nothing but the ratings of those who are in the data."""
    codes = {
        answer_code(person.id, row.task, row.answer): answer_code(
            person.id, row.task, row.answer if free_text else WITHHELD
        )
        for person in data.participants
        for row in person.answers.itertuples()
        if row.question == "description"
    }
    sheet = read_sheet(path, ["code", "rating"])
    raters = [name for name in sheet.columns if name.startswith("rating")]
    rows = zip(sheet.text("code"), *map(sheet.text, raters), strict=True)
    kept = ([codes[c.lower()], *map(as_typed, own)] for c, *own in rows if c.lower() in codes)
    return csv_bytes([["code", *raters], *kept])
