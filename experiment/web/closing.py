"""What is left to read once a session is complete. The browser shows it before the last page."""

from random import Random
from typing import Any

from experiment.paradigm import sessions_of
from experiment.session.booklet import numbered
from experiment.session.flow import ONLY_READ, left_today, run_phase
from experiment.session.live import LiveSession, dry_writer
from experiment.session.simulated import SimulatedStage
from experiment.web.artwork import Artwork
from experiment.web.asks import page_json
from study.design.endings import Json
from study.records.journal import Record
from study.scenes.screens import Message


class Closing(LiveSession[Any]):
    """It notes pages in place of showing them, and changes nothing."""

    def __init__(self, record: Record) -> None:
        super().__init__(SimulatedStage([], Random(0)), dry_writer(record))
        self._procedure = sessions_of(self.study.kind).procedure(self)
        self._pages: list[Message] = []

    def is_all_answered(self) -> bool:
        return all(phase.kind in ONLY_READ for phase in left_today(self.session, self._procedure))

    def page(self, *texts: str | Message) -> None:
        self._pages += map(self._with_footer, texts)

    def as_json(self, art: Artwork) -> Json:
        for phase in left_today(self.session, self._procedure):
            if phase.kind in ONLY_READ:
                run_phase(self, self._procedure, phase)
        return {"pages": [page_json(page, art) for page in numbered(self._pages, self.whole_study)]}
