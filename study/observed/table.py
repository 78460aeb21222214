"""Checking any lab's rows of trials, and turning them into a table."""

import re
from collections import Counter, namedtuple

import numpy as np
import pandas as pd

from study.arrays import Floats
from study.design.base import MAX_TRIALS
from study.errors import InputError
from study.observed.design import MOST_FEATURES, ObservedStudy
from study.observed.sequence import session_order
from study.reading.cells import feedback_flags, origins, participant_ids, reaction_times
from study.reading.columns import NO_COUNTER
from study.reading.drafting import NeedsMapping
from study.reading.labels import labels
from study.reading.ordering import group_numbers, ranks, repeats
from study.reading.sheet import Sheet, code_key, parse_number

FEATURES = tuple(f"u{n + 1}" for n in range(MOST_FEATURES))
COLUMNS = (
    *("participant", "task", "trial", *FEATURES, "choice", "outcome", "order", "phase"),
    *("condition", "block", "feedback", "correct", "rt", "origin"),
)
# A map is allowed, so that a columns.toml written for a study of maps serves here too.
ObservedRow = namedtuple("ObservedRow", (*COLUMNS, "map"))  # type: ignore[misc]
REQUIRED_COLUMNS = ("participant", "u1", "choice", "outcome")
MOST_TASKS = 100
_COUNT = (0, 10**15, "a whole number from 0 up")
_RESERVED = ("correct", "retest")  # A file's own columns of these names must not pass for ours.
_THOUSANDS = re.compile(r"[-−+]?[1-9]\d{0,2}[.,]\d{3}")
_NOT_A_TRIAL = " If such rows are no trials, name this column as skip_rows_without in columns.toml"


def read_trials(sheet: Sheet, study: ObservedStudy) -> pd.DataFrame:
    """Everyone's trials in the order of their sessions, with the files' other columns as text."""
    if not sheet.lines:
        return pd.DataFrame({"participant": []})
    features = _feature_columns(sheet)
    columns = {"participant": participant_ids(sheet), "task": _tasks(sheet)}
    _refuse_long_sessions(sheet, columns["participant"])
    columns |= {name: _feature(sheet, name) for name in features}
    choice, outcome = _option(sheet, "choice"), _option(sheet, "outcome")
    answered = ~np.isnan(choice)
    correct = np.where(answered & ~np.isnan(outcome), choice == outcome, np.nan)
    flags = feedback_flags(sheet, correct)
    columns |= {"choice": choice, "outcome": outcome}
    columns |= {name: labels(sheet.text(name)) for name in ("phase", "condition")}
    for name in ("order", "trial", "block"):
        if sheet.filled(name).any():
            columns[name] = sheet.whole_numbers(name, *_COUNT).astype(int)
    columns |= {
        "feedback": (np.where(np.isnan(flags), answered, flags == 1) & ~np.isnan(outcome)) * 1,
        "correct": correct,
        "rt": reaction_times(sheet, answered),
        "origin": origins(sheet),
    }
    _number_the_trials(sheet, columns)
    _check_scoring(sheet, correct)
    others = {
        f"{name}_in_file" if name in _RESERVED else name: name
        for name in sheet.columns
        if name and (name not in COLUMNS or name in _RESERVED)
    }
    sheet.log.names, sheet.log.others = dict(sheet.labels), others
    table = {name: columns[name] for name in COLUMNS if name in columns}
    table |= {ours: np.array(sheet.columns[theirs], object) for ours, theirs in others.items()}
    in_order = np.argsort(columns["order"], kind="stable")
    return pd.DataFrame({name: values[in_order] for name, values in table.items()})


def _feature_columns(sheet: Sheet) -> tuple[str, ...]:
    numbers = {int(name[1:]) for name in sheet.columns if re.fullmatch(r"u(0|[1-9]\d{0,5})", name)}
    if max(numbers) > MOST_FEATURES:
        raise InputError(
            f"{sheet.path}: there is a column u{max(numbers)}, over the limit of {MOST_FEATURES} "
            "features. Leave some out, or reduce them to their principal components."
        )
    if numbers != set(range(1, len(numbers) + 1)):
        raise InputError(
            f"{sheet.path}: the features are {', '.join(f'u{n}' for n in sorted(numbers))}. "
            "Number them from u1 with no gap, in the file or in columns.toml."
        )
    return FEATURES[: len(numbers)]


def _refuse_long_sessions(sheet: Sheet, people: np.ndarray) -> None:
    ((name, trials),) = Counter(people.tolist()).most_common(1)
    if trials > MAX_TRIALS:
        raise InputError(
            f"{sheet.path}: participant {name} has {trials:,} trials, over the limit of "
            f"{MAX_TRIALS:,}. Check the participant column, or give each session an ID of its own."
        )


