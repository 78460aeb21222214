"""Who holds which place in a served study, and the cell that a newcomer gets."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path

from experiment.web.visit import Visit
from study.design.base import Cell, Study
from study.records import schema
from study.records.quota import Count, Quota, count_places
from study.records.roster import Place, next_cell, place_of, read_roster, rules_in_force

log = logging.getLogger("subspace.serve")


class Places:
    """Any thread may ask. The caller lets one at a time make changes."""

    def __init__(self, data: Path, roster: Iterable[Place], study: Study, quota: Quota) -> None:
        self._data, self._study, self._quota = data, study, quota
        self._rules = rules_in_force(data)
        self.all = {place.paths.folder.name: place for place in roster}
        self.held: dict[str, Visit] = {}  # Both go by the name of the folder.

    def holders(self) -> list[Visit]:
        return list(self.held.values())

    def _count(self) -> Count:
        holding = {visit.ticket.participant for visit in self.holders()}
        return count_places(self._quota, list(self.all.values()), holding)

    def shortage(self, on_platform: bool) -> str:
        """Why a newcomer can have no place, or nothing.

        A platform counts its own places, and replaces someone who leaves without telling us. So
        its people are let in until enough have finished or are to come back, whoever seems to be
        playing.
        """
        count, holders, most = self._count(), self.holders(), self._study.online.most_at_once
        if count.is_full:
            return "full"
        if on_platform:
            if count.is_promised:
                return "no_place"
            present = sum(visit.attendance.is_present for visit in holders)
            return "no_place" if present >= most or len(holders) >= 2 * most else ""
        has_room = len(holders) < most and any(map(count.free, self._quota.cells))
        return "" if has_room else "no_place"

    def next_cell(self, booth: str) -> Cell:
        """One of the emptiest. If every place is held, that of whoever has most likely left."""
        if len(self._quota.cells) == 1:
            return self._study.cell(self._quota.cells[0])
        count = self._count()
        by_silence = sorted(
            self.holders(), key=lambda v: (not v.attendance.closed, v.attendance.seen)
        )
        for visit in by_silence:
            if any(map(count.free, self._quota.cells)):
                break
            count.playing[self.all[visit.paths.folder.name].condition] -= not visit.ticket.earlier
        return next_cell(self._study, (count.finished + count.playing).elements(), booth)

    def settle(self, visit: Visit) -> None:
        """For someone whose session has ended, or who is back for their next."""
        was_full, name = self._count().is_full, visit.paths.folder.name
        if visit.ticket.state == "open":
            self.all[name], self.held[name] = place_of(visit.paths), visit
            return log.info(
                "%s has begun session %s.", visit.ticket.participant, visit.ticket.session
            )
        place = self.all[name] = place_of(visit.paths)
        self.held.pop(name, None)
        stopped = visit.ticket.state == "stopped"
        log.info("%s %s.", place.participant, "has stopped" if stopped else f"is {place.state}")
        if self._count().is_full and not was_full:
            log.info("Every cell is full, so nobody else can begin.")

    def follow_the_lab(self) -> None:
        """It may edit analysis.toml, withdraw someone, or run a booth in the same folder."""
        if (rules := rules_in_force(self._data)) != self._rules:
            self.all |= {place.paths.folder.name: place for place in read_roster(self._data)}
            self._rules = rules
            log.info("analysis.toml has changed, so the places have been counted again.")
        for name, place in list(self.all.items()):
            may_go_on = (place.state == "unfinished" or place.due) and place.origin == "real"
            may_go_on = may_go_on or (place.due and place.due.standing != place.state)
            withdrawn = place.fills_a_cell and place.paths.withdrawal.exists()
            if name not in self.held and (place.state == "running" or may_go_on or withdrawn):
                self.all[name] = place_of(place.paths)

    def read_folders(self) -> set[str]:
        """Returns those that have gone, as when the lab removes its own trial run."""
        names = {entry.name for entry in os.scandir(self._data) if entry.is_dir()}
        for name in names - self.all.keys():
            if name.startswith("sub-"):
                self.all[name] = place_of(schema.paths_in(self._data / name))
        for name in (gone := self.all.keys() - names - self.held.keys()):
            del self.all[name]
        return gone
