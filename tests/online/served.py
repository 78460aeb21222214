"""A real `subspace serve`, on a free port, that can be killed and started again."""

import json
import re
import time
from http.client import HTTPConnection
from pathlib import Path

from tests import forked
from tests.helpers import ROOT

# It stands for a full disk for as long as a file exists: a write gets half way, and fails.
# Another file's length is the number of minutes for which everyone has been away.
_WITH_FAULTS = """
import errno, os, sys, time
from experiment.web import attendance
from study import files
from study.records import journal
from subspace.cli import main

def flush(file, real=files.flush_to_disk):
    if os.path.exists(sys.argv[1]):
        file.flush()
        file.truncate(max(file.tell() - 7, 0))
        raise OSError(errno.ENOSPC, "No space left on device")
    real(file)

files.flush_to_disk = journal.flush_to_disk = flush
if os.path.exists(sys.argv[2]):
    attendance.time = lambda: time.time() + 60 * os.path.getsize(sys.argv[2])
main(sys.argv[3:])
"""


class Server:
    def __init__(self, data, study="quick", *flags, changes=(), port=0):
        self.data, self.port = Path(data).absolute(), port
        self.full_disk = self.data.with_name(f"{self.data.name}-is-full")
        self.skipped = self.data.with_name(f"{self.data.name}-minutes")
        self.log = self.data.with_name(f"{self.data.name}.log")
        self._flags = ["--study", study, "--data", self.data, *flags]
        self._flags += [word for change in changes for word in ("--set", change)]

    def start(self):
        program = ["-c", _WITH_FAULTS, self.full_disk, self.skipped]
        (printed := self.log.with_suffix(".out")).write_bytes(b"")
        command = [*program, "serve", "--port", self.port, *self._flags]
        self.process = forked.start(command, printed, self.log, ROOT)
        while self.process.poll() is None:
            if found := re.search(rb"http://127.0.0.1:(\d+)/", printed.read_bytes()):
                self.port, self.address = int(found[1]), found[0].decode()
                return self
            time.sleep(0.02)
        raise AssertionError(self.log.read_text(encoding="utf-8"))

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.kill()
        self.start()

    def request(self, path, message=None):
        """The status and the content, which is parsed if it is JSON."""
        body = message if isinstance(message, bytes | None) else json.dumps(message)
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request("GET" if message is None else "POST", path, body)
            response = connection.getresponse()
            content, kind = response.read(), response.getheader("content-type", "")
            return response.status, json.loads(content) if "json" in kind else content
        finally:
            connection.close()

    __enter__ = start

    def __exit__(self, *_):
        self.kill()
