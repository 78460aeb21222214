"""A Python program in a process of its own, with no wait for the libraries that they all import.

Importing took most of the time of each server and window that a test started. Benchmarks, and
systems that cannot fork safely, get a new interpreter.
"""

import atexit
import gc
import multiprocessing
import os
import runpy
import signal
import subprocess
import sys

# Nothing here reads the home folder or opens the display as it is imported.
_LOADED = [
    *("pandas", "scipy.interpolate", "scipy.optimize", "openpyxl", "pytest", __name__),
    *("subspace.cli", "subspace.work.withdrawing.withdrawal", "experiment.web.server"),
    *("experiment.category.paradigm", "study.category.paradigm"),
]


def start(arguments, out, errors, folder, environment=os.environ, python=sys.executable):
    """As `python arguments >> out 2>> errors` in the folder."""
    arguments, out, errors = [*map(str, arguments)], out.absolute(), errors.absolute()
    out.touch(), errors.touch()
    if python == sys.executable and sys.platform == "linux" and "PYTEST_VERSION" in os.environ:
        return _Fork(arguments, out, errors, folder, dict(environment))
    with out.open("ab") as stdout, errors.open("ab") as stderr:
        streams = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr}
        return subprocess.Popen([python, *arguments], cwd=folder, env=environment, **streams)


class _Fork:
    """With as much of `Popen` as the tests use."""

    def __init__(self, *program):
        forks = multiprocessing.get_context("forkserver")
        forks.set_forkserver_preload(_LOADED)
        self._process = forks.Process(target=_run, args=program)
        self._process.start()
        self.pid, self.kill = self._process.pid, self._process.kill

    def poll(self):
        return self._process.exitcode

    def wait(self, seconds=None):
        self._process.join(seconds)
        assert self.poll() is not None, f"It had not ended after {seconds} s."
        return self.poll()


def _run(arguments, out, errors, folder, environment):
    gc.freeze()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    with out.open("ab") as stdout, errors.open("ab") as stderr:
        os.dup2(stdout.fileno(), 1), os.dup2(stderr.fileno(), 2)
    # A shell's background job would inherit deafness to Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    first, *rest = arguments
    sys.argv = [first, *rest[1:]] if first in ("-c", "-m") else arguments
    try:
        if first == "-c":
            exec(rest[0], {"__name__": "__main__"})
        elif first == "-m":
            runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
        else:
            runpy.run_path(first, run_name="__main__")
    finally:
        atexit._run_exitfuncs()  # A fork ends without them.
