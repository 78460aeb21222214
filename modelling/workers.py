"""Independent pieces of work, spread over cores. Each carries its own seed."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import joblib
import numpy as np

Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]  # what is being done, pieces finished, pieces in all


def stream(seed: int, *purpose: object) -> np.random.Generator:
    """Chance that depends on the seed and the purpose, never on who runs the work or when."""
    digest = hashlib.sha256("/".join(map(str, (seed, *purpose))).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest))


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None  # None for every core
    progress: Progress = lambda *_: None

    def map(
        self,
        label: str,
        function: Callable[..., Result],
        pieces: Sequence[tuple[Any, ...]],
        *,
        threads: bool = False,
    ) -> Iterator[Result]:
        """Results in the order of `pieces`. Use `threads` for work that is nearly all compiled."""
        cores = max(1, min(self.jobs or joblib.cpu_count(), joblib.cpu_count(), len(pieces)))
        pool = joblib.Parallel(cores, "threading" if threads else "loky", return_as="generator")
        self.progress(label, 0, len(pieces))
        for done, result in enumerate(pool(joblib.delayed(function)(*p) for p in pieces), 1):
            self.progress(label, done, len(pieces))
            yield result
