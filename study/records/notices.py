"""Who has withdrawn. A notice is of a person, and covers every copy of their files."""

from collections.abc import Iterable

from study.errors import InputError
from study.records.journal import stored_session
from study.records.schema import RecordPaths, Withdrawal, id_key, read_withdrawal


class Notices:
    """The notices among the records of one data folder."""

    def __init__(self, records: Iterable[RecordPaths]) -> None:
        self._by_id: dict[str, Withdrawal | InputError] = {}
        for paths in records:
            key = id_key(paths.participant)
            try:
                notice = read_withdrawal(paths.withdrawal)
            except InputError as damage:  # It stops work on this person, and on nobody else.
                self._by_id.setdefault(key, damage)
                continue
            earlier = self._by_id.get(key)
            if notice and (not isinstance(earlier, Withdrawal) or notice.erased > earlier.erased):
                self._by_id[key] = notice

    def all(self) -> list[Withdrawal]:
        return [notice for key in self._by_id if (notice := self.of_id(key))]

    def of_id(self, participant: str) -> Withdrawal | None:
        if isinstance(found := self._by_id.get(id_key(participant)), InputError):
            raise found
        return found

    def of(self, paths: RecordPaths) -> Withdrawal | None:
        notice = self.of_id(paths.participant)
        session = stored_session(paths) if notice and not paths.withdrawal.exists() else None
        if notice and session and not notice.is_of(session):
            raise InputError(
                f"Participant {notice.participant} has withdrawn, but {paths.folder} holds "
                "another session with that ID. Move it to another data folder."
            )
        return notice
