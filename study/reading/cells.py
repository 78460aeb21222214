"""Checks of the columns that any paradigm's trial file has."""

import re
import unicodedata
from collections.abc import Collection, Sequence, Set
from typing import get_args

import numpy as np
import pandas as pd

from study.arrays import Floats, Integers, Mask
from study.csv_text import as_typed
from study.design.base import MAX_TRIALS, MOST_OPTIONS
from study.errors import InputError, pick
from study.reading.labels import code_key
from study.reading.sheet import Sheet
from study.records.schema import Origin, id_key

RESPONSE_COLUMNS = ("choice", "response")  # Each paradigm has one of them.
TASK_NUMBER = (1, 100, "a whole number from 1 to 100")
COUNTER = (1, MAX_TRIALS, f"a whole number from 1 to {MAX_TRIALS:,}")
FLAG = (0, 1, "0 or 1")
LONGEST_RT = 60  # seconds: the longest response window that a study may have
_LONGEST_ID = 100
_WHOLE_ID = re.compile(r"([0-9]+)[.,](0{1,2}|0{4,})")
_ENOUGH_TO_TELL = 10  # trials
_RIGHT_OR_WRONG = {0, 1, -1, "correct", "incorrect", "right", "wrong", "error", "yes", "no", "win"}
_RIGHT_OR_WRONG |= {"loss", "lose", "hit", "miss"}


def may_mean_correct(keys: Set[str | float]) -> bool:
    """Whether a column with these values could say how a choice went, and not what was right."""
    return keys <= _RIGHT_OR_WRONG


class NeedsMapping(InputError):
    """The columns are ours, but what they hold needs a columns.toml."""


def id_in(cell: str) -> str:
    """A program that met an empty cell among IDs writes 1 as 1.0."""
    name = unicodedata.normalize("NFC", as_typed(cell.strip()))
    return whole[1] if (whole := _WHOLE_ID.fullmatch(name)) else name


def id_keys(sheet: Sheet) -> set[str]:
    return {id_key(id_in(cell)) for cell in set(sheet.columns["participant"])}


def person_numbers(sheet: Sheet) -> Integers:
    """Each row's participant, from 0, before their IDs have been checked."""
    codes, cells = pd.factorize(np.array(sheet.columns["participant"], object))
    return pd.factorize(np.array([id_key(id_in(cell)) for cell in cells], object))[0][codes]


def participant_ids(sheet: Sheet) -> np.ndarray:
    cells = sheet.text("participant")
    names = {cell: id_in(cell) for cell in dict.fromkeys(cells)}
    spelling: dict[str, str] = {}
    for cell, name in names.items():
        if not name or not name.isprintable() or len(name) > _LONGEST_ID:
            wanted = f"an ID of up to {_LONGEST_ID} characters, with no hidden ones"
            sheet.refuse_cells("participant", np.array(cells, object) == cell, wanted)
        if name != (first := spelling.setdefault(id_key(name), name)):
            sheet.refuse(
                cells.index(cell),
                f"participant is {name!r} here and {first!r} above. "
                "Spell them alike if they are one person, or give one another ID.",
            )
    if cells and not sheet.recorded:
        person = person_numbers(sheet)
        rows = np.bincount(person)[person]
        if np.median(rows) >= 2 * _ENOUGH_TO_TELL:  # A slip in one cell would add a person.
            sheet.refuse_cells("participant", rows == 1, "an ID that other rows have too")
    return np.array([names[cell] for cell in cells], object)


def known_names(sheet: Sheet, column: str, known: Sequence[str], hint: str = "") -> np.ndarray:
    cells = sheet.text(column)
    proper = {}
    for cell in dict.fromkeys(cells):
        try:
            proper[cell] = pick(cell, known, column)
        except InputError as error:
            sheet.refuse(cells.index(cell), error.with_flags + hint)
    return np.array([proper[cell] for cell in cells], object)


