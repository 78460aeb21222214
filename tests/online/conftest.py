import shutil
from importlib.util import find_spec

import pytest

from experiment.web import jspsych
from tests.conftest import need


@pytest.fixture
def serving():
    need(find_spec("fastapi") and find_spec("uvicorn"), "the online extra")
    need(jspsych.cached_file().exists() or shutil.which("npm"), "npm")


@pytest.fixture
def browser(serving, chromium):
    need(find_spec("playwright"), "Playwright")
    from tests.online.visitor import opened

    with opened() as own:
        yield own
