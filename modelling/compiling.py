"""How numba is asked to compile, where it keeps the result, and what all kernels share."""

import hashlib
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted, overload
from platformdirs import user_cache_path

from study.arrays import Floats
from study.files import touch_in

# Arithmetic is never reordered, so results do not depend on the optimiser's choices.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
PerTrial = float | Floats  # a parameter that may differ by task or phase


def helper(function: Callable[..., Any]) -> Any:
    """Compiled into its callers. It may not allocate, which spares it reference counting."""
    return numba.njit(function, _nrt=False, no_cpython_wrapper=True, **_OPTIONS)


def inlined(function: Callable[..., Any]) -> Any:
    """A helper that is too small, or too hot, for the cost of a call."""
    return numba.njit(function, _nrt=False, no_cpython_wrapper=True, forceinline=True, **_OPTIONS)


def kernel(function: Callable[..., Any]) -> Any:
    """Called from Python, and compiled once on each computer, or each time if it cannot be kept."""
    helpers = [each.py_func for each in function.__globals__.values() if is_jitted(each)]
    files = {Path(each.__code__.co_filename) for each in (function, *helpers)} - {Path(__file__)}
    folder = cache_folder(*sorted({file.parent for file in files}))
    if not _can_write(folder):  # numba would try the installed package instead, or else fail.
        return numba.njit(function, **_OPTIONS)
    # numba reads this while decorating. Other libraries' kernels keep their own folder.
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return numba.njit(function, cache=True, **_OPTIONS)
    finally:
        numba.config.CACHE_DIR = usual


@cache
def _can_write(folder: Path) -> bool:
    """In it, and in the folders that numba has made there, perhaps for another user."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for place in (folder, *folder.glob("*/")):
            touch_in(place)
    except OSError:
        return False
    return True


@cache
def cache_folder(*packages: Path) -> Path:
    """Named by all the sources beside a kernel and its helpers: numba watches only its own file."""
    digest = hashlib.sha256()
    for source in (Path(__file__), *(f for each in packages for f in sorted(each.glob("*.py")))):
        digest.update(source.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("subspace-lab", appauthor=False)
    return Path(root) / f"kernels-{digest.hexdigest()[:16]}"


def at(parameter: PerTrial, trial: int) -> float:
    """The parameter's value on this trial."""
    return float(parameter[trial] if isinstance(parameter, np.ndarray) else parameter)


@overload(at, inline="always")
def _compiled_at(parameter: Any, trial: Any) -> Any:
    if isinstance(parameter, numba.types.Array):

        def own(parameter: Any, trial: Any) -> Any:
            return parameter[trial]

        return own

    def same(parameter: Any, trial: Any) -> Any:
        return parameter

    return same


@inlined
def decay(x: float) -> float:
    """exp(−x) for x ≥ 0, within 10⁻¹³. Unlike `exp`, it runs on several numbers at once."""
    y = min(x, 40.0) * (-1 / 128)
    root = 1 / 120 + y * (1 / 720 + y * (1 / 5040))
    root = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * root))))
    for _ in range(7):
        root *= root
    return root