def cells_of_design(sheet: Sheet) -> np.ndarray:
    """The conditions of a study in which each participant is in one."""
    names = np.array(sheet.text("condition"), object)
    if not sheet.recorded and len(set(names.tolist())) > 1:
        first = pd.Series(names).groupby(person_numbers(sheet)).transform("first").to_numpy()
        for row in np.flatnonzero(names != first)[:1]:
            sheet.log.remark(
                f"participant {sheet.text('participant')[row]} has more than one condition, and "
                "is counted under the first. If that is a slip, mend it"
            )
    return names


def origins(sheet: Sheet) -> np.ndarray:
    """Empty where a lab's own file does not say."""
    return known_names(sheet, "origin", get_args(Origin) if any(sheet.text("origin")) else [""])


def responses(
    sheet: Sheet,
    conditions: np.ndarray,
    choice: Floats,
    outcome: Floats,
    chance: Floats,
    wrong: Mask | bool = False,
) -> dict[str, np.ndarray]:
    """Choices may be known to be `wrong` though their trials name no outcome."""
    correct = np.where(wrong, 0, np.where(np.isnan(choice + outcome), np.nan, choice == outcome))
    _tell_of_doubts(sheet, choice, outcome, correct, chance)
    return {
        "choice": choice,
        "outcome": outcome,
        "feedback": (~np.isnan(correct) & (_feedback_flags(sheet, correct) != 0)).astype(int),
        "correct": correct,
        "rt": reaction_times(sheet, ~np.isnan(choice)),
        "phase": np.array(sheet.text("phase"), object),
        "condition": conditions,
        "origin": origins(sheet),
    }


def option_numbers(sheet: Sheet, name: str, most: int = 2, any_options: bool = False) -> Floats:
    """The choice or the outcome: from 1 to `most`, or NaN."""
    values = sheet.numbers_or_infinity(name)
    if not (odd := ~np.isin(values, range(1, most + 1)) & ~np.isnan(values)).any():
        return values
    row, cells = int(odd.argmax()), np.array(sheet.text(name), object)[~np.isnan(values)]
    kinds = {code_key(cell) for cell in set(cells.tolist())}
    numbers = "1 or 2" if most == 2 else f"from 1 to {most}"
    problem = f"{sheet.holds(name, row)}. It must be {numbers}, or empty for none. "
    codes = f"Say which is which under [codes] in columns.toml, as in {name} = {{ … }}."
    misses = "If some stand for a miss, list them as miss in columns.toml."
    limit = MOST_OPTIONS if any_options else 2
    if name == "outcome" and may_mean_correct(kinds) and len(kinds) <= limit:
        problem += (
            f"{_if_it_means_correct(sheet)}. If it names the right answer, say which is which "
            "under [codes] there, as in outcome = { … }."
        )
    elif len(kinds) <= 2:
        problem += codes
    else:
        problem += f"The column has {len(kinds):,} different values"
        if len(kinds) > MOST_OPTIONS + 1 or (not any_options and len(kinds) > MOST_OPTIONS):
            problem += f", and a choice is among {limit} options at most: it is no rating or angle."
        elif any_options:
            problem += f". {codes} If there are more than {most} options, give options there too."
        else:
            problem += ". For more than two responses, add --study observed."
        problem += f" {misses}"
    if name == "outcome" and any_options and len(kinds) > 2:
        problem += f" {_if_it_is_a_reward(sheet)}."
    if len(kinds) <= limit + (name != "outcome") and odd.mean() > 0.05:
        raise NeedsMapping(sheet.at(row, problem))
    sheet.refuse_odd(name, odd, problem)


def _if_it_means_correct(sheet: Sheet) -> str:
    return (
        'If it says whether the choice was right, put derive = "outcome" at the top of '
        f'columns.toml, and correct = "{sheet.labels.get("outcome", "outcome")}" under [columns], '
        f"with no other line for outcome. {_if_it_is_a_reward(sheet)}"
    )


def _if_it_is_a_reward(sheet: Sheet) -> str:
    theirs = sheet.labels.get("outcome", "outcome")
    return f'If it is what the choice paid, put reward = "{theirs}" under [columns] instead'


