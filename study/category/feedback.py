"""What each trial of observed data brought: the choice, whether it was right, and what was seen."""

import numpy as np
import pandas as pd

from study.arrays import Floats, Mask
from study.best_options import best_of
from study.category import options
from study.category.options import FURTHER, ITEMS, REWARDS, WORTHS, numbered_columns
from study.reading import cells
from study.reading.cells import FLAG, NeedsMapping
from study.reading.labels import code_key
from study.reading.numbers import placeholders
from study.reading.ordering import group_numbers
from study.reading.sheet import Sheet

Columns = dict[str, np.ndarray]
_TOLD = {1: 1, "correct": 1, "right": 1, 0: 0, "incorrect": 0, "wrong": 0, "error": 0}
_REWARD = "a number. Give each word a number under [codes] in columns.toml"
_CODES = (99, 999, 9999, 99999)


def without_namesakes(sheet: Sheet) -> Sheet:
    """A task with features and right answers is whole without our further columns.

    So one that only has the name of one of them is set aside, unless columns.toml names it.
    """
    if not {"u1", "outcome"} <= sheet.ours or not any(map(FURTHER.fullmatch, sheet.ours)):
        return sheet
    number = sheet.numbers_or_infinity
    choice, outcome = number("choice"), number("outcome")
    right, wrong = choice == outcome, np.isfinite(choice + outcome) & (choice != outcome)
    places, doubts = options.places_answered(sheet), {}
    for stem in ("item", "reward", "worth"):
        if len(names := numbered_columns(sheet.ours, stem)) not in (0, places):
            doubts[tuple(names)] = f"there are {places} options"
    for name, fits, why in (
        ("reward", lambda x: not np.isinf(x).any(), "it is not all numbers"),
        ("reward", lambda x: places > 2 or not _repeats(x, right, wrong), "it only scores choices"),
        ("reward", lambda x: _follows(x, right, wrong, 0.1 * np.nanstd(x)), "errors paid as much"),
        ("options", lambda x: np.isin(x, range(2, 10)).all(), "it is no count of options"),
        ("deadline", lambda x: not ((x <= 0) | (x > cells.LONGEST_RT)).any(), "it is not seconds"),
        ("watched", lambda x: np.isin(x[~np.isnan(x)], (0, 1)).all(), "it is not 0 or 1"),
        (
            "feedback_shown",
            lambda x: _follows(_told(sheet), right, wrong),
            "it is no 1 or 0 for right or wrong",
        ),
    ):
        if name not in sheet.ours or (name,) in doubts:
            continue
        if not sheet.filled(name).any():
            doubts[name,] = "it is empty"
        elif not fits(number(name)):
            doubts[name,] = why
    for group, why in doubts.items():
        if not sheet.stated.intersection(group):
            sheet = sheet.setting_aside(set(group), why)
    if "reward" in sheet.ours - sheet.stated:
        sheet.log.remark(
            "learners are shown the column reward, and not the right answer. If people saw the "
            'answer, put ignore = ["reward"] in columns.toml'
        )
    return sheet


def _repeats(reward: Floats, right: Mask, wrong: Mask) -> bool:
    """Whether every right choice paid one amount, and every wrong one another."""
    return all(len(np.unique(reward[own & ~np.isnan(reward)])) <= 1 for own in (right, wrong))


def _follows(told: Floats, right: Mask, wrong: Mask, by: float = 0.1) -> bool:
    """What is at stake, or whether any feedback came, is the same after errors as otherwise."""
    after = [told[own & np.isfinite(told)] for own in (right, wrong)]
    return all(map(len, after)) and after[0].mean() - after[1].mean() > by


def _told(sheet: Sheet) -> Floats:
    """1 or 0, NaN for nothing, and infinity for anything else."""
    text = sheet.text("feedback_shown")
    known = {cell: _TOLD.get(code_key(cell), np.inf) for cell in set(text)}
    return np.where(sheet.filled("feedback_shown"), [known[cell] for cell in text], np.nan)


