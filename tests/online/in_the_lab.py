"""The lab's session for the same participant, cell and answers."""

import tempfile
from pathlib import Path
from random import Random

from experiment.session.enrolment import NewSession, NextSession
from experiment.session.flow import run_session
from experiment.session.simulated import SimulatedStage
from experiment.session.stage import Press
from study.records.schema import read_session, record_paths
from study.scenes.screens import Prompt, Rating
from tests.helpers import rows_of

_OWN = ("rt", "_rt", "_onset", "dropped_frames", "origin")


class _Pressing(SimulatedStage):
    def __init__(self, keys):
        super().__init__([], Random(0))
        self._keys, self._order = keys, 0

    def wait_for_key(self, keys, seconds=None):
        if isinstance(self._screen, Prompt):
            self._order = self._screen.order
        elif not isinstance(self._screen, Rating):
            return super().wait_for_key(keys, seconds)
        key = self._keys.get((self._order, 1 if isinstance(self._screen, Prompt) else 3))
        assert key in (*keys, None)
        return key and Press(key, self.now())


def untimed(file):
    """Which cells of a time are empty still has to agree."""
    return [
        [
            (name, bool(cell) if name.endswith(_OWN[1:3]) or name == "rt" else cell)
            for name, cell in row.items()
            if name not in _OWN[3:]
        ]
        for row in rows_of(file)
    ]


def assert_as_in_the_lab(data, participant, keys):
    """`keys` holds what was pressed, by trial and by screen within the trial."""
    online = record_paths(Path(data), participant)
    session = read_session(online.session)
    assert session.status == "complete" and not online.journal.exists()
    with tempfile.TemporaryDirectory() as folder:
        new = NewSession(Path(folder), session.study, "real", participant, "", session.condition)
        with new.open() as writer:
            run_session(_Pressing(keys), writer)
            writer.finish()
        for number in range(2, session.study.n_sessions + 1):
            with NextSession(
                Path(folder), participant, number, override="at once"
            ).open() as writer:
                run_session(_Pressing(keys), writer)
                writer.finish()
        assert untimed(online.trials) == untimed(writer.paths.trials)
    rows = rows_of(online.trials)
    onsets = [float(row[f"{name}_onset"]) for row in rows for name in ("fixation", "feedback")]
    assert rows and onsets == sorted(onsets)
    return rows
