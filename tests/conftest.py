import gc
import os
import shutil
import sys
import tempfile
from contextlib import ExitStack
from functools import cache
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

import subspace
from experiment.web import jspsych
from subspace.cli import main
from tests.experiment.booth import Booth
from tests.figures import blank_figures, unsaved_figures

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")


# .ci/run installs everything, and says so. GitHub's CI=true is set on bare booths too.
ALL_INSTALLED = bool(os.environ.get("SUBSPACE_ALL_INSTALLED"))
REAL_DATA = {
    "SUBSPACE_ARCHIVE": "the folder that holds the authors' sbj.zip",
    "SUBSPACE_OTHER_LABS": "the folder of the other labs' public tables",
}
_MEMORY, _TESTS_BEGUN = Path("/dev/shm"), count()


def pytest_configure():
    """Files are kept in memory where there is room, since each trial is synced to its disk."""
    gc.set_threshold(200_000)  # As any command would set it.
    if _MEMORY.is_dir() and "TMPDIR" not in os.environ and shutil.disk_usage(_MEMORY).free > 4e9:
        os.environ["TMPDIR"] = tempfile.tempdir = str(_MEMORY)


def need(present, what):
    if not present:
        (pytest.fail if ALL_INSTALLED else pytest.skip)(f"needs {what}")


def real_data(variable):
    if not os.environ.get(variable):
        pytest.skip(f"set {variable} to {REAL_DATA[variable]}")
    return Path(os.environ[variable])


def pytest_terminal_summary(terminalreporter):
    """A green run that checked no published number must say so."""
    reasons = [str(report.longrepr) for report in terminalreporter.stats.get("skipped", [])]
    annotation = "::warning::" if os.environ.get("GITHUB_ACTIONS") else ""
    for variable, what in REAL_DATA.items():
        if left := sum(variable in reason for reason in reasons):
            terminalreporter.write_line(
                f"{annotation}Tests of real data not run: {left}. Set {variable} to {what}.",
                yellow=True,
            )


@pytest.fixture
def tmp_path(request, tmp_path_factory):
    """Pytest's own looks through all the earlier ones, or else uses a name again."""
    return tmp_path_factory.mktemp(f"{request.node.originalname[:30]}-{next(_TESTS_BEGUN)}", False)


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """No test meets the developer's data, results or monitor profiles."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SUBSPACE_HOME", str(tmp_path / "home"))


@pytest.fixture(autouse=True, scope="session")
def _one_core_unless_asked():
    """Tests run side by side, so more processes and threads would only add their start and waits.

    A test of parallel work gives `jobs`. Commands in a process of their own keep the default.
    """
    cores = subspace.Workers.cores.fget
    asked = property(lambda workers: cores(workers) if workers.jobs else 1)
    with patch.object(subspace.Workers, "cores", asked), threadpool_limits(1):
        yield


@pytest.fixture
def cli(capsys):
    """Runs a command, checks its exit status, and returns all that it printed."""

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        printed = "".join(capsys.readouterr())
        assert ending.value.code == status, printed
        return printed

    return run


@pytest.fixture(scope="session")
def archive():
    return real_data("SUBSPACE_ARCHIVE")


@pytest.fixture(scope="session")
def _quick_cohort(tmp_path_factory):
    data = tmp_path_factory.mktemp("cohort") / "quick"
    subspace.cohort(data, "quick", participants=16, parameters={"inverse_temperature": 8})
    (data / "analysis.toml").write_text("chance_percentile = 0\n", encoding="utf-8")
    return data


@pytest.fixture
def cohort(_quick_cohort, tmp_path):
    """Sixteen simulated participants of the quick study, in a folder that a test may change."""
    return Path(shutil.copytree(_quick_cohort, tmp_path / "cohort"))


@pytest.fixture
def booth(tmp_path):
    need(sys.platform == "linux" and shutil.which("Xvfb"), "Xvfb")
    need(shutil.which("xdotool"), "xdotool")
    need(find_spec("psychopy"), "PsychoPy (the lab extra)")
    with Booth(tmp_path) as opened:
        yield opened


@pytest.fixture(scope="session")
def chromium():
    need(found := shutil.which("chromium"), "Chromium")
    return found


@pytest.fixture
def serving():
    need(all(map(find_spec, ("fastapi", "uvicorn", "jwt"))), "the online extra")
    need(jspsych.cached_file().exists() or shutil.which("npm"), "npm")


@pytest.fixture(scope="module")
def browsers():
    """By name. A file's tests share each one, and every visitor has a context of their own."""
    need(find_spec("playwright"), "Playwright")
    from tests.online.visitor import launched, sync_playwright

    with sync_playwright() as playwright, ExitStack() as running:
        yield cache(lambda name: running.enter_context(launched(playwright, name)))


@pytest.fixture
def browser(serving, chromium, browsers):
    return browsers("chromium")


@pytest.fixture
def no_figures():
    with blank_figures():
        yield


@pytest.fixture
def figures_unsaved():
    with unsaved_figures():
        yield


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if "booth" in item.fixturenames:
            item.add_marker("window")
        elif "archive" in item.fixturenames:
            item.add_marker("slow")
        elif not item.get_closest_marker("slow"):
            item.add_marker("quick")
    yield  # Those that were not asked for are now gone.
    if workers := getattr(config, "workerinput", {}).get("workercount"):
        items[:] = _waiting_first(items, workers)
    gc.freeze()


def _waiting_first(items, workers):
    """Each worker is dealt an equal stretch of the list, and takes from the others' ends when idle.

    One begins with the window's tests and one with the browsers', which wait for frames, so that
    the others can keep the cores busy meanwhile.
    """
    windows, pages, rest = [], [], []
    for item in items:
        uses = item.fixturenames
        (windows if "booth" in uses else pages if "browsers" in uses else rest).append(item)
    room = max(len(items) // workers - len(windows), 0)
    return [*windows, *rest[:room], *pages, *rest[room:]]