def observed_responses(sheet: Sheet, condition: np.ndarray, task: np.ndarray) -> Columns:
    """The columns of any choice, and those that these data have besides."""
    places = options.count_places(sheet)
    if (items := options.read_items(sheet, places)) is not None:
        sheet = options.with_places_for_items(sheet, items)
    acted, outcome = (cells.option_numbers(sheet, n, places, True) for n in ("choice", "outcome"))
    offered = options.read_offered(sheet, places, items, (condition, task))
    for name, own in (("choice", acted), ("outcome", outcome)):
        sheet.refuse_cells(name, _at(offered, own) == 0, "one of the options that were on offer")
    found = _offers(offered, items)
    watched = _flags(sheet, "watched") == 1
    if "choice_watched" in sheet.ours:
        shown = cells.option_numbers(sheet, "choice_watched", places, True)
        acted, watched = np.where(np.isnan(shown), acted, shown), watched | ~np.isnan(shown)
    choice = np.where(watched, np.nan, acted)
    if "watched" in sheet.ours or watched.any():
        found["watched"] = watched
    if not np.isnan(acted[watched]).all():
        found["choice_watched"] = np.where(watched, acted, np.nan)
    found |= _rewards(sheet, acted, places)
    wrong = np.zeros(len(acted), bool)
    worths = options.read_worths(sheet, offered)
    by_correct = worths is None and _goes_by_correct(
        sheet, acted, outcome, offered, found.get("reward")
    )
    if by_correct and "outcome" not in sheet.ours:
        worths = options.good_options(sheet, acted, offered, group_numbers(condition, task))
    if worths is not None:
        found |= dict(zip(WORTHS, worths.T, strict=False))
        outcome = outcome if "outcome" in sheet.ours else _best(worths, acted)
    elif by_correct:
        outcome, wrong = _from_correct(sheet, acted, outcome, offered)
    chance = options.chance_of(pd.DataFrame(found, index=range(len(acted))))
    found |= cells.responses(sheet, condition, choice, outcome, chance, wrong & ~watched)
    if "feedback_shown" in sheet.ours:
        found["feedback_shown"] = told = _told(sheet)
        expected = "1 if the person was told right, and 0 if wrong: see [codes] in columns.toml"
        sheet.refuse_cells("feedback_shown", np.isinf(told), expected)
    if "deadline" in sheet.ours:
        found["deadline"] = seconds = sheet.numbers("deadline")
        sheet.refuse_cells("deadline", (seconds <= 0) | (seconds > 600), "in seconds, or empty")
    return found


def _flags(sheet: Sheet, name: str) -> Floats:
    if name not in sheet.ours:
        return np.full(len(sheet.lines), np.nan)
    return sheet.whole_numbers(name, *FLAG, optional=True)


def _at(table: np.ndarray, option: Floats) -> Floats:
    """Each row's entry for its option, or NaN if it has none."""
    place = np.nan_to_num(option, nan=1).astype(int) - 1
    return np.where(np.isnan(option), np.nan, table[np.arange(len(table)), place])


def _offers(offered: Mask, items: np.ndarray | None) -> Columns:
    """Where a task lacks one of the first keys, the items say which it has."""
    count, places = offered.sum(axis=1), np.arange(offered.shape[1])
    if items is None and (offered != (places < count[:, None])).any():
        items = np.where(offered, (places + 1).astype(str).astype(object), "")
    found = {} if items is None else dict(zip(ITEMS, items.T, strict=False))
    return found | ({"options": count} if (count != 2).any() or len(places) > 2 else {})


