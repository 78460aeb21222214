import time

import pytest

from experiment.web import visit


@pytest.fixture
def later(monkeypatch):
    def skip(minutes):
        for module in ("reception", "visit", "attendance"):
            monkeypatch.setattr(f"experiment.web.{module}.time", lambda: time.time() + 60 * minutes)

    return skip


@pytest.fixture
def in_no_hurry(monkeypatch):
    monkeypatch.setattr(visit, "REQUESTS_A_SECOND", 1e6)