def _tasks(sheet: Sheet) -> np.ndarray:
    """Whole numbers if all are, and otherwise names."""
    names = labels(sheet.text("task"))
    if (distinct := set(names.tolist())) == {""}:
        return np.ones(len(names), int)
    sheet.refuse_cells("task", names == "", "the task's name or number")
    if len(distinct) > MOST_TASKS:
        raise InputError(
            f"{sheet.path}: {sheet.label('task')} names {len(distinct):,} tasks, over the limit of "
            f"{MOST_TASKS}. Check that it is the right column."
        )
    return names.astype(int) if all(re.fullmatch("[0-9]{1,9}", n) for n in distinct) else names


def _feature(sheet: Sheet, name: str) -> Floats:
    values = sheet.numbers_or_infinity(name)
    if (empty := np.isnan(values)).any():
        sheet.refuse_cells(name, empty, f"a number on every trial.{_NOT_A_TRIAL}")
    words = "a number. Give each word a number under [codes] in columns.toml"
    sheet.refuse_cells(name, ~(np.abs(values) < 1e100), words)
    _refuse_thousands(sheet, name, values)
    return values


def _refuse_thousands(sheet: Sheet, name: str, values: Floats) -> None:
    """1,234 and 1.234 are taken for decimals only where the rest of the file bears that out."""
    cells = sheet.text(name)
    marked = {cell for cell in set(cells) if "," in cell or "." in cell}
    if not marked or not all(map(_THOUSANDS.fullmatch, marked)):
        return
    decimal_commas = any(
        "," in cell and not _THOUSANDS.fullmatch(cell) and np.isfinite(parse_number(cell))
        for other in (*_feature_columns(sheet), "rt")
        for cell in set(sheet.text(other))
    )
    plain = np.array([cell not in marked for cell in cells])
    other_mark = any(("," in cell) != decimal_commas for cell in marked)
    if other_mark or np.abs(values[plain]).max(initial=0) >= 100:
        row = int(plain.argmin())
        sheet.refuse(
            row,
            f"{sheet.holds(name, row)}, which could be a decimal or thousands. Save the "
            "column with no mark between thousands, or with another number of decimals.",
        )


def _option(sheet: Sheet, name: str) -> Floats:
    values = sheet.numbers_or_infinity(name)
    if not (odd := ~np.isin(values, (1, 2)) & ~np.isnan(values)).any():
        return values
    row, cells = int(odd.argmax()), np.array(sheet.text(name), object)[~np.isnan(values)]
    kinds = len({code_key(cell) for cell in set(cells.tolist())})
    problem = f"{sheet.holds(name, row)}. It must be 1 or 2, or empty for none. "
    if kinds > 2:
        problem += (
            f"The column has {kinds:,} different values, and only a choice between two answers "
            "can be analysed: not more than two responses, a rating or an angle. If the rest "
            "stand for a miss, list them as miss in columns.toml."
        )
    else:
        problem += f"Say which is which under [codes] in columns.toml, as in {name} = {{ … }}."
    if kinds <= 3 and odd.mean() > 0.2 and not (kinds == 3 and name == "outcome"):
        raise NeedsMapping(f"{sheet.file(row)}, {sheet.line(row)}: {problem}")
    sheet.refuse_odd(name, odd, problem)


def _number_the_trials(sheet: Sheet, columns: dict[str, np.ndarray]) -> None:
    """The file's own trial numbers are kept if, with the task, they name one row."""
    if not (counter := next((name for name in ("order", "trial") if name in columns), "")):
        raise NeedsMapping(f"{sheet.path}: there is no column order or trial.{NO_COUNTER}")
    order = columns["order"] = session_order(sheet, columns, counter)
    tasks = group_numbers(columns["participant"], columns["task"])
    if "trial" not in columns or repeats(tasks, columns["trial"]).any():
        columns["trial"] = ranks(tasks, order)


def _check_scoring(sheet: Sheet, correct: Floats) -> None:
    """Codes that are the wrong way round read as cleanly as the right ones."""
    scored, theirs = ~np.isnan(correct), sheet.numbers_or_infinity("correct")
    cure = "Check the codes of choice and outcome"
    stated = scored & np.isin(theirs, (0, 1))
    if differ := int((theirs != correct)[stated].sum()):
        sheet.log.remark(
            f"the column {sheet.label('correct')} disagrees with choice and outcome on {differ:,} "
            f"of {stated.sum():,} trials, and was not used. {cure}"
        )
    elif (trials := scored.sum()) and correct[scored].mean() < 0.5 - 2 / np.sqrt(trials):
        sheet.log.remark(
            f"only {correct[scored].mean():.0%} of choices were right, which is well below "
            f"chance. {cure}"
        )
