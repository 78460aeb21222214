"""The copy of a session in a second folder, such as a network drive."""

import threading
from pathlib import Path

from study.errors import InputError, message_of
from study.files import replace_file
from study.records.schema import Session, identity, read_session, record_paths
from study.records.writer import Files


class Copier:
    """Writes on a thread of its own, which a trial never waits for.

    It is given whole files, so after an outage the next copy catches up.
    """

    def __init__(self, folder: Path, session: Session) -> None:
        self._folder = folder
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
            self._folder.mkdir(exist_ok=True)
            self._paths.folder.mkdir(exist_ok=True)
            if any(path.suffix != ".draft" for path in self._paths.folder.iterdir()):
                there = read_session(self._paths.session)
                if identity(there) != self._identity:
                    raise InputError(f"{self._paths.folder} holds another session with this ID")
            # First, so that whatever else is there can be recognised as this session's.
            if not self._paths.session.exists():
                replace_file(self._paths.session, files[self._paths.session.name], durable=True)
        for name, content in files.items():
            if self._copied.get(name) != content:
                replace_file(self._paths.folder / name, content, durable=True)
                self._copied[name] = content
