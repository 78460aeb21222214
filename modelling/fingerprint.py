"""A checksum of everything that a model's result depends on, apart from its inputs."""

import hashlib
from functools import cache
from pathlib import Path

from study.design.settings import CONFIG


@cache
def fingerprint() -> str:
    package, digest = Path(__file__).parent, hashlib.sha256()
    files = [*package.rglob("*.py"), *(CONFIG / "models").glob("*.toml")]
    for file in sorted(files, key=Path.as_posix):
        digest.update(file.read_text(encoding="utf-8").encode())  # the same with Windows line ends
    return digest.hexdigest()
