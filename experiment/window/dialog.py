"""The start dialog, for a session begun with no arguments."""

import html
import textwrap
from collections.abc import Mapping, Sequence
from contextlib import suppress

from psychopy import gui
from pydantic import BaseModel

from study.design.loading import DEFAULT_STUDY
from study.files import read_if_sound, settings_folder
from study.records.schema import json_bytes

NEW, RESUME, PILOT, RETURN = MODES = (
    "Start a new session",
    "Resume the participant named above",
    "Pilot, in a window",
    "Next session of the participant named above",
)
_LABELS = {
    "participant": "Participant (empty: the next number)",
    "mode": "What to do",
    "study": "Study (choose, or type a file's path)",
    "booth": "Booth (if there are several)",
    "monitor": "Monitor profile",
    "copy_to": "Folder for a second copy (optional)",
}


class Start(BaseModel):
    participant: str = ""
    mode: str = NEW
    study: str = DEFAULT_STUDY
    booth: str = ""
    monitor: str = "default"
    copy_to: str = ""
    override: str = ""
    override_gap: str = ""


def last_time() -> Start:
    """A forgotten booth would give two people one ID, so the booth's settings are kept."""
    return read_if_sound(settings_folder() / "dialog.json", Start.model_validate_json) or Start()


def _remember(start: Start) -> None:
    with suppress(OSError):
        settings_folder().mkdir(parents=True, exist_ok=True)
        lasting = Start(**start.model_dump(include={"study", "booth", "monitor", "copy_to"}))
        (settings_folder() / "dialog.json").write_bytes(json_bytes(lasting))


def ask_how_to_start(
    before: Start,
    studies: Sequence[str],
    known: Sequence[str],
    counts: Mapping[str, int],
    problem: str = "",
) -> Start | None:
    """None if it is cancelled. Each of `known` is a `mode` too, and `counts` sums them up."""
    dialog = gui.Dlg(title="Subspace Lab")
    dialog.requiredMsg.hide()  # No field is required.
    labels = dict(_LABELS)
    if "--override-rig" in problem:
        labels["override"] = "Reason to go on regardless (recorded)"
    if "--override-gap" in problem or before.override_gap:
        labels["override_gap"] = "Reason to begin early or late (recorded)"
        problem = problem.replace('add --override-gap "the reason"', "type a reason below")
    if known:
        summary = " ".join(f"{kind}: {count}." for kind, count in counts.items())
        dialog.addText(f"{summary} They are listed under “{labels['mode']}”.")
    if problem:
        lines = "<br>".join(map(html.escape, textwrap.wrap(problem, 70)))
        dialog.addText(f"<b>{lines}</b>")
    for key, label in labels.items():
        listed = {
            "mode": [*MODES, *known],
            "study": [*dict.fromkeys([before.study, *studies])],
        }
        field = dialog.addField(key, getattr(before, key), choices=listed.get(key), label=label)
        if key == "study":
            field.setEditable(True)  # for a path that is not in the list
            study = field
    answers = dialog.show()
    if not dialog.OK:
        return None
    answers["study"] = study.currentText()
    # Windows puts quotes round a path that is copied.
    start = Start(**{key: str(answers[key]).strip().strip('"') for key in labels})
    _remember(start)
    return start