def _tell_of_doubts(
    sheet: Sheet, choice: Floats, outcome: Floats, correct: Floats, chances: Floats
) -> None:
    """Codes that are misunderstood read as cleanly as any."""
    scored = ~np.isnan(correct)
    if sheet.recorded or not (trials := scored.sum()):
        return
    chance, two = chances[scored].mean(), (chances == 0.5).all()
    theirs, cure = sheet.numbers_or_infinity("correct"), "Check the codes of choice and outcome"
    stated, accuracy = scored & np.isin(theirs, (0, 1)), correct[scored].mean()
    chosen, right = (abs(own[scored].mean() - 1.5) for own in (choice, outcome))
    if differ := int((theirs != correct)[stated].sum()):
        sheet.log.remark(
            f"the column {sheet.label('correct')} disagrees with choice and outcome on {differ:,} "
            f"of {stated.sum():,} trials, and was not used. {cure}"
        )
    elif two and abs(accuracy - 0.5) < 0.1 and right > max(2 * chosen, 0.05 + 2 / np.sqrt(trials)):
        sheet.log.remark(
            f"outcome has one value on {0.5 + right:.0%} of trials, yet choices do not follow it. "
            f"{_if_it_means_correct(sheet)}"
        )
    elif accuracy < chance - 2 / np.sqrt(trials):
        sheet.log.remark(
            f"only {accuracy:.0%} of choices were right, which is well below chance. {cure}"
        )


def reaction_times(sheet: Sheet, answered: Mask) -> Floats:
    """One that cannot be true is counted as odd, and its choice is kept without it."""
    rt = np.where(answered, sheet.numbers_or_infinity("rt"), np.nan)
    unread = np.isinf(rt)
    # A session of ours may have waited for as long as it took, or have found a key already down.
    slow = (rt > LONGEST_RT) & ~unread & (not sheet.recorded)
    odd = unread | slow | (rt < 0 if sheet.recorded else rt <= 0)
    if 10 * unread.sum() > max(10, len(rt)):
        row = int(unread.argmax())
        sheet.refuse(row, f"{sheet.holds('rt', row)}. It must be a number, or empty for none.")
    if slow.any():
        person, timed = person_numbers(sheet), ~odd & ~np.isnan(rt)
        slow_each, timed_each = np.bincount(person, slow), np.bincount(person, timed)
        in_ms = (slow_each >= timed_each) & (slow_each > min(1, timed.sum()))
        if in_ms.any():
            row = int((slow & in_ms[person]).argmax())
            cure = 'For milliseconds, put rt_unit = "ms" at the top of columns.toml.'
            if timed_each[~in_ms].any():
                cure = "Others have theirs so. If this participant's are in ms, divide by 1000."
            problem = f"{sheet.holds('rt', row)}. It must be from 0 to {LONGEST_RT}, in seconds."
            sheet.refuse(row, f"{problem} {cure}")
    sheet.count_odd("rt", odd, "the choice was kept without its RT")
    return np.where(odd, np.nan, rt)


def other_columns(
    sheet: Sheet, ours: Collection[str], made: Collection[str] = ()
) -> dict[str, np.ndarray]:
    """The file's further columns, as text. One must not pass for a column that is `made` here."""
    others = {
        f"{name}_in_file" if name in made else name: name
        for name in sheet.columns
        if name and (name not in ours or name in made)
    }
    sheet.log.names |= {ours: own for ours, own in sheet.labels.items() if "{" not in own}
    sheet.log.patterns |= {ours: own for ours, own in sheet.labels.items() if "{" in own}
    sheet.log.others |= others
    return {name: np.array(sheet.columns[theirs], object) for name, theirs in others.items()}


def _feedback_flags(sheet: Sheet, correct: Floats) -> Floats:
    """1 where feedback was shown, 0 where it was not, and NaN where the file does not say."""
    flags = sheet.whole_numbers("feedback", *FLAG, optional=True)
    right, wrong = flags[correct == 1], flags[correct == 0]
    if min(len(right), len(wrong)) >= _ENOUGH_TO_TELL and (right == 1).all() and (wrong == 0).all():
        raise InputError(
            f"{sheet.path}: feedback is 1 on every right answer and 0 on every wrong one, but it "
            "should say whether feedback was shown. Rename that column, or put "
            'ignore = ["feedback"] in columns.toml. If it is what the choice paid, name it as '
            "reward there."
        )
    return flags
