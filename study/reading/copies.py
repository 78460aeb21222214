"""Trials that are there twice, under one ID or two, where no trial number gives them away."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NoReturn

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from study.errors import InputError
from study.reading.dataset import Participant
from study.reading.log import ReadingLog

_SHOWN = re.compile(r"u\d+|item\d|stimulus|reward|outcome|start|operator|end")
_RUN = 20  # trials
_FEWEST_TIMES = 10  # different RTs in a run, for it to be beyond chance
_FEWEST_ERRORS = 5  # Without RTs, people who are always right answer alike.


def refuse_copies(people: Sequence[Participant], log: ReadingLog) -> None:
    """Simulated people may share a seed, and are let be."""
    if not (people := [p for p in people if p.origin != "simulated" and len(p.trials) >= _RUN]):
        return
    trials = pd.concat([person.trials for person in people], ignore_index=True)
    response = trials["choice" if "choice" in trials else "response"]
    shown = _hashes(trials[[name for name in trials if _SHOWN.fullmatch(name)]])
    done = _hashes(pd.DataFrame({"shown": shown, "response": response, "rt": trials["rt"]}))
    starts = np.cumsum([0, *(len(person.trials) for person in people)])
    if trials["rt"].notna().any() and (rows := _timed_copy(done, trials["rt"].to_numpy(float))):
        who = np.searchsorted(starts, rows, "right") - 1
        first, again = (
            f"participant {people[n].id} ({people[n].file}), from trial {row - starts[n] + 1}"
            for n, row in zip(who, rows, strict=True)
        )
        _refuse(f"The trials of {again}, repeat those of {first}, RTs and all.")
    orders = [own.tobytes() for own in np.split(shown, starts[1:-1])]
    seen: dict[bytes, Participant] = {}
    sharing = Counter(orders)
    errors = np.add.reduceat((trials["correct"] == 0).to_numpy(int), starts[:-1])
    for person, order, own, wrong in zip(
        people, orders, np.split(done, starts[1:-1]), errors, strict=True
    ):
        if wrong < _FEWEST_ERRORS:
            continue
        half = len(own) // 2
        doubled = np.array_equal(own[:half], own[half:]) or np.array_equal(own[::2], own[1::2])
        if doubled and len(set(own.tolist())) >= _FEWEST_TIMES:
            _refuse(f"Each trial of participant {person.id} is in {person.file} twice.")
        if (twin := seen.setdefault(own.tobytes(), person)) is not person:
            same = f"{person.id} and {twin.id} have the same trials and the same answers"
            # Where everyone is shown one sequence, two may follow one rule to the letter.
            if sharing[order] == 2 < len(sharing):
                _refuse(f"Participants {same}, in {person.file} and {twin.file}.")
            log.remark(f"participants {same}. If one is a copy, remove it")


def _hashes(table: pd.DataFrame) -> np.ndarray:
    return pd.util.hash_pandas_object(table, index=False).to_numpy()


def _timed_copy(done: np.ndarray, rt: np.ndarray) -> tuple[int, int] | None:
    """Where a run of trials starts, and where it starts again."""
    weights = pd.util.hash_array(np.arange(1, _RUN + 1)) | np.uint64(1)
    runs = sliding_window_view(done, _RUN) @ weights
    again = np.flatnonzero(pd.Series(runs).duplicated())
    times = np.sort(sliding_window_view(rt, _RUN)[again], axis=1)
    for row in again[(np.diff(times, axis=1) > 0).sum(axis=1) >= _FEWEST_TIMES][:1]:
        return int((runs == runs[row]).argmax()), int(row)
    return None


def _refuse(problem: str) -> NoReturn:
    raise InputError(
        f"{problem} Remove the copy. If it is none, put allow_copies = true at the top of "
        "columns.toml."
    )
