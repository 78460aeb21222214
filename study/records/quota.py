"""How many places a study has left, counted in one way for its server and for `status`."""

from collections import Counter
from collections.abc import Container, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from study.files import replace_or_remove
from study.records.locks import LOCKS
from study.records.roster import Place
from study.records.schema import json_bytes

_FILE = Path(LOCKS, "server.json")


class Quota(BaseModel):
    study: str
    cells: list[str]  # those that are being filled
    per_cell: int


@dataclass(frozen=True)
class Count:
    quota: Quota
    finished: Counter[str]  # by cell, of those whom the analysis will include
    playing: Counter[str]
    returning: Counter[str]  # those of `playing` who have done a first session, and are not overdue

    def needed(self, cell: str) -> int:
        return max(self.quota.per_cell - self.finished[cell], 0)

    def free(self, cell: str) -> int:
        """What would still be needed if everyone who is playing finished."""
        return max(self.needed(cell) - self.playing[cell], 0)

    @property
    def is_full(self) -> bool:
        return not any(map(self.needed, self.quota.cells))

    @property
    def is_promised(self) -> bool:
        """Whether it will be full if everyone comes back."""
        return all(self.needed(cell) <= self.returning[cell] for cell in self.quota.cells)


def count_places(quota: Quota, roster: Iterable[Place], holding: Container[str]) -> Count:
    """`holding` has the participant IDs of those whose tickets are open."""
    count = Count(quota, Counter(), Counter(), Counter())
    for place in roster:
        if place.participant in holding:
            if place.state not in ("withdrawn", "duplicate"):
                count.playing[place.condition] += 1
                count.returning[place.condition] += bool(place.due) or place.day > 1
        elif place.fills_a_cell:
            under_way = place.state == "running" or place.due
            (count.playing if under_way else count.finished)[place.condition] += 1
            count.returning[place.condition] += bool(place.due) or place.day > 1
    return count


def write_quota(data: Path, quota: Quota) -> None:
    """A server does so as it starts, since no session may yet have its newest settings."""
    (data / LOCKS).mkdir(parents=True, exist_ok=True)
    replace_or_remove(data / _FILE, json_bytes(quota))


def served_quota(data: Path) -> tuple[Quota, float] | None:
    """That of the folder's last server, and when it started."""
    file = data / _FILE
    with suppress(OSError, ValueError):
        return Quota.model_validate_json(file.read_bytes()), file.stat().st_mtime
    return None
