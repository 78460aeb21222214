"""The start dialog, for a session begun with no arguments."""

from typing import NamedTuple

from psychopy import gui

MODES = ("Start a new session", "Resume an unfinished session", "Pilot, in a window")


class Start(NamedTuple):
    participant: str = ""
    mode: str = MODES[0]
    study: str = ""
    booth: str = ""
    monitor: str = "default"


def ask_how_to_start(before: Start, problem: str = "") -> Start | None:
    """None if it is cancelled."""
    dialog = gui.Dlg(title="Subspace Lab")
    if problem:
        dialog.addText(problem, color="red")
    dialog.addField("participant", before.participant, label="Participant (empty: the next number)")
    dialog.addField("mode", before.mode, choices=list(MODES), label="What to do")
    dialog.addField("study", before.study, label="Study (a name or a .toml file)")
    dialog.addField("booth", before.booth, label="Booth (if there are several)")
    dialog.addField("monitor", before.monitor, label="Monitor profile")
    answers = dialog.show()
    return Start(**{key: str(answers[key]).strip() for key in Start._fields}) if dialog.OK else None
