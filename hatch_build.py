"""Puts the other packages inside `subspace` in a wheel, so that it has one top-level name.

Psychologists call their scripts analysis.py and study.py, which would otherwise shadow ours.
"""

import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

INNER = ("analysis", "config", "experiment", "modelling", "study")
_IMPORT = re.compile(rf"(?m)^( *from )(?=({'|'.join(INNER)})[\w.]* import )".encode())


class NestPackages(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        if version == "editable":
            return
        nest, caches = Path(self._scratch.name, "subspace"), shutil.ignore_patterns("__pycache__")
        for name in ("subspace", *INNER):
            shutil.copytree(
                Path(self.root, name), nest / name if name in INNER else nest, ignore=caches
            )
        for source in nest.rglob("*.py*"):
            source.write_bytes(_IMPORT.sub(rb"\1subspace.", source.read_bytes()))
        build_data["force_include"][str(nest)] = "subspace"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