def _rewards(sheet: Sheet, acted: Floats, places: int) -> Columns:
    found = {n: sheet.numbers(n, _REWARD) for n in ("reward", *REWARDS[:places]) if n in sheet.ours}
    if not found:
        return {}
    # What a miss cost is no option's reward.
    paid = found["reward"] = np.where(np.isnan(acted), np.nan, found.get("reward", np.nan))
    for name, own in found.items():
        coded = placeholders(own) & np.isin(np.abs(own), _CODES)
        sheet.refuse_cells(name, coded, "empty if there was none, and not a code")
    if "reward1" in found:
        listed = _at(np.column_stack([found[name] for name in REWARDS[:places]]), acted)
        expected = "what reward1, reward2, … give for the chosen option. Check the codes of choice"
        sheet.refuse_cells("reward", np.abs(paid - listed) > 1e-6, expected)
        found["reward"] = np.where(np.isnan(paid), listed, paid)
    return found


def _best(worths: Floats, acted: Floats) -> Floats:
    """Of several that are best, the one that was chosen."""
    best = best_of(worths)
    first = np.where(best.any(axis=1), best.argmax(axis=1) + 1, np.nan)
    return np.where(_at(best, acted) == 1, acted, first)


def _goes_by_correct(
    sheet: Sheet, acted: Floats, outcome: Floats, offered: Mask, reward: Floats | None
) -> bool:
    """Whether the file's own `correct` must say which choices were right."""
    if "correct" not in sheet.ours:
        return False
    if "outcome" in sheet.ours:  # as when a table of ours is read again
        many = offered.sum(axis=1) > 2
        return bool(many.any()) and not (np.abs(acted - outcome)[many] > 0).any()
    if "correct" in sheet.stated:
        return True
    correct = sheet.numbers_or_infinity("correct")
    if reward is not None and _repeats(reward, correct == 1, correct == 0):
        sheet.log.remark(
            "correct only says whether a choice was rewarded, so no accuracy was taken from it. "
            'If the right choice always paid, put derive = "outcome" in columns.toml'
        )
        return False
    return reward is not None or "feedback_shown" in sheet.ours


def _from_correct(
    sheet: Sheet, acted: Floats, outcome: Floats, offered: Mask
) -> tuple[Floats, Mask]:
    """The outcome, and the wrong choices. Among three options or more, these name no outcome."""
    correct = sheet.whole_numbers("correct", 0, 1, "0 or 1: see [codes]", optional=True)
    wrong, two = (correct == 0) & ~np.isnan(acted), offered.sum(axis=1) == 2
    if "outcome" in sheet.ours:
        return outcome, wrong & ~two
    sheet.log.by_correct = True
    other = offered @ np.arange(1, offered.shape[1] + 1) - acted
    return np.where(correct == 1, acted, np.where(wrong & two, other, np.nan)), wrong


def check_learnable(sheet: Sheet) -> None:
    """There must be feedback of some kind."""
    kinds = {"outcome", "reward", "reward1", "feedback_shown"}
    if not kinds & sheet.ours and "correct" not in sheet.stated:
        raise NeedsMapping(
            f"{sheet.path}: there is no column outcome or reward. Name one in columns.toml: "
            "outcome for the right answer, or reward for what the chosen option paid. If a column "
            'says whether each choice was right, name it as correct, with derive = "outcome".'
        )


def feedback_given(sheet: Sheet, columns: Columns, watched: Mask) -> Mask:
    """Other labs' tasks may show the outcome of a trial that had no answer."""
    flags, has_outcome = sheet.numbers("feedback"), ~np.isnan(columns["outcome"])
    if paid := [columns[name] for name in ("reward", *REWARDS) if name in columns]:
        given = ~np.isnan(paid[0]) & (flags != 0)
        listed = ~np.isnan(paid).all(axis=0)
        return given | (listed & np.where(np.isnan(flags), watched, flags == 1))
    given = (columns["feedback"] == 1) | (
        np.where(np.isnan(flags), watched, flags == 1) & has_outcome
    )
    if "feedback_shown" not in columns:
        return given
    told = ~np.isnan(columns["feedback_shown"])
    acted = ~np.isnan(np.fmax(columns["choice"], columns.get("choice_watched", np.nan)))
    # Being told right or wrong after no answer says nothing of any option.
    return np.where(told, acted & (flags != 0), given & ((flags == 1) | watched))
