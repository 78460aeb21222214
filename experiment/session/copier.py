"""The copy of a session in a second folder, such as a network drive."""

import threading
from pathlib import Path

from study.errors import InputError, message_of
from study.files import clear_drafts, replace_file
from study.records.schema import Session, identity, read_session, record_paths
from study.records.writer import Files, replace_keeping_edits


class Copier:
    """Writes on a thread of its own, which a trial never waits for.

    It is given whole files, so after an outage the next copy catches up.
    """

    def __init__(self, folder: Path, session: Session) -> None:
        self.folder = folder
        self._paths = record_paths(folder, session.participant)
        self._identity = identity(session)
        self._changed = threading.Condition()
        self._wanted: Files = {}
        self._tried: Files = self._wanted
        self._copied: Files = {}
        self._problem = ""
        threading.Thread(target=self._work, daemon=True).start()

    def offer(self, files: Files) -> None:
        with self._changed:
            self._wanted = files
            self._changed.notify_all()

    def wait(self, seconds: float) -> str:
        """What keeps the copy from being up to date, if anything."""
        with self._changed:
            settled = self._changed.wait_for(lambda: self._tried is self._wanted, seconds)
            return self._problem if settled else "it did not answer in time"

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._tried is not self._wanted)
                files = self._wanted
            try:
                self._copy(files)
                problem = ""
            except (OSError, InputError) as error:
                self._copied, problem = {}, message_of(error)
            with self._changed:
                self._tried, self._problem = files, problem
                self._changed.notify_all()

    def _copy(self, files: Files) -> None:
        if not self._copied:
            # Not its parents: a missing drive must not become a new local folder.
            self.folder.mkdir(exist_ok=True)
            self._paths.folder.mkdir(exist_ok=True)
            clear_drafts(self._paths.folder)
            if any(path.exists() for path in self._paths[1:]):
                if identity(read_session(self._paths.session)) != self._identity:
                    raise InputError(f"{self._paths.folder} holds another session with this ID")
                if self._paths.withdrawal.exists():
                    raise InputError(f"{self._paths.folder} has been withdrawn")
            else:  # First, so that whatever else is there can be recognised as this session's.
                replace_file(self._paths.session, files[self._paths.session.name], durable=True)
            self._copied = {self._paths.session.name: self._paths.session.read_bytes()}
        # Last, since it may say that the session is complete.
        for name in sorted(files, key=lambda name: name == self._paths.session.name):
            if (before := self._copied.get(name)) != files[name]:
                replace_keeping_edits(self._paths.folder / name, files[name], before)
                self._copied[name] = files[name]
